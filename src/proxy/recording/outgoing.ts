/** The request that goes to the server, before a backend's additions: the agent's own, or its translation. */
import type { Api } from '../../apis/api';
import { CHAT } from '../../apis/chat';
import { asObject, type JsonObject } from '../../base/json';
import type { ServerRecord, TraceRecord } from '../../trace/records';
import { TranslatingReceiver } from '../translation/receiver';
import { translate } from '../translation/translate';
import type { Receiver } from '../transport/exchange';
import { withoutApiKey } from './api-key';

export interface Outgoing {
  api: Api;
  path: string;
  body: Buffer;
  text: string;
  /** Absent where the body is not a JSON object. */
  request: JsonObject | undefined;
  /** Takes a reply of `api`. */
  agent: Receiver;
  /** What the trace must say of how this came about. */
  records: TraceRecord[];
}

/** One that is nested too deeply to be written out again counts as unreadable, and so goes on untouched. */
function readRequest(text: string): JsonObject | undefined {
  try {
    const request = asObject(JSON.parse(text));
    JSON.stringify(request, (_key, value: unknown) => (typeof value === 'string' ? 0 : value));
    return request;
  } catch {
    return undefined;
  }
}

export function agentsRequest(
  { api, path, body }: Pick<Outgoing, 'api' | 'path' | 'body'>,
  agent: Receiver,
): Outgoing {
  const text = body.toString();
  return { api, path, body, text, request: readRequest(text), agent, records: [] };
}

export function originalRecord({ path, text, request }: Outgoing): TraceRecord {
  return { type: 'original', path, body: withoutApiKey(text, request) };
}

export function translated(asked: Outgoing, server: ServerRecord, resumable: boolean): Outgoing {
  const { api, path, text, request } = asked;
  if (api.fromChat === undefined || request === undefined) return asked;
  const chat = translate(api, text, request, server, resumable);
  if (typeof chat !== 'string') return { ...asked, records: [chat] };
  const agent = new TranslatingReceiver(asked.agent, api.fromChat.writer());
  const message = `The agent asked on ${path}. The proxy asked the chat route, and translated the reply.`;
  return {
    ...agentsRequest({ api: CHAT, path: CHAT.paths[0], body: Buffer.from(chat) }, agent),
    records: [originalRecord(asked), { type: 'note', code: 'translated', message }],
  };
}
