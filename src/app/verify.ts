/** Did a change of the server break anything that worked? It writes nothing, so a capture can be a fixed baseline. */
import { statSync } from 'node:fs';
import { Failure, isFailure } from '../base/failure';
import { faultsIn, noReply } from '../experiments/trials/judge';
import { requestOf } from '../experiments/trials/request';
import { inCacheOrder, type Outline, outlineOf, unsharedPart } from '../experiments/verify/order';
import { verifyTurns } from '../experiments/verify/run';
import type { AnalysisOptions } from '../turn/options';
import { isFault, isLive } from '../turn/summary';
import type { AnalysedTurn } from '../turn/types';
import type { Verification, VerifyCost } from '../view/verification';
import { verdictOf } from '../view/wording/verify';
import { agentActivity, captureActivity } from './agent-activity';
import type { VerifyOptions, WatchingOptions } from './api';
import type { Control } from './experiments/experiment';
import { analysisOf } from './reading-options';
import { controlOf, type Upstream, upstreamOf } from './servers';
import { countEveryTurn, type Input, openInput, placeName, Transcript } from './transcripts';

export type Verified = Verification & { summary: string };

export interface VerifyPlan {
  cost: VerifyCost;
  run(watching: WatchingOptions): Promise<Verified>;
}

interface Chosen extends Pick<AnalysedTurn, 'usage' | 'tokensPerSecond'> {
  index: number;
  outline: Outline;
  written: number | undefined;
}

/** `null` for a turn that cannot be run again, or whose reply the model never finished by itself. */
function isGood(transcript: Transcript, index: number, analysis?: AnalysisOptions): boolean | null {
  // Without what other turns say of its request, since a replay is judged alone too.
  const turn = transcript.analysis(index).result();
  const wasLeft = turn.outcome === 'cut' && turn.message?.finishReason !== 'length';
  if (isLive(turn) || turn.outcome === null || noReply(turn) || wasLeft) return null;
  const hasBadCall = transcript
    .turn(index)
    .findings.some((finding) => isFault(finding) && finding.call !== null);
  return turn.guard?.outcome !== 'mended' && !hasBadCall && faultsIn(turn, analysis).size === 0;
}

function choose(
  transcript: Transcript,
  indices: number[],
  analysis?: AnalysisOptions,
): { good: Chosen[]; bad: number } {
  const good: Chosen[] = [];
  let bad = 0;
  for (const index of indices) {
    try {
      const turn = transcript.analysis(index).result();
      const outline = outlineOf(requestOf(turn).body);
      const verdict = isGood(transcript, index, analysis);
      const { usage, tokensPerSecond, tokens } = turn;
      if (verdict)
        good.push({ index, outline, usage, tokensPerSecond, written: tokens.count || usage.written });
      if (verdict === false) bad++;
    } catch (error) {
      if (!isFailure(error, 'not-possible') && !isFailure(error, 'gone')) throw error;
    }
  }
  return { good: inCacheOrder(good), bad };
}

/** Those that are not known count as the mean of the others. */
function sumOf(values: (number | undefined)[]): number | null {
  const known = values.filter((value) => value !== undefined);
  return known.length === 0
    ? null
    : (known.reduce((sum, value) => sum + value) / known.length) * values.length;
}

function costOf(good: Chosen[], leftOut: number): VerifyCost {
  const read = sumOf(
    good.map(
      ({ usage, outline }, at) => usage.prompt && usage.prompt * unsharedPart(outline, good[at - 1]?.outline),
    ),
  );
  const written = sumOf(good.map((turn) => turn.written));
  const writing = sumOf(
    good.map((turn) =>
      turn.written && turn.tokensPerSecond ? turn.written / turn.tokensPerSecond : undefined,
    ),
  );
  const timed = good.map(({ usage }) => usage).filter(({ prompt, milliseconds }) => prompt && milliseconds);
  const tokensTimed = sumOf(timed.map(({ prompt = 0, reused = 0 }) => prompt - reused));
  const perToken = tokensTimed
    ? (sumOf(timed.map((usage) => usage.milliseconds)) ?? 0) / tokensTimed / 1000
    : 0;
  return {
    ...{
      turns: good.length,
      leftOut,
      read: read && Math.round(read),
      written: written && Math.round(written),
    },
    seconds: writing && writing + (read ?? 0) * perToken,
  };
}

interface VerifyTarget {
  upstream: Upstream;
  analysis?: AnalysisOptions;
  model?: string;
  /** From 1. */
  turn?: number;
}

function planFor(
  input: Input,
  transcript: Transcript,
  setting: VerifyTarget,
  watching: WatchingOptions,
): VerifyPlan {
  const { upstream, analysis, model, turn } = setting;
  if (countEveryTurn(transcript, watching) > 0)
    throw new Failure(
      'bad-input',
      `Some turns of ${transcript.title} cannot be read, so it cannot be verified.`,
    );
  const indices =
    turn === undefined ? Array.from({ length: transcript.turnCount }, (_, at) => at) : [turn - 1];
  const { good, bad } = choose(transcript, indices, analysis);
  if (good.length === 0)
    throw new Failure(
      'not-possible',
      `${placeName(input, turn)} has no good turn to verify. A good turn holds its request, has no fault and was not mended.`,
    );
  const leftOut = indices.length - good.length;
  const keyOf = ({ outline }: Chosen): string => outline.map(({ digest }) => digest).join();
  const copies = new Map<string, number>();
  for (const key of good.map(keyOf)) copies.set(key, (copies.get(key) ?? 0) + 1);
  const turns = good.map((chosen) => ({
    id: transcript.idOf(chosen.index),
    turn: chosen.index + 1,
    weight: 1 / (copies.get(keyOf(chosen)) ?? 1),
    read: () => transcript.analysis(chosen.index).result(),
  }));

  async function run(running: WatchingOptions): Promise<Verified> {
    const path = typeof input === 'string' ? input : undefined;
    const agentIsBusy =
      path === undefined
        ? undefined
        : statSync(path).isDirectory()
          ? captureActivity(path)
          : agentActivity(path);
    const baseline = { faults: bad, trials: bad + good.length };
    const context = { ...controlOf(running), upstream, analysis, agentIsBusy };
    const result = { ...(await verifyTurns({ turns, baseline, model }, context)), leftOut };
    return { ...result, summary: verdictOf(result) };
  }
  return { cost: costOf(good, leftOut), run };
}

export async function planVerify(input: Input, options: VerifyOptions): Promise<VerifyPlan> {
  const setting = { ...options, upstream: upstreamOf(options), analysis: analysisOf(options) };
  return planFor(input, await openInput(input, options), setting, options);
}

/** The editor's jobs. A plan cannot leave its thread, so each makes its own. */
type VerifyJob = VerifyTarget & { path: string };

function planJob(job: VerifyJob, control: Control): VerifyPlan {
  return planFor(
    job.path,
    Transcript.open(job.path, { follow: false, analysis: job.analysis }),
    job,
    control,
  );
}

export const verifyCost = (job: VerifyJob, control: Control): VerifyCost => planJob(job, control).cost;
export const verify = (job: VerifyJob, control: Control): Promise<Verified> =>
  planJob(job, control).run(control);
