/** Questions about a turn's whole calls. */
import type { AnalysedTurn } from './types';
import { receivedCall } from '../dialects/locate';
import type { ArgumentPath, Call, TextRange } from '../dialects/types';
import { quote } from '../base/quote';
import type { ClientCall, ClientMessage } from '../apis/message';
import type { TurnContext } from './context';
import type { Evidence } from './evidence';

const FENCE_REACH = 50_000;

export function callName({ name }: Pick<Call, 'name'>): string {
  return name === '' ? 'A call' : `The call to ${quote(name)}`;
}

/** Its text ran out, with nothing wrong before that. */
export function isCutOff(call: Call): boolean {
  return !call.closed && call.problems.every(({ kind }) => kind === 'duplicate-key');
}

/** The client got the calls as the model's text, as it had asked. */
export function isUnparsed({ reply }: Evidence, calls: readonly Call[]): boolean {
  return reply.raw || calls[0]?.readByAgent === true;
}

/** The message, where a server parsed the whole turn. */
export function parsedMessage({ turn, evidence }: TurnContext): ClientMessage | null {
  const { message, end } = turn;
  return end !== null && message?.finishReason && !isUnparsed(evidence, turn.calls) ? message : null;
}

/** For each written call, the one that the client received for it. */
export function pairCalls(written: readonly Call[], { calls }: ClientMessage): (ClientCall | undefined)[] {
  if (written.length === calls.length) return calls;
  let spare = written.length - calls.length;
  let next = 0;
  return written.map((call) => {
    const dropped = spare > 0 && (call.inReasoning || call.name !== calls[next]?.name);
    if (dropped) spare--;
    return dropped ? undefined : calls[next++];
  });
}

/** The whole calls that a tool would be run with, as the client received them where that is known. */
export function* finishedCalls(
  context: TurnContext,
): Generator<{ index: number; call: Call; received: Call }> {
  const { calls } = context.turn;
  const message = parsedMessage(context);
  const pairs = message ? pairCalls(calls, message) : [];
  for (const [index, call] of calls.entries()) {
    const delivered = pairs[index];
    const received = delivered ? receivedCall(delivered) : call;
    // Until a turn ends, its bare values have no type yet.
    const settled = context.turn.end !== null || call.values.every(({ type }) => type !== 'untyped');
    if (received.closed && settled && (delivered || !call.inReasoning)) yield { index, call, received };
  }
}

/** The text of the values at or under a path, or else the call's name. */
export function rangeOf(call: Call, path: ArgumentPath): TextRange {
  const under =
    path.length === 0
      ? []
      : call.values.filter((value) => path.every((step, at) => String(value.path[at]) === String(step)));
  return { start: under[0]?.start ?? call.nameRange.start, end: under.at(-1)?.end ?? call.nameRange.end };
}

/** The last character that the model wrote, for a fault that consists in nothing more coming. */
export function lastCharacter({ text }: AnalysedTurn): TextRange | null {
  return text === '' ? null : { start: text.length - 1, end: text.length };
}

/** Inside a Markdown code block, where an answer shows examples. */
export function isInFence(text: string, offset: number): boolean {
  const before = text.slice(Math.max(0, offset - FENCE_REACH), offset);
  return (before.match(/^ {0,3}```/gm)?.length ?? 0) % 2 === 1;
}
