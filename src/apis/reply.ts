import type { DeltaRecord } from '../trace/export-records';
import type { Piece } from '../trace/piece';
import type { CandidateRecord, ServerFlavor, TraceRecord } from '../trace/records';
import type { JsonObject } from '../base/json';
import { checkCount, MAX_CALLS_PER_TURN } from '../base/limits';
import type { ClientMessage, Delta } from './message';

export interface WireToken {
  id: number | null;
  /** The token's own piece, where a frame gives that in place of an ID. */
  piece?: Piece;
  /** The text released at this step, which is not always the token's piece. */
  released: Piece | null;
  logprob: number | null;
  candidates: readonly CandidateRecord[];
}

export interface ReplySink {
  /** `count` is the number of tokens generated up to and including this one, where the server says. */
  token(token: WireToken, count: number | null, time: number | null): void;
  /** The number of tokens in the whole reply. */
  total(count: number): void;
  /** Facts that frames carry beside the reply, such as the grammar. */
  record(record: TraceRecord): void;
  request(): JsonObject | undefined;
}

function checkCalls(count: number): void {
  checkCount('The turn', count, MAX_CALLS_PER_TURN, 'calls');
}

/** What the frames of any API add up to. Each API's reader writes into one of these. */
export class Reply {
  readonly message: ClientMessage = { reasoning: '', content: '', calls: [], finishReason: null };
  readonly deltas: Delta[] = [];
  readonly errors: string[] = [];
  /** Deltas that clients assemble wrongly: each kind's sentence, and the first call that has it. */
  readonly breaches = new Map<string, number | null>();
  /** The finish reason is the server's word, and was not made up for a saved message that has none. */
  statedFinish = false;
  /** Any frame was understood. */
  started = false;
  streamed = false;
  /** The content is the model's own text, which no server has parsed. */
  raw = false;
  /** The probabilities are those after the sampler, not the model's own. */
  postSampling = false;
  /** The server took some tokens from a draft, by speculative decoding. */
  drafted = false;
  /** The agent reads its calls from the answer. A report says so, since its request no longer shows it. */
  callsAsText = false;
  tokensPerSecond: number | null = null;
  model: string | null = null;
  /** The server that the frames give away. */
  make: ServerFlavor | undefined;
  /** The first that a frame gave to the whole response. */
  id: string | null = null;
  private readonly callOfKey = new Map<string | number, number>();

  constructor(readonly sink: ReplySink) {}

  breach(message: string, call: number | null = null): void {
    if (!this.breaches.has(message)) this.breaches.set(message, call);
  }

  /** The index of the call that an API's key stands for. */
  callOf(key: string | number): number | undefined {
    return this.callOfKey.get(key);
  }

  /** For a message that an export has stored delta by delta. */
  addDelta({ kind, text, call = 0, id }: DeltaRecord): void {
    checkCalls(this.message.calls.length + Number(kind === 'call'));
    if (kind === 'call') this.addToCall(call, { id, name: text });
    // Redaction can empty a delta, and each must stay for its token.
    else if (text === '')
      this.deltas.push({ kind, text, call: kind === 'arguments' ? (this.callOf(call) ?? -1) : -1 });
    else if (kind === 'arguments') this.addToCall(call, { arguments: text });
    else this.addText(kind, text);
  }

  addText(kind: 'reasoning' | 'content', text: string | undefined): void {
    if (!text) return;
    this.message[kind] += text;
    this.deltas.push({ kind, text, call: -1 });
  }

  /** `key` is whatever the API uses to say which call a delta belongs to. */
  addToCall(key: string | number, part: { id?: string; name?: string; arguments?: string }): void {
    const known = this.callOfKey.get(key);
    const index = known ?? this.message.calls.length;
    // Only reading a transcript sets `started`. A translation passes on any number of calls.
    if (this.started) checkCalls(index + 1);
    const call = (this.message.calls[index] ??= { id: '', name: '', arguments: '' });
    call.id ||= part.id ?? '';
    if (part.name && part.name !== call.name) call.name += part.name;
    if (known === undefined) {
      this.callOfKey.set(key, index);
      this.deltas.push({ kind: 'call', text: call.name, call: index });
    }
    if (part.arguments) {
      call.arguments += part.arguments;
      this.deltas.push({ kind: 'arguments', text: part.arguments, call: index });
    }
  }
}
