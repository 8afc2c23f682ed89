/** The first place where the client's message means something else than the model's text. */
import { readClientCall } from '../../dialects/locate';
import type { ArgumentValue, TextRange } from '../../dialects/types';
import { pathLabel, rawOffset } from '../../dialects/values';
import { callMismatches, type Mismatch } from './call-mismatches';
import type { TurnContext } from '../context';
import { callName, pairCalls } from '../calls';
import { sharedEnds } from '../../base/shared-ends';
import type { ClientMessage } from '../../apis/message';
import { proseDifferences } from './prose-differences';
import type { DeliveryDifference, MessagePlace } from '../types';

const CALL_OPENING = 200;

function* undeliveredCalls(
  { reading, turn }: TurnContext,
  message: ClientMessage,
): Generator<DeliveryDifference> {
  const pairs = pairCalls(reading.written, message);
  for (const [index, call] of reading.written.entries()) {
    if (pairs[index] || call.name === '') continue;
    const written = { start: call.start, end: call.nameRange.end };
    const opening = turn.text.slice(written.start, written.end).slice(-CALL_OPENING);
    const part = (['content', 'reasoning'] as const).find((name) => message[name].includes(opening));
    if (part === undefined) {
      yield { message: `${callName(call)} did not reach the client as a call`, written, received: null };
      continue;
    }
    const start = message[part].indexOf(opening);
    yield {
      message: `${callName(call)} reached the client as ${part === 'content' ? 'answer' : part} text`,
      written,
      received: { part, call: null, start, end: start + opening.length },
    };
  }
}

/** What is left of each value without the start and the end that they share, and at least a character. */
function narrowed(a: ArgumentValue, b: ArgumentValue): [TextRange, TextRange] {
  const { head, tail } = sharedEnds(a.text, b.text);
  const rangeIn = (value: ArgumentValue): TextRange => {
    if (a.text === b.text) return { start: value.start, end: value.end };
    const start = rawOffset(value, head);
    return { start, end: Math.max(start + 1, rawOffset(value, value.text.length - tail)) };
  };
  return [rangeIn(a), rangeIn(b)];
}

function placeMismatch(
  { reading }: TurnContext,
  message: ClientMessage,
  mismatch: Mismatch,
): DeliveryDifference {
  const { range = null, argument } = mismatch;
  const calls = reading.written;
  const at = range === null ? -1 : calls.findLastIndex(({ start }) => start <= range.start);
  const delivered = at === -1 ? message.calls[calls.length] : pairCalls(calls, message)[at];
  if (delivered === undefined) return { message: mismatch.statement, written: range, received: null };
  const call = message.calls.indexOf(delivered);
  const named = (value: ArgumentValue): boolean => pathLabel(value.path) === argument;
  const wrote = calls[at]?.values.find(named);
  const got = readClientCall(delivered).call.values.find(named);
  const whole: MessagePlace =
    delivered.name === calls[at]?.name
      ? { part: 'arguments', call, start: 0, end: delivered.arguments.length }
      : { part: 'name', call, start: 0, end: delivered.name.length };
  const [written, within] = wrote && got ? narrowed(wrote, got) : [range, got ?? whole];
  return {
    message: mismatch.statement,
    written,
    received: { ...whole, start: within.start, end: within.end },
  };
}

/** It does not read the findings, so that a rule which is switched off hides nothing here. */
export function firstDifference(
  context: TurnContext,
  message: ClientMessage,
  unseen: readonly TextRange[],
): DeliveryDifference | null {
  // A call that stands in the client's own text needs no token to show it.
  const isSeen = ({ written, received }: DeliveryDifference): boolean =>
    received !== null ||
    !unseen.some(({ start, end }) => written !== null && start <= written.start && end >= written.end);
  const [mismatch] = callMismatches(context);
  const found = [
    ...[...undeliveredCalls(context, message)].filter(isSeen),
    ...(mismatch ? [placeMismatch(context, message, mismatch)] : []),
    ...(context.turn.text === '' ? [] : proseDifferences(context, message, unseen)),
  ];
  const offset = ({ written }: DeliveryDifference): number => written?.start ?? context.turn.text.length;
  return found.sort((a, b) => offset(a) - offset(b))[0] ?? null;
}
