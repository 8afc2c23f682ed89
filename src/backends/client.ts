/** Requests to the server. They use node:http, as `fetch` gives up on a server that is silent for minutes. */
import http, { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { unescape } from 'node:querystring';
import { errorMessage, Failure } from '../base/failure';
import { asObject, asString, parseJson } from '../base/json';
import { excess, MAX_REPLY_BYTES, tooLarge } from './limits';

export interface Upstream {
  url: string;
  apiKey?: string;
  /** An agent's own credentials, for the questions that are asked on its behalf. */
  headers?: OutgoingHttpHeaders;
  /** What goes before a question's path, behind a gateway. It throws where the question must not be asked. */
  prefix?: (signal: AbortSignal) => Promise<string>;
  /** Called before each request. It throws where no more may be sent. */
  onRequest?: (target: string) => void;
}

/** The server answered with an HTTP error that has no code of its own. */
export class Refusal extends Failure {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super('server-refused', message);
  }
}

export function isServerFailure(error: unknown): error is Failure {
  return error instanceof Failure && error.code.startsWith('server-');
}

/** The server would fail any other request too. */
export function isUnavailable(error: unknown): boolean {
  return isServerFailure(error) && error.code !== 'server-refused';
}

/** How long to wait for an answer that no agent is held up by. */
export const PATIENCE_MS = 8000;

export function patience(): AbortSignal {
  return AbortSignal.timeout(PATIENCE_MS);
}

const ADDRESS_HINT = 'Give the address of the server, such as http://127.0.0.1:8080.';

/** The errors do not quote the input, which may hold a password. */
export function normaliseAddress(input: string): string {
  const trimmed = input.trim();
  if (trimmed === '') throw new Failure('bad-input', `The address is empty. ${ADDRESS_HINT}`);
  const hostOnward = trimmed.replace(/^:?(\d{1,5})$/, '127.0.0.1:$1');
  const spelled = /^[a-z][a-z\d+.-]*:\/\//i.test(hostOnward) ? hostOnward : `http://${hostOnward}`;
  if (!URL.canParse(spelled))
    throw new Failure('bad-input', `The address is not a valid URL. ${ADDRESS_HINT}`);
  const url = new URL(spelled);
  if (url.protocol !== 'http:' && url.protocol !== 'https:') {
    throw new Failure('bad-input', `The address must start with http:// or https://. ${ADDRESS_HINT}`);
  }
  const login = url.username || url.password ? `${url.username}:${url.password}@` : '';
  const base = url.pathname.replace(/\/+$/, '').replace(/(\/api\/chat|(\/v1)?(\/chat\/completions)?)$/, '');
  return `${url.protocol}//${login}${url.host}${base}${url.search}`;
}

/** The address without its login and query, which is all that may be shown or written. */
export function publicAddress(address: string): string {
  const url = new URL(address);
  return `${url.origin}${url.pathname.replace(/\/+$/, '')}`;
}

export interface RequestOptions {
  method: string;
  /** A path and query. It cannot choose the host. */
  target: string;
  headers?: OutgoingHttpHeaders;
  signal?: AbortSignal;
}

export function openRequest(upstream: Upstream, options: RequestOptions): ClientRequest {
  upstream.onRequest?.(options.target);
  const url = new URL(upstream.url);
  const query = url.search && `${options.target.includes('?') ? '&' : '?'}${url.search.slice(1)}`;
  const key = upstream.apiKey ? { authorization: `Bearer ${upstream.apiKey}` } : {};
  const request = (url.protocol === 'https:' ? https : http).request({
    hostname: url.hostname.replace(/^\[|\]$/g, ''),
    port: url.port,
    auth: url.username || url.password ? unescape(`${url.username}:${url.password}`) : undefined,
    method: options.method,
    path: `${url.pathname.replace(/\/+$/, '')}${options.target}${query}`,
    headers: { ...key, ...upstream.headers, ...options.headers },
    signal: options.signal,
    // The server may close a pooled connection just as it is reused, and nothing is ever retried.
    agent: false,
  });
  request.setNoDelay(true);
  return request;
}

/** For a question of Tokenscope's own, as opposed to a request that is passed on. */
export async function openQuestion(
  upstream: Upstream,
  options: RequestOptions & { signal: AbortSignal },
): Promise<ClientRequest> {
  const prefix = (await upstream.prefix?.(options.signal)) ?? '';
  return openRequest(upstream, { ...options, target: prefix + options.target });
}

export function downError(upstream: Upstream, cause: unknown): Failure {
  const code = asString(asObject(cause)?.code);
  const detail = code === 'ABORT_ERR' ? 'no answer in time' : (code ?? errorMessage(cause));
  const advice = /CERT|SIGNATURE/.test(detail)
    ? 'Its certificate is not trusted: name the issuer in NODE_EXTRA_CA_CERTS.'
    : upstream.url.startsWith('https:') && code !== 'ECONNREFUSED'
      ? 'Check the address: unless it was given a certificate, a local server speaks http://.'
      : 'Start it, or check the address and the port.';
  return new Failure(
    'server-down',
    `Cannot reach the server at ${publicAddress(upstream.url)} (${detail}). ${advice}`,
  );
}

export function refusalError(upstream: Upstream, status: number, body: string): Failure {
  const server = `The server at ${publicAddress(upstream.url)}`;
  const error = asObject(parseJson(body))?.error;
  const reason = (asString(asObject(error)?.message) ?? asString(error) ?? body)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .slice(0, 300);
  if (status === 401 || status === 403) {
    const problem = upstream.apiKey ? 'did not accept the API key' : 'asks for an API key';
    return new Failure(
      'server-unauthorized',
      `${server} ${problem}. Give the one that it was started with (for llama-server, --api-key).`,
    );
  }
  if (status === 503 && /loading/i.test(reason)) {
    return new Failure(
      'server-loading',
      `${server} is still loading its model. Try again when it has loaded.`,
    );
  }
  return new Refusal(`${server} refused the request (HTTP ${status}): ${reason}`, status);
}

/** For a trace: without the server's own words, as a gateway may quote the address or the key. */
export function describeFailure(error: unknown): string {
  const status = error instanceof Refusal ? error.status : undefined;
  return status === undefined ? errorMessage(error) : `The server answered HTTP ${status}.`;
}

/** A GET, or a POST if there is a body. Gives `undefined` for an answer that is not JSON. */
export async function askJson(
  upstream: Upstream,
  target: string,
  signal: AbortSignal,
  body?: Buffer | string,
): Promise<unknown> {
  const request = await openQuestion(upstream, {
    method: body === undefined ? 'GET' : 'POST',
    target,
    headers: body === undefined ? {} : { 'content-type': 'application/json' },
    signal,
  });
  let reply: IncomingMessage;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    reply = await new Promise((resolve, reject) => {
      request.on('response', resolve).on('error', reject).end(body);
    });
    for await (const chunk of reply as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > MAX_REPLY_BYTES) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw downError(upstream, error);
  }
  const bytes = Buffer.concat(chunks);
  const problem = size > MAX_REPLY_BYTES ? tooLarge(MAX_REPLY_BYTES) : excess(bytes);
  if (problem !== undefined) throw new Failure('server-refused', `The server's answer ${problem}.`);
  const answer = new TextDecoder().decode(bytes);
  if (reply.statusCode !== 200) throw refusalError(upstream, reply.statusCode ?? 0, answer);
  return parseJson(answer);
}

/** For a route that only some servers have. Gives `undefined` where it is missing. */
export function askIfThere(upstream: Upstream, target: string, signal: AbortSignal): Promise<unknown> {
  return askJson(upstream, target, signal).catch((error: unknown) => {
    if (error instanceof Refusal && error.status < 500) return undefined;
    throw error;
  });
}

/** A router wants the model named. Asking about a model must not load it, which could evict another. */
export function forModel(path: string, model: string | undefined): string {
  if (model === undefined) return path;
  return `${path}?model=${encodeURIComponent(model.toWellFormed())}&autoload=false`;
}
