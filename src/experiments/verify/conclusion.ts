/** Replays as counts and a verdict. */
import type { Movement } from '../../compare/movement';
import type { ChangeReason, Standing, Verification, VerifiedTurn } from '../../view/verification';
import { type Count, isBetter } from '../trials/statistics';
import type { Replay } from './replay';
import { judgeShift, shiftOf } from './shift';

/** A server that is not changed gives the recorded reply, and then this many of another kind, at most 3% of the time. */
export const LASTING_RUNS = 12;
const FAULT_RATE_CHANCE = 0.01;

export type ReplayedTurn = Replay &
  Pick<VerifiedTurn, 'id' | 'turn' | 'runs' | 'varies'> & { weight: number };

export interface Observations {
  replays: ReplayedTurn[];
  /** Between two runs on the server that is up. */
  controls: Movement[];
  /** How many turns are to be run. */
  planned: number;
  /** The capture's faulty replies among all its replies. Only good turns are run again, so some go wrong by chance. */
  baseline: Count;
}

function tally(standings: readonly Standing[]): Record<Standing, number> {
  const counts = { same: 0, different: 0, faulty: 0 };
  for (const standing of standings) counts[standing]++;
  return counts;
}

export function reasonsIn({ replays, controls, planned, baseline }: Observations): ChangeReason[] {
  const faulty = replays.filter(({ standing }) => standing === 'faulty');
  const lasting = (standing: Standing): number =>
    replays.filter((turn) => turn.standing === standing && turn.runs === LASTING_RUNS).length;
  const byChance = baseline.faults + faulty.filter(({ varies }) => varies).length;
  const shown: Record<ChangeReason, boolean> = {
    probabilities: judgeShift(replays, controls).hasMoved,
    override: replays.some(({ parting }) => parting?.cause === 'override'),
    delivery: replays.some(({ isDeliveredOtherwise }) => isDeliveredOtherwise),
    refusal: replays.some(({ isRefused }) => isRefused),
    'lasting-fault': 3 * lasting('faulty') > byChance,
    'fault-rate': isBetter(baseline, { faults: faulty.length, trials: replays.length }, FAULT_RATE_CHANCE),
    'lasting-difference': 4 * lasting('different') > planned,
  };
  return (Object.keys(shown) as ChangeReason[]).filter((reason) => shown[reason]);
}

export function conclusionOf(seen: Observations): Omit<Verification, 'holds' | 'leftOut' | 'requests'> {
  const replays = seen.replays.toSorted((a, b) => a.turn - b.turn);
  const shift = judgeShift(replays, seen.controls);
  const differences = replays.flatMap((replay) => replay.differences);
  return {
    reasons: reasonsIn(seen),
    calls: tally(replays.flatMap(({ calls }) => calls)),
    answers: tally(replays.flatMap(({ calls, standing }) => (calls.length === 0 ? [standing] : []))),
    probabilities: shift.figures,
    differences: [...new Map(differences.toReversed().map((each) => [each.name, each])).values()].reverse(),
    turns: replays.map(
      ({ id, turn, standing, recorded, replayed, faults, parting, fork, along, runs, varies }) => {
        const isShifted = parting?.cause === 'chance' && fork !== undefined && shift.isBeyondNoise(fork);
        return {
          ...{ id, turn, standing, recorded, replayed, faults, runs, varies, shift: shiftOf(along) },
          parting: isShifted ? { ...parting, cause: 'probabilities' } : parting,
        };
      },
    ),
  };
}
