import { asObject, type JsonObject } from '../../base/json';

/** The options that a request sets. On `/v1` Ollama takes only a few, and two of them even unasked. */
export function requestedOptions(request: JsonObject, isOpenAi: boolean): JsonObject {
  const { temperature, top_p, seed, stop, frequency_penalty, presence_penalty } = request;
  const options = isOpenAi
    ? {
        ...{ temperature: temperature ?? 1, top_p: top_p ?? 1, stop: stop && [stop].flat() },
        ...{ seed, frequency_penalty, presence_penalty },
      }
    : (asObject(request.options) ?? {});
  return Object.fromEntries(Object.entries(options).filter(([, value]) => (value ?? null) !== null));
}
