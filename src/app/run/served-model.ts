/** Which model an agent is to ask for, and how much context it has. */
import { askJson, patience, type Upstream } from '../../backends/client';
import { detectServer } from '../../backends/registry';
import { Failure } from '../../base/failure';
import { quote } from '../../base/quote';
import { isPlainName } from '../recipe-commands';
import type { ServerProbe } from '../servers';

const LISTED_MODELS = 20;
const LOADING_MS = 600_000;

/** The only model, or else the one that a router has loaded. */
export function obviousModel({ models, server }: ServerProbe): string | undefined {
  const model = models.length === 1 ? models[0] : models.find((name) => name === server.model);
  return model !== undefined && isPlainName(model) ? model : undefined;
}

export function noObviousModel({ models }: ServerProbe): Failure {
  const names = models.slice(0, LISTED_MODELS).map((name) => quote(name, 200));
  if (models.length > LISTED_MODELS) names.push(`and ${models.length - LISTED_MODELS} more`);
  return new Failure('bad-input', `Name the model with --model. The server has ${names.join(', ')}.`);
}

/**
 * The context of one slot. Ollama and routers know it only for a loaded model, so that is asked for one token first. The agent's
 * first request would load it anyway.
 */
export async function contextOf(
  { upstream, model }: { upstream: Upstream; model: string },
  {
    onProgress,
    signal,
  }: { onProgress?: (message: string, fraction: null) => void; signal?: AbortSignal } = {},
): Promise<number | undefined> {
  const { facts } = await detectServer(upstream, model, patience());
  if (facts.server.contextSize || !facts.loadsByName) return facts.server.contextSize;
  onProgress?.(`Loading ${quote(model, 200)}, to learn the size of its context.`, null);
  const body = JSON.stringify({ model, messages: [{ role: 'user', content: 'Hi' }], max_tokens: 1 });
  await askJson(upstream, '/v1/chat/completions', signal ?? AbortSignal.timeout(LOADING_MS), body);
  return (await detectServer(upstream, model, patience())).facts.server.contextSize;
}
