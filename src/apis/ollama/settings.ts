import { asObject, type JsonObject } from '../../base/json';
import { capabilitiesOf } from '../../trace/capabilities';
import type { ServerRecord } from '../../trace/records';

const FIRST_WITHOUT_PENALTY = '0.32.10';

/** A saved reply names no version, and counts as old. */
export function isAtLeast({ build }: ServerRecord, version: string): boolean {
  return (build ?? '0').localeCompare(version, 'en', { numeric: true }) >= 0;
}

/** The penalties that Ollama applies where nothing sets them. No route shows them. */
export function unstatedOptions(server: ServerRecord | null): JsonObject {
  if (server === null || !capabilitiesOf(server).has('unstated-penalties')) return {};
  const repeat_penalty = isAtLeast(server, FIRST_WITHOUT_PENALTY) ? 1 : 1.1;
  return { repeat_penalty, repeat_last_n: 64, presence_penalty: 0, frequency_penalty: 0 };
}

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
