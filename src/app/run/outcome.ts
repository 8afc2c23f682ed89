/** What a run came to. */
import { isFailure } from '../../base/failure';
import { firstProvable } from '../../experiments/proof/prove';
import { mendOf } from '../../rules/mends';
import { isFault, reachedAgent } from '../../turn/summary';
import type { AnalysedTurn } from '../../turn/types';
import type { RunOutcome } from '../../view/wording/run';
import type { WatchingOptions } from '../api';
import { isSameTurn } from '../captures';
import { filesOf, showTurn, type Transcript } from '../transcripts';

/** The attempts come after the first reply's end. A rewritten request that was taken is the turn itself. */
function mendingMs({ guard, end }: AnalysedTurn): number {
  const last = guard?.attempts.findLast(({ how, problem }) => how !== 'rewrite' || problem)?.t;
  return last === undefined || end?.t === undefined ? 0 : Math.max(0, last - end.t);
}

function numberIn(capture: string, file: string): number | null {
  return filesOf(capture).findIndex((other) => isSameTurn(other, file)) + 1 || null;
}

/** `transcript` has only this run's turns, though `out` may hold earlier ones. Under a fix, a mended fault needs no proof. */
export function outcomeOf(
  transcript: Transcript,
  out: string,
  hasFix: boolean,
  watching: WatchingOptions,
): RunOutcome {
  const counts = { mends: 0, unchecked: 0, unreadable: 0, mendingMs: 0 };
  let provable: { index: number; isError: boolean } | undefined;
  let guardWouldHelp = false;
  for (let index = 0; index < transcript.turnCount; index++) {
    showTurn(watching, index, transcript.turnCount);
    let turn: AnalysedTurn;
    try {
      turn = transcript.turn(index);
    } catch (error) {
      // A turn that `--budget` removed is no longer part of the run.
      if (!isFailure(error, 'gone')) counts.unreadable++;
      continue;
    }
    if (turn.guard?.outcome === 'mended') counts.mends++;
    if (turn.unchecked.length > 0) counts.unchecked++;
    counts.mendingMs += mendingMs(turn);
    guardWouldHelp ||= turn.guard === null && turn.findings.some((one) => reachedAgent(one) && mendOf(one));
    const finding = firstProvable(turn);
    const isError = finding?.severity === 'error';
    if (
      finding &&
      (hasFix ? reachedAgent : isFault)(finding) &&
      (!provable || (isError && !provable.isError))
    )
      provable = { index, isError };
  }
  const story = transcript.story();
  const faults = story.turns.flatMap((turn) => turn.faults);
  return {
    ...counts,
    turns: transcript.turnCount,
    calls: story.turns.reduce((sum, { calls }) => sum + calls.length, 0),
    faults: faults.length,
    groups: story.groups,
    time: story.time,
    guardWouldHelp,
    turnToProve: provable ? numberIn(out, transcript.fileOf(provable.index)) : null,
  };
}
