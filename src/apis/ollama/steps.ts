/**
 * Puts Ollama's tokens in their places. It sends each token of a call before the call itself, and numbers none.
 * It never sends the end token, and its generic thinking parser drops those that it holds, the markers among them.
 */
import type { NoteRecord } from '../../trace/records';
import type { ClientCall } from '../message';
import type { Reply, WireToken } from '../reply';
import { SplitCharacters, textOf } from './split-characters';

/** What one frame holds. */
export interface OllamaStep {
  reasoning: string;
  content: string;
  calls: ClientCall[];
  tokens: WireToken[];
  finishReason: string | null;
}

interface TimedToken {
  token: WireToken;
  time: number | null;
}

const NOT_AVAILABLE: NoteRecord = {
  type: 'note',
  code: 'grammar-not-available',
  message: 'Token IDs and the grammar state are not available, as Ollama shows neither.',
};
const DROPPED = 'Ollama’s thinking parser dropped one token or more here';

/** How the markers begin that end reasoning, such as `</think>`, `[/THINK]`, `<|end|>` and `<channel|>`. */
const REASONING_END = /^\s*(?:[<[◁]\/|<[|｜]?(?:end|channel))/i;
/** A parser holds back no more than this before it knows whether a marker has come. */
const LONGEST_MARKER = 16;

/** Without whitespace, and with one `?` for each byte that is not ASCII, which is all that a broken token shows. */
function outline(text: string): string {
  const bytesOf = (character: string): number =>
    character === '\uFFFD' ? 1 : new TextEncoder().encode(character).length;
  return text.replace(/[ \t\r\n]/g, '').replace(/\P{ASCII}/gu, (character) => '?'.repeat(bytesOf(character)));
}

/** How many of an unstreamed reply's tokens it takes to spell its reasoning. */
function reasoningLength({ reasoning, tokens }: OllamaStep): number {
  const whole = outline(reasoning);
  let [spelled, length] = [0, 0];
  for (const [index, token] of tokens.entries()) {
    if (spelled === whole.length) break;
    const part = outline(textOf(token));
    const skipped = whole.slice(spelled, spelled + LONGEST_MARKER + part.length).indexOf(part);
    if (part !== '' && skipped !== -1) [spelled, length] = [spelled + skipped + part.length, index + 1];
  }
  return length;
}

export class StepReader {
  private count = 0;
  private inReasoning = false;
  /** The text of the tokens that have come since the last prose. */
  private undelivered = '';
  /** Tokens after reasoning, until it shows whether the marker that ends it is among them. */
  private held: TimedToken[] = [];
  private readonly split: SplitCharacters;

  constructor(private readonly reply: Reply) {
    this.split = new SplitCharacters(reply.sink);
  }

  read(step: OllamaStep, time: number | null): void {
    const { reply } = this;
    if (step.finishReason === null) reply.streamed = true;
    if (!reply.streamed && step.reasoning !== '' && step.tokens.length > 0) {
      // Read as the stream that Ollama gathered it from, since only a stream's gaps get their text.
      const length = reasoningLength(step);
      const tokens = step.tokens.slice(0, length);
      this.read({ reasoning: step.reasoning, content: '', calls: [], tokens, finishReason: null }, time);
      return this.read({ ...step, reasoning: '', tokens: step.tokens.slice(length) }, time);
    }
    this.readTokens(step, time);
    for (const call of step.calls) reply.addToCall(reply.message.calls.length, call);
    this.split.mend(step.reasoning + step.content + step.calls.map((call) => call.arguments).join(''));
    if (step.finishReason === null) return;
    const ordinary = reply.message.calls.length > 0 ? 'tool_calls' : 'stop';
    reply.message.finishReason = step.finishReason === 'length' ? 'length' : ordinary;
    reply.statedFinish = true;
  }

  private readTokens(
    { reasoning, content, calls, tokens, finishReason }: OllamaStep,
    time: number | null,
  ): void {
    for (const token of tokens) this.held.push({ token, time });
    this.undelivered += tokens.map(textOf).join('');
    const mayEndReasoning = this.inReasoning && reasoning === '';
    const delivers = content !== '' || calls.length > 0;
    const isDecided = delivers || finishReason !== null || this.undelivered.trim().length >= LONGEST_MARKER;
    if (mayEndReasoning && !isDecided) return;

    const lostMarker =
      mayEndReasoning &&
      this.held.length > 0 &&
      (delivers || this.undelivered.trim() !== '') &&
      !REASONING_END.test(this.undelivered);
    const lostProse = [reasoning, content].map((prose) => this.deliver(prose)).includes(false);
    this.inReasoning = reasoning !== '' && !delivers;
    this.reply.addText('reasoning', reasoning);
    if (lostMarker) {
      // A gap's text is inferred from the deltas before the next token. An empty one just ends the reasoning.
      this.reply.addDelta({ type: 'delta', kind: 'content', text: '' });
      this.emit(this.held.splice(0, 1), true);
    }
    this.reply.addText('content', content);
    this.emit(this.held.splice(0), lostProse && !lostMarker);
  }

  /** False where the start of the prose came with no token. */
  private deliver(prose: string): boolean {
    if (prose === '') return true;
    const { undelivered } = this;
    const at = undelivered.indexOf(prose);
    this.undelivered = at === -1 ? '' : undelivered.slice(at + prose.length);
    return at !== -1 || undelivered === '' || !prose.endsWith(undelivered);
  }

  private emit(tokens: TimedToken[], afterGap: boolean): void {
    const { sink } = this.reply;
    if (tokens.length === 0) return;
    if (this.count === 0) sink.record(NOT_AVAILABLE);
    if (afterGap) sink.record({ type: 'gap', index: this.count++, reason: DROPPED });
    for (const { token, time } of tokens) {
      const readable = this.split.take(token, this.count);
      sink.token(readable, ++this.count, time);
    }
  }
}
