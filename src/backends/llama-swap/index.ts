/** llama-swap, which starts a server for each model. A turn is recorded as that server's. */
import { asString, isDefined } from '../../base/json';
import { plural } from '../../base/quote';
import type { Backend, ObservedTurn, Observer, ServerFacts, ServerProbe } from '../backend';
import { patience, type Upstream } from '../client';
import { GENERIC_LIMITS, GENERIC_SERVER, UNOBSERVED } from '../generic';
import { LLAMA } from '../llama';
import { findRoute, listedModels, runningModels, throughSwap } from './running';

/** A frame of the model's server. While it loads, llama-swap can stream progress that has nothing but `choices`. */
const FROM_THE_MODEL = /"(?:id|type|content|error)"\s*:/;

function runsOtherServer({ server }: ServerFacts): boolean {
  return server.capabilities?.length === 0;
}

async function detect(
  upstream: Upstream,
  model: string | undefined,
  signal: AbortSignal,
): Promise<ServerFacts | undefined> {
  const running = await runningModels(upstream, signal);
  if (running === undefined) return undefined;
  const route = await findRoute(upstream, running, model, signal);
  if (route === 'idle')
    return { server: { type: 'server', flavor: 'unknown', model }, router: false, loadsByName: true };
  const own =
    route === 'hidden' ? undefined : await LLAMA.detect(throughSwap(upstream, model), model, signal);
  return { ...(own ?? GENERIC_SERVER), loadsByName: true };
}

async function probe(upstream: Upstream, detected: ServerFacts, named?: string): Promise<ServerProbe> {
  const models = (await listedModels(upstream, patience())).map(({ id }) => asString(id)).filter(isDefined);
  const model = named ?? (await runningModels(upstream, patience()))?.[0];
  const facts = model === named ? detected : ((await detect(upstream, model, patience())) ?? detected);
  const found = `Found llama-swap with ${plural(models.length, 'model')}.`;
  const base = { server: facts.server, router: true, models };
  if (runsOtherServer(facts))
    return {
      ...base,
      grammar: 'hidden',
      summary: `${found} ${model ?? 'The model'} is not known to run on llama-server. ${GENERIC_LIMITS}`,
    };
  if (facts.identity === undefined) {
    const idle = model === undefined ? 'None is running' : `${model} is not running`;
    return {
      ...base,
      grammar: 'unknown',
      summary: `${found} ${idle}, so the first turn will show what it can do.`,
    };
  }
  const { grammar, summary } = await LLAMA.probe(throughSwap(upstream, model), facts, undefined);
  return { ...base, grammar, summary: `${found} ${summary}` };
}

function afterLoading(observed: ObservedTurn): ObservedTurn {
  let loaded = false;
  return {
    ...observed,
    // Until the model runs, nothing says that its server is llama-server.
    plan: { ...observed.plan, mayBeRefused: true },
    read(data) {
      loaded ||= FROM_THE_MODEL.test(data);
      observed.read(data);
    },
    replyBegan() {
      if (loaded) observed.replyBegan();
    },
  };
}

function observerOver(llama: Observer): Observer {
  return {
    async observe(turn) {
      if (runsOtherServer(turn.facts)) return UNOBSERVED;
      const upstream = throughSwap(turn.upstream, asString(turn.request.model));
      const observed = await llama.observe({ ...turn, upstream });
      return turn.facts.identity === undefined ? afterLoading(observed) : observed;
    },
  };
}

export const LLAMA_SWAP: Backend = {
  ...LLAMA,
  flavors: [],
  detect,
  probe,
  observer: (deadlines) => observerOver(LLAMA.observer(deadlines)),
};
