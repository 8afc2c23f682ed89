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

/** Where a request goes: to a model that is running, to one that must be loaded first, or to a server that cannot be asked, such as a peer. */
export type Route = { running: string } | 'hidden' | 'idle';

function routeAmong(listed: readonly JsonObject[], running: readonly string[], name: string): Route {
  const models = listed.map(({ id, meta }) => {
    const { type, aliases, peerID, strategy, targets } = asObject(asObject(meta)?.llamaswap) ?? {};
    return { id: asString(id) ?? '', type, aliases, peer: asString(peerID), strategy, targets };
  });
  const routeTo = (wanted: unknown): Route => {
    const own = models.find(({ id, aliases }) => id === wanted || asArray(aliases).includes(wanted));
    const ready = running.find((id) => id === wanted || id === own?.id);
    if (ready !== undefined) return { running: ready };
    // A peer's model is listed as `peer/model`, and also answers to its bare name.
    const model = own ?? models.find(({ id, peer }) => peer && id === `${peer}/${String(wanted)}`);
    return model?.type === 'peer' ? 'hidden' : 'idle';
  };
  const selector = models.find(({ id, type }) => id === name && type === 'selector');
  if (selector === undefined) return routeTo(name);
  const routes = asArray(selector.targets).map(routeTo);
  const ready = routes.filter((route) => typeof route === 'object');
  if (selector.strategy === 'pin' || ready.length === 0) return routes[0] ?? 'idle';
  // `warm` takes the first that runs. Any other strategy may take any of them.
  return selector.strategy === 'warm' || ready.length === 1 ? (ready[0] ?? 'idle') : 'hidden';
}

/** `model` may be an alias or a selector, neither of which is ever listed as running. */
export async function findRoute(
  upstream: Upstream,
  running: readonly string[],
  model: string | undefined,
  signal: AbortSignal,
): Promise<Route> {
  if (model === undefined) return 'idle';
  if (running.includes(model)) return { running: model };
  return routeAmong(await listedModels(upstream, signal), running, model);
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
    const route = await findRoute(upstream, running, model, signal);
    if (route === 'hidden')
      throw new Failure(
        'not-possible',
        `llama-swap does not show the server that runs ${quote(model ?? '')}.`,
      );
    if (route !== 'idle')
      return `/upstream/${route.running.toWellFormed().split('/').map(encodeURIComponent).join('/')}`;
    throw new Failure(
      'server-loading',
      `llama-swap is not running ${model === undefined ? 'the model' : quote(model)}, and Tokenscope never makes it load one. ` +
        'Send that model a request, then try again.',
    );
  };
  return { ...upstream, prefix };
}
