/** Cuts a turn's request while its fault remains. */
import { resolve } from 'node:path';
import { Failure } from '../base/failure';
import { type Count, interval } from '../base/interval';
import { DEFAULT_LIMIT } from '../experiments/shrink/shrink';
import { requestOf } from '../experiments/trials/request';
import { isFault } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { agentActivity } from './agent-activity';
import type { Rate, Shrinking, ShrinkOptions, WatchingOptions } from './api';
import { shrinkTrace } from './experiments/shrink';
import { checkNotInput, checkWritable, copiesFolder, savePrivateFile } from './files';
import { controlOf, upstreamOf } from './servers';
import { type Input, noSuchFinding, placeName, targetsOf } from './transcripts';
import { type Target, writableTrace } from './writable-trace';

export { CONFIRMING_TRIALS } from '../experiments/shrink/search';
export { DEFAULT_LIMIT, LOWEST_LIMIT } from '../experiments/shrink/shrink';

/** What will be shrunk, for a front end to say before it starts. */
export interface ShrinkPlan {
  finding: Finding;
  /** The turn's own file. */
  file: string;
  bytes: number;
  run(watching: WatchingOptions): Promise<Shrinking>;
}

function findFault(
  input: Input,
  options: ShrinkOptions,
): { target: Target; turn: AnalysedTurn; finding: Finding } {
  const id = options.finding;
  for (const { target, transcript } of targetsOf(input, options)) {
    // The turn by itself, as a trial will be.
    const turn = transcript.analysis(target.turn).result();
    const finding = turn.findings.find((one) => (id === undefined ? isFault(one) : one.id === id));
    if (finding) return { target, turn, finding };
  }
  if (id !== undefined) throw noSuchFinding(input, id, options.turn);
  throw new Failure(
    'not-possible',
    `${placeName(input, options.turn)} has no error or warning that one turn shows, so there is nothing to shrink.`,
  );
}

const rateOf = (count: Count): Rate => ({ ...count, interval: interval(count) });

export function planShrink(input: Input, options: ShrinkOptions): ShrinkPlan {
  const { out, maxTrials: limit = DEFAULT_LIMIT } = options;
  const upstream = upstreamOf(options);
  checkNotInput(out, input);
  checkWritable(out);
  const { target, turn, finding } = findFault(input, options);
  const size = Buffer.byteLength(requestOf(turn).body);

  async function run(watching: WatchingOptions): Promise<Shrinking> {
    const saved = writableTrace(target, { copies: copiesFolder() });
    const { shrunk, record } = await shrinkTrace(
      saved,
      { finding: finding.id, limit },
      {
        ...controlOf(watching),
        upstream,
        analysis: target.analysis,
        agentIsBusy: agentActivity(target.file),
      },
    );
    const { request, path: route, bytes, before, after, trials, end, problem } = shrunk;
    if (request !== null) savePrivateFile(out, request);
    return {
      summary: record.summary,
      end,
      out: request === null ? null : resolve(out),
      route,
      bytes,
      trials,
      before: rateOf(before),
      after: after && rateOf(after),
      saved,
      problem,
    };
  }

  return { finding, file: target.file, bytes: size, run };
}
