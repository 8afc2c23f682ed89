import type { ServerRecord } from '../trace/records';
import type { Backend, ServerFacts, ServerProbe } from './backend';
import { patience, type Upstream } from './client';
import { GENERIC, GENERIC_SERVER } from './generic';
import { LLAMA } from './llama';
import { LLAMA_SWAP } from './llama-swap';
import { OLLAMA } from './ollama';

/** A server is asked in this order. llama-swap has the route by which Ollama is known. */
const BACKENDS: readonly Backend[] = [LLAMA, LLAMA_SWAP, OLLAMA, GENERIC];

export interface DetectedServer {
  backend: Backend;
  facts: ServerFacts;
}

/** Throws where the server is down, loading or wants a key, and so cannot say what it is. */
export async function detectServer(
  upstream: Upstream,
  model: string | undefined,
  signal: AbortSignal,
): Promise<DetectedServer> {
  for (const backend of BACKENDS) {
    const facts = await backend.detect(upstream, model, signal);
    if (facts !== undefined) return { backend, facts };
  }
  return { backend: GENERIC, facts: GENERIC_SERVER };
}

/** What Connect finds out. On a router it describes `model`, or else one that is loaded. */
export async function probeServer(upstream: Upstream, model?: string): Promise<ServerProbe> {
  const { backend, facts } = await detectServer(upstream, model, patience());
  return backend.probe(upstream, facts, model);
}

/** The backend that made a recorded turn. */
export function backendOf(server: ServerRecord | null): Backend {
  return BACKENDS.find(({ flavors }) => flavors.includes(server?.flavor ?? 'unknown')) ?? GENERIC;
}
