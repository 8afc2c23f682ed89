/** One request of Tokenscope's own, recorded as the proxy records an agent's. */
import { CHAT } from '../apis/chat';
import { TEXT_COMPLETION } from '../apis/text-completion';
import { detectServer } from '../backends/registry';
import { patience, refusalError, type Upstream } from '../backends/client';
import { errorMessage, Failure, failureWhile } from '../base/failure';
import { asArray, isObject } from '../base/json';
import type { Api } from '../apis/api';
import { apiAt, apiFor } from '../apis/registry';
import { Exchange, type Ending, type Receiver, unlessRefused } from './transport/exchange';
import { CUT, editJson, setMembers } from '../base/json-edit';
import { DEFAULT_CANDIDATES, Recorder } from './recording/recorder';
import type { Destination } from '../storage/captures/trace-file';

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

/** Stands in for the agent, and keeps only what is needed to explain a failure. */
class Outcome implements Receiver {
  private status?: number;
  private refusal = '';
  private ending?: Ending;

  head(reply: { statusCode?: number }): void {
    this.status = reply.statusCode;
  }

  data(bytes: Buffer): void {
    if (this.status !== 200) this.refusal += bytes.toString();
  }

  end(ending: Ending): void {
    this.ending = ending;
  }

  error(upstream: Upstream): Failure | undefined {
    if (this.status === 200 || this.ending?.reason === 'stopped') return undefined;
    if (this.status !== undefined) return refusalError(upstream, this.status, this.refusal);
    return new Failure('server-down', this.ending?.message ?? 'The server gave no reply.');
  }
}

/** Gives the trace's file. If the server refuses or is down it throws a `Failure`, and the trace stays. */
export async function sendRequest(options: SendOptions): Promise<string> {
  const { upstream, out, signal, candidates = DEFAULT_CANDIDATES } = options;
  const { text, api: apparent } = asStreamed(options);
  const api = await servedAs(apparent, options);
  const [path] = api.paths;
  const written: { file?: string; problem?: string } = {};
  const recorder = new Recorder({
    source: 'send',
    out,
    candidates,
    onEvent: (event) => {
      if (event.type === 'problem') written.problem = event.message;
      if (event.type !== 'turn-started') return;
      written.file = event.file;
      options.onStart?.(event.file);
    },
  });
  const outcome = new Outcome();
  const turn = await recorder.begin({ upstream, api, path, body: Buffer.from(text) }, outcome);
  if (written.file === undefined)
    throw new Failure('disk', written.problem ?? 'The turn could not be recorded.');

  let exchange: Exchange | undefined;
  const stop = (): void => {
    exchange?.end({ reason: 'stopped' });
    recorder.stop();
  };
  const send = (body: Buffer, receiver: Receiver): void => {
    const headers = { 'content-type': 'application/json' };
    exchange = new Exchange(upstream, { method: 'POST', target: path, headers }, receiver);
    exchange.request.end(body);
  };
  try {
    signal?.throwIfAborted();
    const { body, receiver, withoutAdditions } = turn;
    send(
      body,
      withoutAdditions ? unlessRefused(receiver, () => send(withoutAdditions(), receiver)) : receiver,
    );
  } catch (error) {
    const reason = signal?.aborted ? 'stopped' : 'unreachable';
    turn.receiver.end({ reason, message: errorMessage(error) });
  }
  signal?.addEventListener('abort', stop);
  await turn.closed;
  signal?.removeEventListener('abort', stop);

  const error = outcome.error(upstream);
  if (error !== undefined) throw error;
  if (written.problem !== undefined) throw new Failure('disk', written.problem);
  return written.file;
}
