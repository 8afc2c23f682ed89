import { asObject, parseJson } from '../../base/json';
import { type Backend, longerThan } from '../backend';
import { OllamaObserver } from './observer';
import { renderPrompt } from './prompt';
import { askVocabulary, detectOllama, probeOllama } from './server';
import { OllamaModel } from './text-model';

export const OLLAMA: Backend = {
  flavors: ['ollama'],
  detect: detectOllama,
  probe: probeOllama,
  observer: (deadlines) => new OllamaObserver(deadlines),
  renderer: (asking) => (path, body) => renderPrompt(asking, path, body, asObject(parseJson(body)) ?? {}),
  vocabulary: ({ upstream, signal }, model = '') => askVocabulary(upstream, model, signal),
  async cutsPrompts(asking, model, size) {
    const oldest = 'The oldest message';
    const messages = [oldest, longerThan(size)].map((content) => ({ role: 'user', content }));
    const request = { model, messages, options: { num_ctx: size, num_predict: 1 } };
    const prompt = await renderPrompt(asking, '/api/chat', JSON.stringify(request), request);
    return prompt === undefined ? undefined : !prompt.includes(oldest);
  },
  textModel: (asking, turn) => new OllamaModel(asking, turn),
};
