import { asObject, asString, type JsonObject } from '../../base/json';
import { MAX_TOKENS_PER_TURN } from '../../base/limits';
import type { Piece } from '../../trace/piece';
import type {
  FrameRecord,
  GrammarRecord,
  GrammarTrigger,
  TokenRecord,
  TraceRecord,
} from '../../trace/records';
import { parsedBody } from '../../apis/request';
import type { WireToken } from '../../apis/reply';
import { errorFrame } from './error-lines';
import { midTurnNote, splitCharacterNote } from './piece-text';
import { isSpoilt, mendPieces, spoilRemainders } from './split-characters';

export interface Chunk {
  frame: FrameRecord;
  line: number;
  entries: (WireToken & { position?: number })[];
  /** All the text that it adds to the message. */
  text: string;
  /** `__verbose`, or the last frame of `/completion`. */
  result: JsonObject | undefined;
  last: boolean;
}

export type LoggedToken = Pick<TokenRecord, 'id' | 'piece' | 't' | 'refused'>;

/**
 * Of tasks that fit equally, those that were not over before another of them got under way. The fork logs nothing for
 * some requests and replies, so their tasks would stay rivals for all that follows.
 */
export function latest(tasks: readonly LogTask[]): LogTask[] {
  const underWay = tasks.filter(({ at, prompt }) => (at.token ?? prompt) !== undefined);
  const lastLaunch = Math.max(...underWay.map(({ at }) => at.launch ?? -Infinity));
  return tasks.filter(({ at }) => (at.release ?? Infinity) > lastLaunch);
}

/** What a log says of one request. It becomes a turn once it has a token, a reply or an error. */
export class LogTask {
  slot: number | undefined;
  /** The log's clock when the task was first seen. */
  started: number | undefined;
  /** The lines at which these happened. */
  readonly at: Partial<
    Record<'launch' | 'token' | 'release' | 'removal' | 'firstChunk' | 'lastChunk', number>
  > = {};
  readonly tokens: (TokenRecord | undefined)[] = [];
  text = '';
  grammar: GrammarRecord | undefined;
  prompt: string | undefined;
  settings: JsonObject = {};
  error: string | undefined;
  /** The server died while it ran. */
  crashed = false;
  /** The sizes of its prompt and its context, under the names that an error's body gives them. */
  sizes: JsonObject | undefined;
  hasRequest = false;
  /** Its request asks for a stream, so no whole response is its reply. */
  streams = false;
  hasReply = false;
  replyEnded = false;
  cancelled = false;
  ended = false;
  /** What the log has, but could not be told from another task's. */
  readonly unclear = new Set<'grammar' | 'reply' | 'request'>();
  private write: ((record: TraceRecord) => void) | undefined;
  private readonly early: TraceRecord[] = [];
  /** Speculative decoding gives each token of a batch the last one's position. */
  private batch: { count: number; tokens: LoggedToken[] } | undefined;
  private readonly unplaced: WireToken[] = [];
  private placedTo = 0;
  private replyText = '';
  private spoiltAt: number | undefined;

  constructor(private readonly beginTurn: (task: LogTask) => (record: TraceRecord) => void) {}

  get isTurn(): boolean {
    return this.write !== undefined;
  }

  get hasRun(): boolean {
    return (this.at.launch ?? this.at.token) !== undefined;
  }

  add(record: TraceRecord): void {
    if (record.type === 'grammar') this.grammar = record;
    else if (record.type === 'prompt') this.prompt = record.text;
    else if (record.type === 'settings') this.settings = { ...this.settings, ...record.values };
    else if (record.type === 'request') {
      this.hasRequest = true;
      this.streams = parsedBody(record)?.stream === true;
    }
    if (!this.write && ['token', 'frame', 'text'].includes(record.type)) {
      this.write = this.beginTurn(this);
      for (const held of this.early.splice(0)) this.write(held);
    }
    if (this.write) this.write(record);
    else this.early.push(record);
  }

  /** `count` is the number of tokens so far. False if it cannot be this task's next token. */
  addToken(count: number, token: LoggedToken, line: number): boolean {
    if (count < 1 || count < this.tokens.length || count > MAX_TOKENS_PER_TURN) return false;
    if (count === this.tokens.length && token.id === this.tokens.at(-1)?.id) return false;
    if (this.batch?.count !== count) this.placeBatch();
    (this.batch ??= { count, tokens: [] }).tokens.push(token);
    this.at.token = line;
    if (typeof token.piece === 'string') this.text += token.piece;
    if (isSpoilt(token.piece)) this.spoiltAt ??= line;
    if (this.tokens.length + this.batch.tokens.length >= count) this.placeBatch();
    return true;
  }

  /** The fork does not log its triggers, but says what set one off. */
  addTrigger(trigger: GrammarTrigger): void {
    if (this.grammar?.triggers.length === 0) this.add({ ...this.grammar, triggers: [trigger] });
  }

  addChunk({ frame, entries, text, result, line, last }: Chunk): void {
    this.hasReply = true;
    this.replyEnded ||= last;
    this.at.firstChunk ??= line;
    this.at.lastChunk = line;
    this.prompt = asString(result?.prompt) ?? this.prompt;
    this.settings = { ...this.settings, ...asObject(result?.generation_settings) };
    this.replyText += text;
    this.add(frame);
    this.unplaced.push(...entries.filter(({ id }) => id !== null));
    this.placeEntries();
  }

  fail(message: string): void {
    if (this.error !== message) this.add(errorFrame(message, this.sizes));
    this.error = message;
  }

  release(line: number): void {
    this.at.release ??= line;
    this.placeBatch();
  }

  end(): void {
    this.placeBatch();
    this.mend();
    if (this.ended || !this.write) return;
    this.ended = true;
    this.noteLosses();
    const over = this.at.release !== undefined || this.error !== undefined || this.tokens.length === 0;
    if (this.crashed) this.add({ type: 'end', reason: 'server-lost' });
    else if (this.replyEnded || (over && !this.hasReply && !this.cancelled) || this.error !== undefined) {
      this.add({ type: 'end', reason: 'complete' });
    } else if (this.cancelled) this.add({ type: 'end', reason: 'client-left' });
    else this.add({ type: 'end', reason: 'stopped', message: 'The log stops before the end of the turn.' });
  }

  private placeBatch(): void {
    const { batch } = this;
    this.batch = undefined;
    if (!batch) return;
    let index = Math.max(this.tokens.length, batch.count - batch.tokens.length);
    for (const token of batch.tokens) {
      this.put({ type: 'token', index: index++, origin: 'observed', listed: true, ...token });
    }
    this.placeEntries();
  }

  private put(token: TokenRecord): void {
    this.tokens[token.index] = token;
    this.add(token);
  }

  /** An entry goes to the next token with its ID. A chunk may be logged just before its token. */
  private placeEntries(): void {
    for (let entry = this.unplaced[0]; entry; entry = this.unplaced[0]) {
      const token = this.tokenOf(entry);
      if (!token && this.unplaced.length === 1) return;
      this.unplaced.shift();
      if (!token) continue;
      this.placedTo = token.index + 1;
      if (entry.logprob !== null)
        this.put({ ...token, logprob: entry.logprob, candidates: [...entry.candidates] });
    }
  }

  private tokenOf({ id, position }: WireToken & { position?: number }): TokenRecord | undefined {
    const stated = position !== undefined && position >= this.placedTo ? this.tokens[position] : undefined;
    if (stated?.id === id) return stated;
    if (position !== undefined && position >= this.tokens.length) return undefined;
    for (let index = this.placedTo; index < this.tokens.length; index++) {
      if (this.tokens[index]?.id === id) return this.tokens[index];
    }
    return undefined;
  }

  private mend(): void {
    if (this.spoiltAt === undefined) return;
    const pieces = (): (Piece | undefined)[] => Array.from(this.tokens, (token) => token?.piece);
    this.respell(mendPieces(pieces(), this.replyText));
    this.respell(spoilRemainders(pieces()));
  }

  private respell(pieces: Map<number, Piece>): void {
    for (const [index, piece] of pieces) {
      const token = this.tokens[index];
      if (token) this.put({ ...token, piece });
    }
  }

  private noteLosses(): void {
    const spoilt = this.tokens.some((token) => isSpoilt(token?.piece)) && !this.replyText.includes('\uFFFD');
    if (spoilt && this.spoiltAt !== undefined) this.add(splitCharacterNote(this.spoiltAt));
    const first = this.tokens.findIndex((token) => token !== undefined);
    if (first > 0) this.add(midTurnNote(`The log starts at token ${first + 1} of this turn`));
  }
}
