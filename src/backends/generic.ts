/** Any server that no other backend knows. Its turns are recorded untouched, and it is asked only for its list of models. */
import { Failure } from '../base/failure';
import { asCount, asObject, asString, isDefined, isObject, type JsonObject } from '../base/json';
import { plural } from '../base/quote';
import { SERVER_NAMES, type ServerFlavor } from '../trace/records';
import { type Backend, type ObservedTurn, type ServerFacts, UNCHANGED } from './backend';
import { askIfThere, patience, publicAddress, type Upstream } from './client';

/** What each calls the owner of its models. */
const OWNERS = new Map<unknown, ServerFlavor>([
  ['vllm', 'vllm'],
  ['sglang', 'sglang'],
  ['organization_owner', 'lm-studio'],
]);

export const GENERIC_SERVER: ServerFacts = {
  server: { type: 'server', flavor: 'unknown', capabilities: [] },
  router: false,
};

export const GENERIC_LIMITS =
  'Turns are recorded untouched, with probabilities only if the agent asks for them. ' +
  'Token IDs, the grammar and the prompt are not available.';

export const UNOBSERVED: ObservedTurn = {
  plan: UNCHANGED,
  hasTokens: false,
  begin: () => undefined,
  read: () => undefined,
  replyBegan: () => undefined,
  finish: () => Promise.resolve(),
};

async function modelsAt(
  upstream: Upstream,
  target: string,
  signal: AbortSignal,
): Promise<JsonObject[] | undefined> {
  const listed = asObject(await askIfThere(upstream, target, signal))?.data;
  return Array.isArray(listed) ? listed.filter(isObject) : undefined;
}

/** A gateway lists the models of many servers, and is none of them. */
async function namedByItsModels(
  upstream: Upstream,
  model: string | undefined,
  signal: AbortSignal,
): Promise<ServerFacts | undefined> {
  const listed = (await modelsAt(upstream, '/v1/models', signal)) ?? [];
  const [owner, other] = new Set(listed.map(({ owned_by }) => owned_by));
  const flavor = other === undefined ? OWNERS.get(owner) : undefined;
  // Only LM Studio's own list says with how much context a model is loaded.
  const models = flavor === 'lm-studio' ? await modelsAt(upstream, '/api/v0/models', signal) : listed;
  if (flavor === undefined || models === undefined) return undefined;
  const loaded = models.filter(({ state = 'loaded', type }) => state === 'loaded' && type !== 'embeddings');
  const own = models.find(({ id }) => id === model) ?? (loaded.length === 1 ? loaded[0] : undefined);
  const contextSize = asCount(own?.max_model_len ?? own?.loaded_context_length);
  return {
    server: { ...GENERIC_SERVER.server, flavor, model: asString(own?.id), contextSize },
    router: false,
    loadsByName: flavor === 'lm-studio',
  };
}

export const GENERIC: Backend = {
  flavors: [],
  // Many a server that answers requests guards or lacks that list.
  detect: (upstream, model, signal) => namedByItsModels(upstream, model, signal).catch(() => undefined),
  async probe(upstream, { server }) {
    const listed = await modelsAt(upstream, '/v1/models', patience());
    if (listed === undefined)
      throw new Failure(
        'server-unrecognised',
        `Something answers at ${publicAddress(upstream.url)}, but not as an OpenAI-compatible server does ` +
          '(it lists no models at /v1/models). Check the address and the port.',
      );
    const models = listed.map(({ id }) => asString(id)).filter(isDefined);
    const name = SERVER_NAMES[server.flavor] ?? 'an OpenAI-compatible server';
    const summary = `Found ${name} with ${plural(models.length, 'model')}. ${GENERIC_LIMITS}`;
    return { server, router: false, models, grammar: 'hidden', summary };
  },
  observer: () => ({ observe: () => Promise.resolve(UNOBSERVED) }),
};
