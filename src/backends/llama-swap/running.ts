/** Reaches the server of one of llama-swap's models. Asking there loads the model, so it must be running already. */
import { Failure, isFailure } from '../../base/failure';
import { asArray, asObject, asString, isDefined, isObject, type JsonObject } from '../../base/json';
import { quote } from '../../base/quote';
import { askIfThere, askJson, type Upstream } from '../client';

/** The models that are ready. Nothing if the server is not llama-swap. */
export async function runningModels(upstream: Upstream, signal: AbortSignal): Promise<string[] | undefined> {
  const running = asObject(await askIfThere(upstream, '/running', signal))?.running;
  if (!Array.isArray(running)) return undefined;
  return running
    .filter(isObject)
    .filter(({ state }) => state === 'ready')
    .map(({ model }) => asString(model))
    .filter(isDefined);
}

export async function listedModels(upstream: Upstream, signal: AbortSignal): Promise<JsonObject[]> {
  return asArray(asObject(await askJson(upstream, '/v1/models', signal))?.data).filter(isObject);
}

/** The one of `running` that a request for `model` goes to, which may be an alias. */
export async function findRunning(
  upstream: Upstream,
  running: readonly string[],
  model: string | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (model === undefined || running.length === 0) return undefined;
  if (running.includes(model)) return model;
  const aliased = (await listedModels(upstream, signal)).find(({ meta }) =>
    asArray(asObject(asObject(meta)?.llamaswap)?.aliases).includes(model),
  );
  return running.find((id) => id === aliased?.id);
}

/** A gateway may forbid every route that llama-server lacks. llama-swap would refuse the question itself too. */
function unlessForbidden(error: unknown): undefined {
  if (!isFailure(error, 'server-unauthorized')) throw error;
  return undefined;
}

/** Looks again before each question, since any request can swap the model out. Another server is asked as it is. */
export function throughSwap(upstream: Upstream, model: string | undefined): Upstream {
  let isSwap = true;
  const prefix = async (signal: AbortSignal): Promise<string> => {
    const running = isSwap ? await runningModels(upstream, signal).catch(unlessForbidden) : undefined;
    isSwap = running !== undefined;
    if (running === undefined) return '';
    const id = await findRunning(upstream, running, model, signal);
    if (id !== undefined)
      return `/upstream/${id.toWellFormed().split('/').map(encodeURIComponent).join('/')}`;
    throw new Failure(
      'server-loading',
      `llama-swap is not running ${model === undefined ? 'the model' : quote(model)}, and Tokenscope never makes it load one. ` +
        'Send that model a request, then try again.',
    );
  };
  return { ...upstream, prefix };
}
