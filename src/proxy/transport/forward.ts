/** Carries one of the agent's requests to the server, and the reply back. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { AgentReceiver, forwardedHeaders, identifyingHeaders } from './agent';
import type { Api } from '../../apis/api';
import { Exchange, type Ending, type Receiver, unlessRefused } from './exchange';
import { asString, type JsonObject } from '../../base/json';
import type { RecordedTurn, Recorder } from '../recording/recorder';
import { CONVERSATION_HEADER } from '../recording/resumable';
import { agentsRequest } from '../recording/outgoing';
import { withSetFields } from '../recording/set-fields';
import { readBody } from './request-body';
import { errorMessage } from '../../base/failure';

const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}/;

export class Forwarding {
  private exchange?: Exchange;
  /** Set if it ended before the server was asked. */
  private ending?: Ending;
  private readonly agent: AgentReceiver;

  constructor(
    private readonly upstream: string,
    private readonly target: string,
    private readonly request: IncomingMessage,
    response: ServerResponse,
  ) {
    this.agent = new AgentReceiver(response, () => this.exchange?.pause());
    response.on('drain', () => this.exchange?.resume());
    response.on('close', () => this.end({ reason: 'client-left' }));
  }

  end(ending: Ending): void {
    this.ending ??= ending;
    this.exchange?.end(ending);
    if (!this.request.complete && ending.reason === 'stopped') this.request.destroy();
  }

  /** `read` is what has been taken from the request already. */
  private pass(receiver: Receiver = this.agent, read?: Buffer, target = this.target): void {
    const { request } = this;
    const options = { method: request.method ?? 'GET', target, headers: forwardedHeaders(request) };
    this.exchange = new Exchange({ url: this.upstream }, options, receiver);
    if (read?.length) this.exchange.request.write(read);
    // If the server answers early, the rest of the upload still has to be read.
    request.pipe(this.exchange.request).on('close', () => request.resume());
  }

  /** Settles when the turn's file is closed. */
  async record(recorder: Recorder, api: Api, path: string, set: JsonObject): Promise<void> {
    const { bytes: body, problem } = (await readBody(this.request)) ?? {};
    if (body === undefined) return;
    if (problem !== undefined) return this.passUnrecorded(recorder, body, problem, set);
    const traceparent = TRACEPARENT.exec(String(this.request.headers.traceparent))?.[0];
    const upstream = { url: this.upstream, headers: identifyingHeaders(this.request) };
    const conversationId = asString(this.request.headers[CONVERSATION_HEADER]);
    const turn = await recorder
      .begin({ upstream, api, path, body, conversationId, set, traceparent }, this.agent)
      .catch(errorMessage);
    if (typeof turn === 'string')
      return this.passUnrecorded(recorder, body, `could not be read (${turn})`, set);
    if (this.ending !== undefined) turn.receiver.end(this.ending);
    else this.send(turn.path + this.target.slice(path.length), turn.body, turn);
    await turn.closed;
  }

  /** While recording is paused, the fields that keep the agent working are still set. */
  async passWithFields({ resumable }: Recorder, api: Api, path: string, set: JsonObject): Promise<void> {
    const id = asString(this.request.headers[CONVERSATION_HEADER]);
    if (id !== undefined) resumable.forget(id);
    const { bytes: body, problem } = (await readBody(this.request)) ?? {};
    if (body === undefined || this.ending !== undefined) return;
    if (problem !== undefined) {
      this.pass(this.agent, body);
      return;
    }
    const outgoing = withSetFields(agentsRequest({ api, path, body }, this.agent), set);
    this.send(this.target, outgoing.body, { receiver: this.agent });
  }

  /** For a request that is not recorded. It may resume a stream that was. */
  passOrResume({ resumable }: Recorder): void {
    const id = asString(this.request.headers[CONVERSATION_HEADER]);
    if (id !== undefined && this.request.method === 'POST') resumable.forget(id);
    const resumed = resumable.resume(this.request, this.target, this.agent);
    this.pass(resumed?.receiver, undefined, resumed?.target);
  }

  private send(
    target: string,
    body: Buffer,
    { receiver, withoutAdditions }: Pick<RecordedTurn, 'receiver' | 'withoutAdditions'>,
  ): void {
    const headers = forwardedHeaders(this.request);
    delete headers['transfer-encoding'];
    headers['content-length'] = body.length;
    // A compressed reply could be neither read as it comes nor edited.
    headers['accept-encoding'] = 'identity';
    const retry = withoutAdditions && (() => this.send(target, withoutAdditions(), { receiver }));
    const options = { method: 'POST', target, headers };
    this.exchange = new Exchange(
      { url: this.upstream },
      options,
      retry ? unlessRefused(receiver, retry) : receiver,
    );
    this.exchange.request.end(body);
  }

  private passUnrecorded(recorder: Recorder, read: Buffer, problem: string, set: JsonObject): Promise<void> {
    const turn = recorder.beginUnrecorded(`The request ${problem}`, this.agent, set);
    if (this.ending === undefined) this.pass(turn.receiver, read);
    else turn.receiver.end(this.ending);
    return turn.closed;
  }
}
