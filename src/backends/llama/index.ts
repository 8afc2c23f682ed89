/** llama-server, of llama.cpp or ik_llama.cpp. The two differ only in their capabilities. */
import type { Backend } from '../backend';
import { LlamaModel } from './model';
import { LlamaObserver } from './observer';
import { probeLlama } from './probe';
import { readFacts } from './props';

export const LLAMA: Backend = {
  // A saved reply names no server, and only these give token IDs.
  flavors: ['mainline', 'fork', 'unknown'],
  detect: readFacts,
  probe: probeLlama,
  observer: (deadlines) => new LlamaObserver(deadlines),
  model: (asking, body, request) => new LlamaModel(asking, body, request),
};
