/**
 * llama-server keeps a stream that has `X-Conversation-Id`, and replays it from an offset in its own bytes. The agent
 * counts the bytes that it got, which lack what the proxy added. So the proxy remembers how the two counts relate.
 */
import type { IncomingMessage } from 'node:http';
import { unescape } from 'node:querystring';
import { LRUCache } from 'lru-cache';
import type { Api } from '../../apis/api';
import type { Plan } from '../../backends/backend';
import type { Receiver } from '../../exchange/hook';
import { StreamReader } from '../../exchange/recording/reply';
import type { Offsets } from '../../exchange/recording/turn';

export const CONVERSATION_HEADER = 'x-conversation-id';

interface Stream {
  api: Api;
  plan: Plan;
  places: Offsets[];
}

export class ResumableStreams {
  private readonly streams = new LRUCache<string, Stream>({ max: 64 });

  /** Gives a list for the places that the stream passes. */
  begin(id: string, api: Api, plan: Plan): Offsets[] {
    const places = [{ server: 0, agent: 0 }];
    this.streams.set(id, { api, plan, places });
    return places;
  }

  forget(id: string): void {
    this.streams.delete(id);
  }

  /** For a request that resumes a known stream: what to ask the server, and where its reply goes. */
  resume(
    { method, headers }: IncomingMessage,
    target: string,
    agent: Receiver,
  ): { target: string; receiver: Receiver } | undefined {
    const [route, inPath] = /^\/v1\/stream(?:\/([^/?]+))?(?=\?|$)/.exec(target) ?? [];
    if (method !== 'GET' || route === undefined) return undefined;
    const query = new URLSearchParams(target.slice(route.length));
    const id =
      inPath === undefined ? (query.get('conv_id') ?? headers[CONVERSATION_HEADER]) : unescape(inPath);
    const stream = this.streams.get(String(id));
    const from = Number(query.get('from') ?? 0);
    const place = stream?.places.findLast(({ agent }) => agent <= from);
    if (stream === undefined || place === undefined) return undefined;
    query.set('from', String(place.server));
    return { target: `${route}?${query.toString()}`, receiver: restoring(stream, from - place.agent, agent) };
  }
}

/** `known` is how many bytes of the restored stream the agent has had already. */
function restoring({ api, plan }: Stream, known: number, agent: Receiver): Receiver {
  let reader: StreamReader | undefined;
  const pass = (bytes: Buffer): void => {
    if (bytes.length > known) agent.data(bytes.subarray(known));
    known = Math.max(0, known - bytes.length);
  };
  return {
    head(reply) {
      if (reply.statusCode === 200) reader = new StreamReader(api, plan, () => undefined);
      agent.head(reply, reader && null);
    },
    data: (bytes) => (reader ? pass(reader.push(0, bytes).forAgent) : agent.data(bytes)),
    end(ending) {
      if (reader) pass(reader.end(0).forAgent);
      agent.end(ending);
    },
  };
}
