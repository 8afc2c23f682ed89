/** What `verify` will cost, and what it found. */
import { capitalised, duration, formatCount, formatList, percent, plural } from '../../base/quote';
import {
  type Blocks,
  type Button,
  code,
  either,
  joined,
  line,
  quiet,
  section,
  title,
  toned,
  type Words,
} from '../document';
import type {
  ChangeReason,
  PartedToken,
  Parting,
  Standing,
  Verification,
  VerifiedTurn,
  VerifyCost,
} from '../verification';
import { tokenText } from './tokens';

/** In text, which cannot be folded. */
const MOST_LISTED = 10;
const STANDINGS: Standing[] = ['same', 'different', 'faulty'];
const STANDING_WORDS: Record<Standing, string> = {
  same: 'the same',
  different: 'different but sound',
  faulty: 'faulty',
};

const REASONS: Record<ChangeReason, string> = {
  probabilities: 'the probabilities moved by more than rounding does',
  override: 'a grammar or a sampler setting now decides a token otherwise',
  delivery: 'the same tokens now reach the agent as other calls',
  refusal: 'the server refuses a request that it took',
  'lasting-fault': 'a good turn is now faulty each time',
  'fault-rate': 'more turns are faulty than chance allows',
  'lasting-difference': 'other calls now come each time',
};

const CAUSES: Record<Parting['cause'], string> = {
  chance: 'Sampling or rounding can do that.',
  probabilities: 'That is more than rounding.',
  override: 'Neither sampling nor rounding can do that: look at the grammar and the sampler settings.',
  unknown: 'The probabilities there are not known on both sides.',
};

export function costText({ turns, leftOut, read, written, seconds }: VerifyCost): string {
  const work = [
    ...(read === null ? [] : [`${plural(read, 'token')} to read`]),
    ...(written === null ? [] : [`${plural(written, 'token')} to write`]),
    ...(seconds === null ? [] : [`${duration(seconds)} at the recorded speed`]),
  ];
  const among = leftOut > 0 ? ` of ${formatCount(turns + leftOut)}` : '';
  return (
    `Verifying ${plural(turns, 'good turn')}${among}${work.length > 0 ? `: about ${formatList(work)}` : ''}. ` +
    "A turn that goes another way may run again. This replaces the server's prompt cache."
  );
}

export function verdictOf({ holds, reasons, turns }: Verification): string {
  if (holds === null) return 'Not finished. No change was shown so far.';
  if (!holds) return `Changed: ${formatList(reasons.map((reason) => REASONS[reason]))}.`;
  const held = turns.length === 1 ? 'The good turn holds' : `The ${plural(turns.length, 'good turn')} hold`;
  const isSame = turns.every(({ standing }) => standing === 'same');
  return isSame ? `${held}.` : `${held}: sampling or rounding can explain what differs.`;
}

function countsTable({ calls, answers }: Verification): Blocks {
  const rows = Object.entries({ Calls: calls, Answers: answers })
    .filter(([, counts]) => STANDINGS.some((standing) => counts[standing] > 0))
    .map(([name, counts]) => [name, ...STANDINGS.map((standing) => formatCount(counts[standing]))]);
  const head = ['', ...STANDINGS.map((standing) => capitalised(STANDING_WORDS[standing]))];
  return { kind: 'table', look: 'sides', label: 'Counts', head, rows };
}

/** Not as a percentage, since it can pass 1. */
const shiftText = (shift: number): string => shift.toFixed(2);

function shiftLines({ probabilities, reasons }: Verification): Blocks {
  if (probabilities === null)
    return line(
      toned('warning', 'Not checked: the probabilities. '),
      'No token has them on both sides, so only a change that alters calls or brings faults can show.',
    );
  const { tokens, shift, limit, noise, dated } = probabilities;
  const isLocal = reasons.includes('probabilities') && shift <= limit;
  return line(
    `Over ${plural(tokens, 'shared token')}, the probabilities' shift is ${shiftText(shift)}; up to ${shiftText(limit)} counts as rounding.`,
    isLocal && ' One turn or token moved much further than the rest.',
    noise !== null && ` Two runs on this server differ by ${shiftText(noise)}.`,
    dated && " The limit is doubled, because the template writes today's date into the prompt.",
  );
}

function tokenWords({ text, before, now }: PartedToken): Words {
  const chance = (p: number | null): string => (p === null ? '?' : percent(p));
  return [
    text === '' ? 'the end' : tokenText(text),
    (before ?? now) !== null && ` (${chance(before)} → ${chance(now)})`,
  ];
}

function partingLines({ token, lead, recorded, replayed, moved, cause }: Parting): Blocks {
  const place = [
    token !== null && ` at token ${token}`,
    lead !== '' && [', after ', code({ text: lead, look: 'context' })],
  ];
  return [
    line('They part', place, ': ', tokenWords(recorded), ' gave way to ', tokenWords(replayed), '.'),
    line(quiet(moved !== null && `${percent(moved)} of the probability moved there. `, CAUSES[cause])),
  ];
}

function sidesTable(rows: Words[][], head?: string[]): Blocks {
  return rows.length > 0 && { kind: 'table', look: 'sides', head, rows };
}

function turnPart(turn: VerifiedTurn): Blocks {
  const { standing, recorded, replayed, faults, parting, shift, runs, varies } = turn;
  const show: Button = { kind: 'button', label: 'Show in the timeline', press: turn.id, appearance: 'link' };
  const callRows = (name: string, calls: string[]): Words[][] =>
    calls.length === 0
      ? [[quiet(name), quiet('no call')]]
      : calls.map((call, at) => [quiet(at === 0 && name), code(call)]);
  const asides = [
    toned(standing === 'faulty' ? 'error' : 'quiet', STANDING_WORDS[standing]),
    varies ? quiet('another seed went another way') : runs > 1 && quiet(`in all of ${runs} runs`),
    shift !== null && quiet(`shift ${shiftText(shift)}`),
  ];
  const [gravest, ...others] = faults;
  const heading = joined(' · ', [`Turn ${turn.turn}`, ...asides]);
  const body = [
    standing !== 'same' &&
      recorded.length + replayed.length > 0 &&
      sidesTable([...callRows('recorded', recorded), ...callRows('now', replayed)]),
    gravest &&
      line(
        gravest.message,
        others.length > 0 && quiet(` · also ${formatList(others.map(({ rule }) => rule))}`),
      ),
    parting && partingLines(parting),
  ];
  return either(section([heading, ' · ', show], body), section(heading, body));
}

/** The gravest first. A turn that went the same way is listed only if it moved too far. */
function notableTurns({ turns, probabilities, reasons }: Verification): VerifiedTurn[] {
  const limit = reasons.includes('probabilities') ? (probabilities?.limit ?? 0) : Infinity;
  const rank = ({ standing, parting }: VerifiedTurn): number =>
    2 * STANDINGS.indexOf(standing) + Number(parting?.cause === 'override');
  return turns
    .filter(({ standing, parting, shift }) => standing !== 'same' || parting !== null || (shift ?? 0) > limit)
    .sort((a, b) => rank(b) - rank(a) || (b.shift ?? 0) - (a.shift ?? 0));
}

/** Each turn's button posts the turn's ID. */
export function verificationDocument(result: Verification): Blocks {
  const turns = notableTurns(result).map(turnPart);
  const icon = result.holds === null ? 'note' : result.holds ? 'pass' : 'error';
  const more = turns.length - MOST_LISTED;
  const part = (name: string, body: Blocks): Blocks => ({ kind: 'section', title: name, body, fold: 'open' });
  const differences = result.differences.map(({ name, recorded, now }) => [
    quiet(name),
    code(recorded),
    code(now),
  ]);
  return [
    either(title({ kind: 'icon', name: icon }, ' ', verdictOf(result)), title(verdictOf(result))),
    result.stopped !== undefined && { kind: 'alert', words: result.stopped },
    countsTable(result),
    shiftLines(result),
    differences.length > 0 &&
      part('What differs in the set-up', sidesTable(differences, ['', 'Recorded', 'Now'])),
    turns.length > 0 &&
      part(
        'Turns',
        either(turns, [
          turns.slice(0, MOST_LISTED),
          more > 0 && line(`and ${more} more, which --json lists`),
        ]),
      ),
  ];
}
