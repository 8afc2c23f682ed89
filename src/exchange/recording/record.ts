/** The last step of an exchange: it adds what shows the tokens, asks the server, and writes the turn down. */
import { asksForSeveral, hasMedia } from '../../apis/request';
import { UNCHANGED } from '../../backends/backend';
import { UNOBSERVED } from '../../backends/generic';
import { setMembers } from '../../base/json-edit';
import { header, type NoteRecord, type TraceRecord } from '../../trace/records';
import type { Answer, Outgoing, Receiver } from '../hook';
import type { KnownServer, NotedServer } from '../known-server';
import type { ExchangeRequest } from '../request';
import { onEnd, unlessRefused } from '../receivers';
import { withoutApiKey } from './api-key';
import { ProgressFilter } from './progress';
import { ReplyGate } from './reply-gate';
import { TurnRecording, type TurnSetup } from './turn';

/** What this step needs of its exchange. */
export interface Sender {
  known: KnownServer;
  turn: ExchangeRequest;
  /** As the client sent it. */
  original: Outgoing;
  /** ISO 8601. */
  started: string;
  /** Milliseconds since then. */
  now(): number;
  server(outgoing: Outgoing): Promise<NotedServer>;
  /** One request to the server. `receiver` ends, whatever happens. */
  ask(outgoing: Outgoing, body: Buffer, receiver: Receiver): void;
}

const ADDITIONS_REFUSED: NoteRecord = {
  type: 'note',
  code: 'no-probabilities',
  message:
    "The server refused the request with what Tokenscope added, so the agent's own was sent in its place.",
};

function sendUnrecorded(outgoing: Outgoing, exchange: Sender): Promise<Answer> {
  return new Promise((resolve) => {
    const receiver = onEnd(outgoing.receiver, (ending, status) =>
      resolve({ end: { type: 'end', ...ending }, status, recoverable: false, facts: Promise.resolve() }),
    );
    exchange.ask(outgoing, outgoing.body, receiver);
  });
}

function originalRecords({ body, applied, responseId }: Outgoing, { original }: Sender): TraceRecord[] {
  if (body === original.body) return [];
  const text = withoutApiKey(original.text, original.request);
  return [{ type: 'original', path: original.path, body: text, hooks: [...applied], responseId }];
}

export async function sendRecorded(outgoing: Outgoing, exchange: Sender): Promise<Answer> {
  const { api, path, body, request, sink } = outgoing;
  if (sink === undefined) return sendUnrecorded(outgoing, exchange);
  const { upstream, source, candidates, traceparent, resumable } = exchange.turn;
  const { backend, facts, notes } = await exchange.server(outgoing);
  const observed =
    request && candidates > 0
      ? await exchange.known
          .observerOf(backend)
          .observe({ upstream, facts, api, request, candidates, own: source === 'send' })
      : UNOBSERVED;
  const { plan } = observed;
  // A stream that can be resumed is counted in the server's bytes.
  const progress = resumable ? undefined : plan.progress;
  // It is no part of `added`, since it has no bearing on the reply, and whoever repeats the turn must not send it.
  const members = progress ? { ...plan.added, return_progress: true } : plan.added;
  const sent = request ? Buffer.from(setMembers(body.toString('latin1'), request, members), 'latin1') : body;

  const requestRecord = { type: 'request', path, body: withoutApiKey(outgoing.text, request) } as const;
  sink.append(
    header(source, { started: exchange.started, traceparent }),
    { ...requestRecord, added: plan.added },
    facts.server,
    ...originalRecords(outgoing, exchange),
    ...outgoing.notes,
    ...notes,
    ...plan.notes,
  );
  observed.begin(sent, (records) => sink.append(...records));

  return new Promise((resolve) => {
    let isWhole = true;
    const setup: TurnSetup = {
      sink,
      api,
      observed,
      plan,
      places: resumable?.(api, plan),
      now: () => exchange.now(),
      onEnd: (answer, answered) => {
        const canAsk = request !== undefined && !hasMedia(request) && !asksForSeveral(request);
        resolve({ ...answer, recoverable: answered && observed.hasTokens && canAsk });
      },
      isWhole: () => isWhole,
    };
    const receiver = new ReplyGate(
      outgoing.receiver,
      (gated) => new TurnRecording(setup, gated),
      (why) => {
        isWhole = false;
        sink.notRecorded(why);
      },
    );
    const withoutAdditions = (): void => {
      setup.plan = UNCHANGED;
      observed.refused?.();
      sink.append(requestRecord, ADDITIONS_REFUSED);
      exchange.ask(outgoing, body, receiver);
    };
    const filtered = progress
      ? new ProgressFilter(receiver, progress, (read) =>
          sink.append({ type: 'progress', t: exchange.now(), ...read }),
        )
      : receiver;
    exchange.ask(outgoing, sent, plan.mayBeRefused ? unlessRefused(filtered, withoutAdditions) : filtered);
  });
}
