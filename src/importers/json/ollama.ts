/** A saved reply names no server and no route, but Ollama's frames give both away. */
import { isChatFrame, isGenerateFrame, isOpenAiFrame } from '../../apis/ollama/frames';
import { CHAT } from '../../apis/chat';
import { OLLAMA_CHAT, OLLAMA_GENERATE } from '../../apis/ollama';
import { asObject, asString, type JsonObject } from '../../base/json';
import type { TraceRecord } from '../../trace/records';

function ollamaRoute(frame: JsonObject): string | undefined {
  if (isChatFrame(frame)) return OLLAMA_CHAT.paths[0];
  if (isGenerateFrame(frame)) return OLLAMA_GENERATE.paths[0];
  return isOpenAiFrame(frame) && CHAT.readerFor(frame) ? CHAT.paths[0] : undefined;
}

/** `records` open a turn, and `first` is its first frame. */
export function withServer(records: TraceRecord[], first: unknown): TraceRecord[] {
  const frame = asObject(first) ?? {};
  const path = ollamaRoute(frame);
  if (path === undefined) return records;
  return [
    { type: 'server', flavor: 'ollama', model: asString(frame.model) },
    ...records.map((record) => (record.type === 'request' ? { ...record, path } : record)),
  ];
}
