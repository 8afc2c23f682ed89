/** What the client got, set against what the model wrote. */
import type { TurnContext } from '../context';
import { isUnparsed, parsedMessage } from '../calls';
import { firstDifference } from './first-difference';
import { unseenRanges } from './unseen';
import { WITHHELD } from '../token-log';
import type { Delivery, SentDelta } from '../types';

/** A delta has a token only where nothing else can have caused it. */
function sentDeltas({ turn, evidence: { log, reply } }: TurnContext): SentDelta[] {
  if (!reply.streamed) return [];
  const deltas = reply.deltas.map((delta): SentDelta => ({ ...delta, token: null }));
  let done = 0;
  let unbroken = log.positionsExact;
  for (let index = 0; index < turn.tokens.count; index++) {
    const row = log.rowAt(index);
    const count = row === WITHHELD ? 0 : log.deltaCount(row);
    if (row === WITHHELD || (count === 0 && log.isRecovered(row))) {
      unbroken = false;
      continue;
    }
    const { start, end } = turn.tokens.at(index);
    const own = turn.text.slice(start, end);
    const fresh = deltas.slice(done, count);
    const caused = unbroken
      ? fresh
      : fresh.slice(-1).filter(({ text }) => own !== '' && (text.endsWith(own) || own.endsWith(text)));
    for (const delta of caused) delta.token = index;
    done = Math.max(done, count);
    unbroken = log.positionsExact;
  }
  return deltas;
}

function comparisonOf(context: TurnContext): Delivery['comparison'] {
  const { turn, evidence, reading } = context;
  if (turn.message === null) return 'no-message';
  if (isUnparsed(evidence, turn.calls)) return 'not-parsed';
  if (turn.textInferred || turn.text === '') return 'no-text';
  if (parsedMessage(context) === null) return 'unfinished';
  return reading.located ? 'no-dialect' : 'full';
}

export function describeDelivery(context: TurnContext): Delivery {
  const { message } = context.turn;
  const comparison = comparisonOf(context);
  const unseen = unseenRanges(context);
  const parsed = parsedMessage(context);
  return {
    message,
    comparison,
    unseen,
    deltas: sentDeltas(context),
    difference: parsed && firstDifference(context, parsed, unseen),
  };
}
