/** The agent's side of the proxy: what is taken from its request, and how a reply reaches it. */
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Ending, Receiver, ReplyHead } from '../../exchange/hook';

/** These describe one connection, and the proxy has two. */
const HOP_BY_HOP = [
  'connection',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
];

function hopByHop(headers: IncomingHttpHeaders, ...more: string[]): Set<string> {
  const named = (headers.connection ?? '').split(',').map((name) => name.trim().toLowerCase());
  return new Set([...HOP_BY_HOP, ...named.filter((name) => name !== 'content-length'), ...more]);
}

function without(headers: IncomingHttpHeaders, names: Set<string>): OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !names.has(name)));
}

export function forwardedHeaders({ headers }: IncomingMessage): OutgoingHttpHeaders {
  const chunked = headers['transfer-encoding'] === undefined ? {} : { 'transfer-encoding': 'chunked' };
  return { ...without(headers, hopByHop(headers, 'host', 'expect')), ...chunked };
}

/** All but what describes the body or names a stream to replace, since a gateway may take its key from any header. */
export function identifyingHeaders({ headers }: IncomingMessage): OutgoingHttpHeaders {
  const ofBody = Object.keys(headers).filter((name) => /^(content-|accept|x-conversation-id$)/.test(name));
  return without(headers, hopByHop(headers, 'host', 'expect', ...ofBody));
}

/** The path and query. A host in the target is dropped, and dot segments cannot leave a base path. */
export function targetOf({ url = '/' }: IncomingMessage): string {
  const target = url.replace(/^[a-z][a-z\d+.-]*:\/\/[^/?]*/i, '').replace(/^(?!\/)/, '/');
  if (!/[/\\](\.|%2e)/i.test(target)) return target;
  const resolved = new URL(`http://proxy${target}`);
  return resolved.pathname + resolved.search;
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json; charset=utf-8' }).end(JSON.stringify(body));
}

/** In the shape that llama-server and OpenAI give errors, so that agents show the message. */
export function sendError(response: ServerResponse, code: number, type: string, message: string): void {
  sendJson(response, code, { error: { code, message, type } });
}

export class AgentReceiver implements Receiver {
  /** Absent while the reply is open. */
  ending?: Ending;

  constructor(
    private readonly response: ServerResponse,
    /** The agent reads more slowly than the server writes. */
    private readonly onFull: () => void,
  ) {}

  get hasBegun(): boolean {
    return this.response.headersSent;
  }

  head(reply: ReplyHead, length?: number | null): void {
    const dropped = hopByHop(reply.headers, ...(length === undefined ? [] : ['content-length']));
    const headers = reply.rawHeaders.filter(
      (_, index, raw) => !dropped.has(raw[index - (index % 2)]?.toLowerCase() ?? ''),
    );
    if (typeof length === 'number') headers.push('Content-Length', String(length));
    this.response.sendDate = false;
    try {
      this.response.writeHead(reply.statusCode ?? 502, reply.statusMessage, headers).flushHeaders();
    } catch {
      // A status line too broken to repeat would have broken the agent's own connection.
      this.response.destroy();
    }
  }

  data(bytes: Buffer): void {
    if (!this.response.destroyed && !this.response.write(bytes)) this.onFull();
  }

  end(ending: Ending): void {
    const { reason, message = '' } = (this.ending = ending);
    if (reason === 'complete') this.response.end();
    else if (reason === 'unreachable') sendError(this.response, 502, 'upstream_unreachable', message);
    // What was written goes out, and then the connection is cut, as it would have been directly.
    else this.response.socket?.destroySoon();
  }
}
