/** Recovery in an agent's pauses: it can be cut off at any question, and later goes on from there. */
import { createHash } from 'node:crypto';
import { type Model, type Option, positionKey } from '../backends/backend';
import type { Upstream } from '../backends/client';
import { backendOf } from '../backends/registry';
import { asObject } from '../base/json';
import type { Piece } from '../trace/piece';
import { isTextOnly } from '../turn/askable';
import { AskedTurn } from './asked-turn';
import { recover } from './recover';
import { TurnFile } from './turn-file';

/** Plain data, as it passes between threads. */
export interface Kept {
  withheld: number;
  /** A repeat was not answered within its pause. */
  repeatCutOff: boolean;
  /** How many tokens one question may read ahead. */
  mostAhead: number;
  repeats: Map<string, unknown>;
  answers: Map<string, Option[]>;
  pieces: Map<number, Piece | null>;
}

interface Recorded {
  file: string;
  upstream: Upstream;
}

function keeping(model: Model, kept: Kept): Model {
  const { answers, pieces, repeats } = kept;
  // The first question shows whether the server is still the same, so the server has to answer it.
  let confirmed = false;
  const ask = async (ids: readonly number[], wanted: number): Promise<Option[]> => {
    const { mostAhead } = kept;
    const ahead = Math.min(wanted, mostAhead);
    // This stays if the request is cut off, so that in the end one fits a pause.
    if (ahead > 0) kept.mostAhead = Math.floor(ahead / 2);
    const options = await model.optionsAfter(ids, ahead);
    kept.mostAhead = mostAhead;
    return options;
  };
  return {
    tokenise: (text) => model.tokenise(text),
    promptIds: () => model.promptIds(),
    complete: (ids, settings) => model.complete(ids, settings),
    async post(path, body) {
      const key = createHash('sha256').update(path).update(body).digest('hex');
      if (repeats.has(key)) return repeats.get(key);
      kept.repeatCutOff = true;
      const reply = await model.post(path, body);
      kept.repeatCutOff = false;
      // Many turns may be waiting, and the prompt is by far the largest part.
      for (const result of [asObject(reply), asObject(asObject(reply)?.__verbose)]) delete result?.prompt;
      repeats.set(key, reply);
      return reply;
    },
    async optionsAfter(ids, ahead = 0) {
      const key = positionKey(ids);
      const options = (confirmed ? answers.get(key) : undefined) ?? (await ask(ids, ahead));
      confirmed = true;
      answers.set(key, options);
      for (const { id, piece } of options) if (piece.length > 0) pieces.set(id, piece);
      return options;
    },
    async spell(id) {
      if (!pieces.has(id)) pieces.set(id, await model.spell(id));
      return pieces.get(id) ?? null;
    },
  };
}

/** The server has just made the turn, so the prompt that it rendered then saves a question. */
function fromRecordedPrompt({ open, turn, evidence, context, body, model }: AskedTurn): Model {
  const rendered = open.records.some((record) => record.type === 'prompt' && record.rendered);
  if (!rendered) return model;
  return (
    backendOf(turn.server).model?.(context, body, { prompt: turn.prompt, ...evidence.requestBody }) ?? model
  );
}

/** Once `signal` has fired, it saves the tokens that are settled, and gives what the next attempt needs. */
export async function recoverInPause(
  job: Recorded & { kept?: Kept },
  { signal }: { signal: AbortSignal },
): Promise<{ summary: string } | { kept: Kept }> {
  const file = new TurnFile(job.file);
  const open = file.writableTurn();
  const context = { upstream: job.upstream, signal };
  const asked = new AskedTurn(open, context);
  const { turn, evidence } = asked;
  const model = fromRecordedPrompt(asked);
  const { count } = turn.tokens;
  // The tokens of such a turn stand or fall together.
  const savesParts = !isTextOnly(evidence);
  const kept: Kept = job.kept ?? {
    withheld: turn.unknownTokens,
    repeatCutOff: false,
    mostAhead: Infinity,
    repeats: new Map(),
    answers: new Map(),
    pieces: new Map(),
  };
  const options = { before: kept.withheld, repeatFirst: !kept.repeatCutOff };
  try {
    const { summary } = await recover(new AskedTurn(open, context, keeping(model, kept)), count, options);
    file.save();
    return { summary };
  } catch (error) {
    if (!signal.aborted) throw error;
    if (savesParts) file.save();
    return { kept };
  }
}

/** Has the server read the turn again, so that the agent's next request finds it in the cache. */
export async function restoreCache(
  { file, upstream }: Recorded,
  { signal }: { signal: AbortSignal },
): Promise<void> {
  const asked = new AskedTurn(new TurnFile(file).writableTurn(), { upstream, signal });
  await asked.model.optionsAfter(asked.idsBefore(Math.max(0, asked.turn.tokens.count - 1)));
}
