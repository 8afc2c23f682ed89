/** Whether probabilities moved by more than a cache or a batch size moves them. `docs/verify.md` has the method. */
import type { Movement } from '../../compare/movement';
import type { Verification } from '../../view/verification';

/** The least shift that counts as a change. */
const LIMIT = 0.15;
/** A second run shares the first one's cached prompt, so it shows only a part of a server's noise. */
const NOISE_FACTOR = 3;
/** Added to the doubt, so that a few tokens must move further than many. */
const SPARE_DOUBT = 0.5;
/** One turn among many must move this much further, and so must all where the prompts hold different dates. */
const STRICTER = 2;
/** One token alone shows a change if it moved by this, plus four times the usual shift. */
const JUMP = 0.25;
const OPEN_CHOICE = 0.05;

export interface TurnMovement {
  along: readonly Movement[];
  /** Turns with one request share their noise, so together they count as one. */
  weight: number;
  dated: boolean;
}

function total(turns: readonly Omit<TurnMovement, 'dated'>[]): Movement {
  const sum = { moved: 0, doubt: 0 };
  for (const { along, weight } of turns)
    for (const { moved, doubt } of along) {
      sum.moved += weight * moved;
      sum.doubt += weight * doubt;
    }
  return sum;
}

/** Where the model had no doubt, there is nothing to divide by. */
const ratio = ({ moved, doubt }: Movement): number => moved / Math.max(doubt, SPARE_DOUBT);

export function shiftOf(along: readonly Movement[]): number | null {
  return along.length === 0 ? null : ratio(total([{ along, weight: 1 }]));
}

function usualShift(along: readonly Movement[]): number {
  const shifts = along.flatMap(({ moved, doubt }) => (doubt >= OPEN_CHOICE ? [moved / doubt] : []));
  return shifts.sort((a, b) => a - b)[Math.floor(shifts.length / 2)] ?? 0;
}

export interface Shift {
  figures: Verification['probabilities'];
  /** Over all turns, or in one of them. */
  hasMoved: boolean;
  /** For one position, once a change is shown. */
  isBeyondNoise(movement: Movement): boolean;
}

/** `controls` compare two runs on the server that is up. */
export function judgeShift(turns: readonly TurnMovement[], controls: readonly Movement[]): Shift {
  const all = turns.flatMap(({ along }) => along);
  const noise = shiftOf(controls);
  const dated = turns.some((turn) => turn.dated && turn.along.length > 0);
  const widening = dated ? STRICTER : 1;
  const least = Math.max(widening * LIMIT, NOISE_FACTOR * (noise ?? 0));
  const limitFor = ({ doubt }: Movement): number => ratio({ moved: least * (doubt + SPARE_DOUBT), doubt });
  const exceeds = (sum: Movement, factor = 1): boolean => ratio(sum) > factor * limitFor(sum);
  const jump = widening * JUMP + 4 * Math.max(usualShift(all), noise ?? 0);
  const pooled = total(turns);
  const hasMoved =
    exceeds(pooled) ||
    turns.some(({ along }) => exceeds(total([{ along, weight: 1 }]), STRICTER)) ||
    all.some(({ moved }) => moved > jump);
  const figures = { tokens: all.length, shift: ratio(pooled), limit: limitFor(pooled), noise, dated };
  return {
    figures: all.length > 0 ? figures : null,
    hasMoved,
    isBeyondNoise: ({ moved, doubt }) => hasMoved && moved > least * doubt,
  };
}
