import { asObject, parseJson } from '../../base/json';
import type { Backend } from '../backend';
import { OllamaObserver } from './observer';
import { renderPrompt } from './prompt';
import { detectOllama, probeOllama } from './server';
import { OllamaModel } from './text-model';

export const OLLAMA: Backend = {
  flavors: ['ollama'],
  detect: detectOllama,
  probe: probeOllama,
  observer: (deadlines) => new OllamaObserver(deadlines),
  renderer: (asking) => (path, body) => renderPrompt(asking, path, body, asObject(parseJson(body)) ?? {}),
  textModel: (asking, turn) => new OllamaModel(asking, turn),
};
