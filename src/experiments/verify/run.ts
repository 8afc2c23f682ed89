/** Runs good turns again, each with its recorded seed, and asks more only where that could alter the verdict. */
import { errorMessage } from '../../base/failure';
import { asNumber, type JsonObject } from '../../base/json';
import { duration, plural } from '../../base/quote';
import { isFixedSeed } from '../../turn/sampler';
import type { AnalysedTurn } from '../../turn/types';
import type { Verification } from '../../view/verification';
import type { TaskContext } from '../asked-turn';
import { freshSeed } from '../rates/measure';
import { requestOf, type TrialRequest } from '../trials/request';
import { TrialRunner } from '../trials/runner';
import type { Count } from '../trials/statistics';
import { answered, isAnswered, type Trial } from '../trials/trial';
import { conclusionOf, LASTING_RUNS, type Observations, reasonsIn, type ReplayedTurn } from './conclusion';
import { callsKey, newFaults, noiseBetween, refusalOf, replayOf } from './replay';
import { judgeShift } from './shift';

const MOST_CONTROLS = 3;
const CONTROL_TOKENS = 32;
/** It moves logits about as far as rounding does, so a greedy turn's close choices go both ways and no others do. */
const ROUNDING_TEMPERATURE = 0.1;

export interface GoodTurn extends Pick<ReplayedTurn, 'id' | 'turn' | 'weight'> {
  /** Read when it is reached, so that a capture is never in memory at once. */
  read(): AnalysedTurn;
}

class Verifier {
  requests = 0;
  private controlsRun = 0;

  constructor(
    private readonly runner: TrialRunner,
    private readonly seen: Observations,
    private readonly always: JsonObject,
  ) {}

  async replay(good: GoodTurn): Promise<void> {
    const { seen } = this;
    const recorded = good.read();
    const request = requestOf(recorded);
    const { seed } = recorded.settings;
    const seeded = isFixedSeed(seed) ? { seed } : {};
    const trial = await this.ask(request, seeded);
    const place = { id: good.id, turn: good.turn, weight: good.weight, runs: 1, varies: false };
    if (!isAnswered(trial) && trial.reason === 'refused') {
      seen.replays.push({ ...refusalOf(recorded, trial.message), ...place });
      return;
    }
    const { turn } = answered(trial);
    const replay = { ...replayOf({ a: recorded, b: turn }, this.runner.context.analysis), ...place };
    const replays = [...seen.replays, replay];
    if (
      this.controlsRun < MOST_CONTROLS &&
      replay.along.length > 0 &&
      judgeShift(replays, seen.controls).hasMoved
    ) {
      const limit = turn.tokens.count > CONTROL_TOKENS && { max_tokens: CONTROL_TOKENS };
      const again = await this.ask(request, { ...seeded, ...limit });
      this.controlsRun++;
      if (isAnswered(again)) seen.controls = seen.controls.concat(noiseBetween({ a: turn, b: again.turn }));
    }
    seen.replays = replays;
    if (reasonsIn(seen).length === 0) await this.seeIfItLasts(replay, request, recorded, turn);
  }

  /** For a fault, and for other calls where no probabilities show how close the choice was. */
  private async seeIfItLasts(
    replay: ReplayedTurn,
    request: TrialRequest,
    recorded: AnalysedTurn,
    first: AnalysedTurn,
  ): Promise<void> {
    const isFaulty = replay.standing === 'faulty';
    if (!isFaulty && (replay.fork !== undefined || callsKey(recorded) === callsKey(first))) return;
    const isCold = (asNumber(first.settings.temperature) ?? 1) < ROUNDING_TEMPERATURE;
    while (replay.runs < LASTING_RUNS && !replay.varies) {
      const seed = await freshSeed(this.runner, request, this.always);
      const trial = await this.ask(request, {
        ...seed,
        ...(isCold && { temperature: ROUNDING_TEMPERATURE }),
      });
      const { turn } = answered(trial);
      const isAlike = isFaulty
        ? newFaults({ a: recorded, b: turn }, this.runner.context.analysis).length > 0
        : callsKey(turn) === callsKey(first);
      if (isAlike) replay.runs++;
      else replay.varies = true;
    }
  }

  private async ask(request: TrialRequest, fields: JsonObject): Promise<Trial> {
    const trial = await this.runner.run(request, { set: { ...this.always, ...fields }, detailed: true });
    this.requests++;
    return trial;
  }
}

/** Once a turn has been run, cancelling or a lost server keeps what there is. `model` replaces each request's. */
export async function verifyTurns(
  { turns, baseline, model }: { turns: readonly GoodTurn[]; baseline: Count; model?: string },
  context: TaskContext,
): Promise<Omit<Verification, 'leftOut'>> {
  const seen: Observations = { replays: [], controls: [], planned: turns.length, baseline };
  const verifier = new Verifier(new TrialRunner(context), seen, model === undefined ? {} : { model });
  const started = performance.now();
  let stopped: string | undefined;
  try {
    for (const [done, turn] of turns.entries()) {
      const seconds = ((performance.now() - started) / done / 1000) * (turns.length - done);
      const left = done > 0 ? `, about ${duration(seconds)} left` : '';
      context.onProgress?.(`${done} of ${plural(turns.length, 'turn')}${left}`, done / turns.length);
      await verifier.replay(turn);
    }
  } catch (error) {
    if (seen.replays.length === 0) throw error;
    const why = context.signal.aborted ? 'Cancelled.' : errorMessage(error);
    stopped = `Stopped after ${seen.replays.length} of ${plural(turns.length, 'turn')}: ${why}`;
  }
  const conclusion = conclusionOf(seen);
  const holds = conclusion.reasons.length > 0 ? false : stopped === undefined ? true : null;
  return { holds, ...conclusion, requests: verifier.requests, stopped };
}
