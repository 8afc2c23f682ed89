/** Carries one of the agent's requests to the server, and the reply back. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Api } from '../../apis/api';
import type { Upstream } from '../../backends/client';
import { errorMessage } from '../../base/failure';
import { asString } from '../../base/json';
import { Exchange } from '../../exchange/exchange';
import type { ExchangeRequest } from '../../exchange/request';
import type { FileSink } from '../../exchange/file-sink';
import type { Ending, Hook, Receiver } from '../../exchange/hook';
import type { KnownServer } from '../../exchange/known-server';
import { onEnd } from '../../exchange/receivers';
import { ServerCall } from '../../exchange/server-call';
import { header, type NoteRecord } from '../../trace/records';
import { AgentReceiver, forwardedHeaders, identifyingHeaders } from './agent';
import { readBody } from './request-body';
import { CONVERSATION_HEADER, type ResumableStreams } from './resumable';

const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}/;

export interface Handling {
  known: KnownServer;
  candidates: number;
  hooks: readonly Hook[];
  /** None while recording is paused. */
  sink: FileSink | undefined;
  /** What the trace must say if the request cannot be read, and so passes the hooks by. */
  ifUnread: NoteRecord[];
}

export class Forwarding {
  /** With the agent's credentials. */
  readonly upstream: Upstream;
  private underWay?: Exchange | ServerCall;
  /** Set if it ended before the server was asked. */
  private ending?: Ending;
  private readonly agent: AgentReceiver;
  private readonly streamId: string | undefined;

  constructor(
    url: string,
    private readonly streams: ResumableStreams,
    private readonly target: string,
    private readonly request: IncomingMessage,
    response: ServerResponse,
  ) {
    this.upstream = { url, headers: identifyingHeaders(request) };
    this.streamId = asString(request.headers[CONVERSATION_HEADER]);
    if (this.streamId !== undefined && request.method === 'POST') streams.forget(this.streamId);
    this.agent = new AgentReceiver(response, () => this.underWay?.pause());
    response.on('drain', () => this.underWay?.resume());
    response.on('close', () => this.end({ reason: 'client-left' }));
  }

  /** How the reply ended, once the agent's connection has closed. */
  get outcome(): Ending {
    return this.agent.ending ?? { reason: 'client-left' };
  }

  end(ending: Ending): void {
    this.ending ??= ending;
    this.underWay?.end(ending);
    if (!this.request.complete && ending.reason === 'stopped') this.request.destroy();
  }

  /** For a request that is no turn. It may resume a stream that was one. */
  passOrResume(): void {
    const resumed = this.streams.resume(this.request, this.target, this.agent);
    this.pass(resumed?.receiver ?? this.agent, undefined, resumed?.target);
  }

  /** Settles when the turn's file is closed, with whether its withheld tokens can be asked for. */
  async exchange(api: Api, path: string, handling: Handling): Promise<boolean> {
    const { bytes: body, problem } = (await readBody(this.request)) ?? {};
    if (body === undefined) return false;
    if (problem !== undefined) return this.passUnread(body, problem, handling);
    const { request, streamId, streams } = this;
    const { 'transfer-encoding': _chunked, ...headers } = forwardedHeaders(request);
    const turn: ExchangeRequest = {
      ...{ upstream: this.upstream, api, path, body, headers, query: this.target.slice(path.length) },
      ...{ receiver: this.agent, source: 'proxy', candidates: handling.candidates },
      traceparent: TRACEPARENT.exec(String(request.headers.traceparent))?.[0],
      resumable: streamId === undefined ? undefined : (sent, plan) => streams.begin(streamId, sent, plan),
    };
    try {
      const exchange = (this.underWay = new Exchange(handling.known, turn, handling.hooks, handling.sink));
      if (this.ending !== undefined) exchange.end(this.ending);
      return (await exchange.done).recoverable;
    } catch (error) {
      if (this.agent.hasBegun) throw error;
      return this.passUnread(body, `could not be read (${errorMessage(error)})`, handling);
    }
  }

  /** `read` is what has been taken from the request already. */
  private pass(receiver: Receiver, read?: Buffer, target = this.target): void {
    const { request } = this;
    const options = { method: request.method ?? 'GET', target, headers: forwardedHeaders(request) };
    const call = (this.underWay = new ServerCall({ url: this.upstream.url }, options, receiver));
    if (read?.length) call.request.write(read);
    // If the server answers early, the rest of the upload still has to be read.
    request.pipe(call.request).on('close', () => request.resume());
  }

  /** Its trace holds only its place in the capture, the reason, and how it ended. */
  private async passUnread(read: Buffer, problem: string, { sink, ifUnread }: Handling): Promise<false> {
    if (sink?.isBegun === false) sink.append(header('proxy', { started: new Date().toISOString() }));
    sink?.notRecorded(`The request ${problem}`);
    sink?.append(...ifUnread);
    const ending = await new Promise<Ending>((resolve) => {
      const receiver = onEnd(this.agent, (ended, status) => {
        if (status !== undefined) sink?.append({ type: 'response', status });
        resolve(ended);
      });
      if (this.ending === undefined) this.pass(receiver, read);
      else receiver.end(this.ending);
    });
    await sink?.close({ type: 'end', ...ending });
    return false;
  }
}
