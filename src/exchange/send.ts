/** A request of Tokenscope's own, through the same exchange as an agent's. */
import type { Api } from '../apis/api';
import { CHAT } from '../apis/chat';
import { apiAt, apiFor } from '../apis/registry';
import { TEXT_COMPLETION } from '../apis/text-completion';
import { patience, refusalError, type Upstream } from '../backends/client';
import { detectServer } from '../backends/registry';
import { Failure, failureWhile } from '../base/failure';
import { asArray, isObject } from '../base/json';
import { CUT, editJson, setMembers } from '../base/json-edit';
import type { Destination } from '../storage/captures/trace-file';
import { Exchange } from './exchange';
import { FileSink } from './file-sink';
import type { Hook, Receiver, Sink } from './hook';
import { KnownServer } from './known-server';
import { DEFAULT_CANDIDATES, type ExchangeRequest } from './request';

export interface OwnRequest extends Pick<ExchangeRequest, 'upstream' | 'api' | 'body' | 'candidates'> {
  /** Ends the turn as `stopped`, keeping what has come. */
  signal?: AbortSignal;
}

/** Gives the failure, if the server refused or gave no reply. The sink holds the turn in either case. */
export async function sendOwn(
  known: KnownServer,
  { signal, ...request }: OwnRequest,
  hooks: readonly Hook[],
  sink: Sink,
): Promise<Failure | undefined> {
  let status: number | undefined;
  const refusal: Buffer[] = [];
  const receiver: Receiver = {
    head: (reply) => (status = reply.statusCode),
    data: (bytes) => status === 200 || refusal.push(bytes),
    end: () => undefined,
  };
  const [path] = request.api.paths;
  const exchange = new Exchange(known, { ...request, path, receiver, source: 'send' }, hooks, sink);
  const stop = (): void => exchange.end({ reason: 'stopped' });
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  const { end } = await exchange.done.finally(() => signal?.removeEventListener('abort', stop));
  if (status === 200 || end.reason === 'stopped') return undefined;
  if (status !== undefined) return refusalError(request.upstream, status, Buffer.concat(refusal).toString());
  return new Failure('server-down', end.message ?? 'The server gave no reply.');
}

export interface SendOptions {
  upstream: Upstream;
  /** A request of any API that is recorded. Its members tell which. */
  body: string;
  /** The route, where it is known: a plain request of Anthropic's API looks like a chat request. */
  path?: string;
  out: Destination;
  candidates?: number;
  /** Ends the turn as `stopped`, keeping what has come. */
  signal?: AbortSignal;
  onStart?(file: string): void;
}

function asStreamed({ body, path = '' }: SendOptions): { text: string; api: Api } {
  const text = body.replace(/^\uFEFF/, '');
  let request: unknown;
  try {
    request = JSON.parse(text);
  } catch (error) {
    throw failureWhile('The request is not valid JSON:', error, 'bad-input');
  }
  if (!isObject(request))
    throw new Failure('bad-input', 'The request must be a JSON object with "messages", "prompt" or "input".');
  const streamed = setMembers(text, request, { stream: true });
  // Every build refuses `logprobs` on a stream with tools. `n_probs` gives the same.
  const refused = asArray(request.tools).length > 0;
  return {
    text: refused ? editJson(streamed, { logprobs: CUT, top_logprobs: CUT }) : streamed,
    api: apiAt(path) ?? apiFor(request),
  };
}

/** A few fields make a request look like Ollama's, and any other server takes it on its OpenAI routes. */
async function servedAs(api: Api, { upstream, path }: SendOptions): Promise<Api> {
  if (path !== undefined || !api.id.startsWith('ollama')) return api;
  const detected = await detectServer(upstream, undefined, patience()).catch(() => undefined);
  if (detected === undefined || detected.backend.flavors.includes('ollama')) return api;
  return api.id === 'ollama-generate' ? TEXT_COMPLETION : CHAT;
}

/** Gives the trace's file. If the server refuses or is down it throws a `Failure`, and the trace stays. */
export async function sendRequest(options: SendOptions): Promise<string> {
  const { upstream, out, signal, candidates = DEFAULT_CANDIDATES } = options;
  const { text: body, api: apparent } = asStreamed(options);
  const api = await servedAs(apparent, options);
  const known = new KnownServer();
  const unwritable = new AbortController();
  const sink = new FileSink(out, (event) => {
    if (event.type === 'problem') unwritable.abort(new Failure('disk', event.message));
    if (event.type === 'turn-started') options.onStart?.(event.file);
  });
  const stopped = AbortSignal.any([unwritable.signal, ...(signal ? [signal] : [])]);
  stopped.addEventListener('abort', () => known.stop());
  const failure = await sendOwn(known, { upstream, api, body, candidates, signal: stopped }, [], sink);
  if (failure !== undefined) throw failure;
  unwritable.signal.throwIfAborted();
  if (sink.path === undefined) throw new Failure('disk', 'The turn could not be recorded.');
  return sink.path;
}
