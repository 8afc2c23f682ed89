/** What Ollama says of itself and of a model. None of these questions loads one. */
import { isAtLeast } from '../../apis/ollama/settings';
import { asArray, asCount, asObject, asString, isDefined, type JsonObject, parseJson } from '../../base/json';
import { plural } from '../../base/quote';
import type { TokenTexts } from '../../dialects/chat-layouts';
import { FLAVOR_CAPABILITIES } from '../../trace/capabilities';
import type { ServerRecord } from '../../trace/records';
import type { ServerFacts, ServerProbe } from '../backend';
import { askIfThere, askJson, patience, type Upstream } from '../client';

/** Older versions ignore the fields, and would answer a request for the prompt by generating. */
const FIRST_WITH_PROBABILITIES = '0.12.11';
export const MAX_CANDIDATES = 20;

/** Where neither the Modelfile nor the request sets them. */
const DEFAULT_OPTIONS = { temperature: 0.8, top_k: 40, top_p: 0.9, min_p: 0 };

export function givesProbabilities(server: ServerRecord): boolean {
  return isAtLeast(server, FIRST_WITH_PROBABILITIES);
}

/** Ollama passes every request for such a model on to a paid service. */
export function isCloudModel(model: string): boolean {
  return /[:-]cloud$/.test(model);
}

/** Ollama ignores case, and takes a name with no tag for the latest. */
function fullName(model: string): string {
  return (/:[^/]*$/.test(model) ? model : `${model}:latest`).toLowerCase();
}

async function loadedModels(upstream: Upstream, signal: AbortSignal): Promise<unknown> {
  return asObject(await askIfThere(upstream, '/api/ps', signal))?.models;
}

function contextSizeIn(loaded: unknown, model = ''): number | undefined {
  const own = asArray(loaded)
    .map(asObject)
    .find((entry) => fullName(asString(entry?.name) ?? '') === fullName(model));
  return asCount(own?.context_length);
}

/** Ollama settles the size as it loads a model, by its free memory among other things, so only a loaded one has it. */
export async function askContextSize(
  upstream: Upstream,
  model: string | undefined,
  signal: AbortSignal,
): Promise<number | undefined> {
  return contextSizeIn(await loadedModels(upstream, signal), model);
}

export async function detectOllama(
  upstream: Upstream,
  model: string | undefined,
  signal: AbortSignal,
): Promise<ServerFacts | undefined> {
  const build = asString(asObject(await askIfThere(upstream, '/api/version', signal))?.version);
  // Many programs have that route.
  const loaded = build === undefined ? undefined : await loadedModels(upstream, signal);
  if (!Array.isArray(loaded)) return undefined;
  const capabilities = [...FLAVOR_CAPABILITIES.ollama];
  const contextSize = contextSizeIn(loaded, model);
  return {
    server: { type: 'server', flavor: 'ollama', capabilities, model, build, contextSize },
    router: false,
    loadsByName: true,
  };
}

/** Each line is a name and a value, and only `stop` may come again. */
function readParameters(text: string): JsonObject {
  const pairs = [...text.matchAll(/^(\w+) +(.+)$/gm)].map(([, name = '', value = '']): [string, unknown] => [
    name,
    parseJson(value) ?? value,
  ]);
  const stop = pairs.filter(([name]) => name === 'stop').map(([, value]) => value);
  return { ...Object.fromEntries(pairs), ...(stop.length > 0 && { stop }) };
}

/** Nothing unless this is Ollama itself, and it runs the model on its own machine. */
export async function describeModel(
  upstream: Upstream,
  model: string,
  signal: AbortSignal,
): Promise<Pick<ServerRecord, 'template' | 'defaults'> | undefined> {
  if (isCloudModel(model)) return undefined;
  const shown = asObject(await askJson(upstream, '/api/show', signal, JSON.stringify({ model })));
  if (!asString(shown?.modelfile)?.startsWith('# Modelfile generated') || shown?.remote_host)
    return undefined;
  return {
    template: asString(shown?.template),
    defaults: { ...DEFAULT_OPTIONS, ...readParameters(asString(shown?.parameters) ?? '') },
  };
}

export async function askVocabulary(
  upstream: Upstream,
  model: string,
  signal: AbortSignal,
): Promise<TokenTexts | undefined> {
  if (isCloudModel(model)) return undefined;
  const shown = asObject(
    await askJson(upstream, '/api/show', signal, JSON.stringify({ model, verbose: true })),
  );
  const { 'tokenizer.ggml.tokens': listed, 'tokenizer.ggml.eos_token_id': end } =
    asObject(shown?.model_info) ?? {};
  const tokens = asArray(listed).map(asString);
  return { tokens: new Set(tokens.filter(isDefined)), end: tokens[asCount(end) ?? -1] };
}

export async function probeOllama(upstream: Upstream, { server }: ServerFacts): Promise<ServerProbe> {
  const listed = asArray(asObject(await askJson(upstream, '/api/tags', patience()))?.models);
  const models = listed.map((model) => asString(asObject(model)?.name)).filter(isDefined);
  const shows = givesProbabilities(server)
    ? 'It shows tokens with their probabilities; token IDs and the grammar are not available.'
    : `Turns will have only text, as it gives probabilities from version ${FIRST_WITH_PROBABILITIES} on.`;
  const summary = `Found Ollama ${server.build ?? ''} with ${plural(models.length, 'model')}. ${shows}`;
  return { server, router: false, models, grammar: 'hidden', summary };
}
