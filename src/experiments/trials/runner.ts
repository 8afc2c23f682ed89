/** A trial sends a request once and analyses the reply. It needs only a request, and never runs a tool. */
import type { IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { TurnAnalysis } from '../../analysis/analyse';
import { apiAt, apiFor } from '../../apis/registry';
import { type Observer, UNCHANGED } from '../../backends/backend';
import { downError, openRequest, patience, refusalError } from '../../backends/client';
import { Deadlines } from '../../backends/deadlines';
import { type DetectedServer, detectServer } from '../../backends/registry';
import { Failure } from '../../base/failure';
import { asObject, asString, type JsonObject, parseJson } from '../../base/json';
import { setMembers } from '../../base/json-edit';
import { streamFormat } from '../../proxy/recording/frames';
import { header, type TraceRecord } from '../../trace/records';
import type { AnalysedTurn } from '../../turn/types';
import type { TaskContext } from '../asked-turn';
import { type TrialRequest, withFields } from './request';

const CANDIDATES = 10;
const BUSY_POLL_MS = 250;

export interface TrialOptions {
  /** Request fields, under llama-server's names. */
  set?: JsonObject;
  seed?: number;
  /** Also ask for probabilities, the prompt and the grammar, which takes two or three more requests. */
  detailed?: boolean;
}

function framesOf(reply: IncomingMessage, text: string): TraceRecord[] {
  const frame = (data: string, event?: string): TraceRecord => {
    const json = parseJson(data);
    return json === undefined ? { type: 'frame', event, text: data } : { type: 'frame', event, json };
  };
  const format = streamFormat(reply.headers);
  if (format !== 'sse')
    return (format ? text.split('\n') : [text]).filter(Boolean).map((line) => frame(line));
  const frames: TraceRecord[] = [];
  createParser({ onEvent: ({ data, event }) => frames.push(frame(data, event)) }).feed(`${text}\n\n`);
  return frames;
}

export class TrialRunner {
  /** Trials so far. */
  count = 0;
  private known?: Promise<DetectedServer & { observer: Observer }>;

  constructor(readonly context: TaskContext) {}

  /** Asked once, about the first request's model. */
  server(model?: string): Promise<DetectedServer & { observer: Observer }> {
    return (this.known ??= detectServer(this.context.upstream, model, patience()).then((detected) => ({
      ...detected,
      observer: detected.backend.observer(new Deadlines()),
    })));
  }

  /** A refusal is a result, as a turn that failed. It throws where the server is down or wants a key, or on cancelling. */
  async run(request: TrialRequest, options: TrialOptions = {}): Promise<AnalysedTurn> {
    const { signal, agentIsBusy } = this.context;
    for (;;) {
      while (await agentIsBusy?.()) await sleep(BUSY_POLL_MS, undefined, { signal });
      signal.throwIfAborted();
      const givingWay = new AbortController();
      const watch =
        agentIsBusy &&
        setInterval(() => void agentIsBusy().then((busy) => busy && givingWay.abort()), BUSY_POLL_MS);
      try {
        const turn = await this.once(request, options, AbortSignal.any([signal, givingWay.signal]));
        this.count++;
        return turn;
      } catch (error) {
        signal.throwIfAborted();
        if (!givingWay.signal.aborted) throw error;
      } finally {
        clearInterval(watch);
      }
    }
  }

  private async once(
    given: TrialRequest,
    { set, seed, detailed }: TrialOptions,
    signal: AbortSignal,
  ): Promise<AnalysedTurn> {
    const { upstream } = this.context;
    const { facts, observer } = await this.server(asString(asObject(parseJson(given.body))?.model));
    const { path, body } = withFields(given, { ...set, ...(seed !== undefined && { seed }) }, facts.server);
    const request = asObject(parseJson(body));
    if (request === undefined) throw new Failure('bad-input', 'The request is not a JSON object.');
    const api = apiAt(path) ?? apiFor(request);
    const observed = detailed
      ? await observer.observe({ upstream, facts, api, request, candidates: CANDIDATES, own: true })
      : undefined;
    const { added } = observed?.plan ?? UNCHANGED;
    const sent = setMembers(body, request, added);
    const records: TraceRecord[] = [header('send'), { type: 'request', path, body, added }, facts.server];
    observed?.begin(Buffer.from(sent), (more) => records.push(...more));
    try {
      const { reply, text } = await this.post(path, sent, signal);
      const status = reply.statusCode ?? 0;
      const refusal = status === 200 ? undefined : refusalError(upstream, status, text);
      if (refusal && refusal.code !== 'server-refused') throw refusal;
      const frames = framesOf(reply, text);
      records.push({ type: 'response', status });
      for (const frame of frames) records.push(frame);
      if (status === 200) observed?.replyBegan();
    } finally {
      await observed?.finish(false);
    }
    const analysis = new TurnAnalysis({ dialect: this.context.analysis?.dialect });
    for (const record of [...records, { type: 'end', reason: 'complete' } as const]) analysis.push(record);
    return analysis.result();
  }

  private async post(
    target: string,
    body: string,
    signal: AbortSignal,
  ): Promise<{ reply: IncomingMessage; text: string }> {
    const { upstream } = this.context;
    try {
      const request = openRequest(upstream, {
        method: 'POST',
        target,
        headers: { 'content-type': 'application/json' },
        signal,
      });
      const reply = await new Promise<IncomingMessage>((resolve, reject) =>
        request.on('response', resolve).on('error', reject).end(body),
      );
      return { reply, text: (await buffer(reply)).toString() };
    } catch (error) {
      throw downError(upstream, error);
    }
  }
}
