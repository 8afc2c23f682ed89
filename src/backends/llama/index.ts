/** llama-server, of llama.cpp or ik_llama.cpp. The two differ only in their capabilities. */
import { errorKind } from '../../apis/error-kinds';
import { asObject, asString } from '../../base/json';
import { type Backend, longerThan } from '../backend';
import { askJson, Refusal } from '../client';
import { throughSwap } from '../llama-swap/running';
import { flagsFor } from './flags';
import { LlamaModel } from './model';
import { LlamaObserver } from './observer';
import { probeLlama } from './probe';
import { readFacts } from './props';

export const LLAMA: Backend = {
  // A saved reply names no server, and only these give token IDs.
  flavors: ['mainline', 'fork', 'unknown'],
  detect: readFacts,
  probe: probeLlama,
  flags: flagsFor,
  observer: (deadlines) => new LlamaObserver(deadlines),
  renderer({ upstream, signal }, model) {
    const server = throughSwap(upstream, model);
    return async (_path, body) =>
      asString(asObject(await askJson(server, '/apply-template', signal, body))?.prompt);
  },
  async cutsPrompts({ upstream, signal }, model, size) {
    const body = JSON.stringify({ model, prompt: longerThan(size), n_predict: 1 });
    try {
      await askJson(throughSwap(upstream, model), '/completion', signal, body);
      return true;
    } catch (error) {
      if (error instanceof Refusal && errorKind(error.message) === 'context') return false;
      throw error;
    }
  },
  model: (asking, body, request) =>
    new LlamaModel(
      { ...asking, upstream: throughSwap(asking.upstream, asString(request.model)) },
      body,
      request,
    ),
};
