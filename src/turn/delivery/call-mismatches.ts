/** Where the calls that the client got mean something else than those that the model wrote. */
import { receivedCall } from '../../dialects/locate';
import type { ArgumentValue, Call, TextRange } from '../../dialects/types';
import { pathLabel } from '../../dialects/values';
import { parseJson } from '../../base/json';
import { plural, quote } from '../../base/quote';
import type { TurnContext } from '../context';
import type { Severity } from '../types';
import { callName, pairCalls, parsedMessage } from '../calls';

export interface Mismatch {
  kind: 'name' | 'broken-json' | 'value' | 'added-argument' | 'added-call';
  severity: Severity;
  statement: string;
  range?: TextRange;
  argument?: string;
  call?: number | null;
}

function valueAt(root: unknown, path: ArgumentValue['path']): unknown {
  return path.reduce<unknown>(
    (node, step) =>
      typeof node === 'object' && node !== null && Object.hasOwn(node, step)
        ? Reflect.get(node, step)
        : undefined,
    root,
  );
}

/** Bare text may be given any type that it spells. */
function means(value: ArgumentValue, written: unknown, received: unknown): boolean {
  if (written === received || (value.type === 'untyped' && value.text === received)) return true;
  if (value.type === 'string' || typeof received === 'string') return false;
  const spelled = parseJson(value.text) ?? parseJson(value.text.toLowerCase().replace('none', 'null'));
  return received !== undefined && JSON.stringify(spelled) === JSON.stringify(received);
}

function* differences(
  written: Call,
  received: Call,
  seen: (range: TextRange) => boolean,
): Generator<Mismatch> {
  if (written.name !== received.name && seen(written.nameRange)) {
    const statement = `The model called ${quote(written.name)}, and the client got ${quote(received.name)}`;
    yield { severity: 'error', kind: 'name', statement, range: written.nameRange };
  }
  if (!received.closed) {
    if (seen(written))
      yield {
        severity: 'error',
        kind: 'broken-json',
        statement: `${callName(written)} is whole, and the client got broken JSON`,
        range: written.nameRange,
      };
    return;
  }
  for (const value of written.values) {
    const got = valueAt(received.arguments, value.path);
    if (value.path.length === 0 || !seen(value) || means(value, valueAt(written.arguments, value.path), got))
      continue;
    // A server may hand over a whole list or object as its JSON text, which `double-encoded` reports.
    if (value.path.some((_, at) => typeof valueAt(received.arguments, value.path.slice(0, at)) === 'string'))
      continue;
    const argument = pathLabel(value.path);
    const shown =
      got === undefined
        ? 'nothing'
        : quote(typeof got === 'string' && got !== value.text ? got : JSON.stringify(got));
    const spacing = typeof got === 'string' && got !== value.text && got.trim() === value.text.trim();
    yield {
      severity: spacing ? 'warning' : 'error',
      kind: 'value',
      statement: `The model wrote ${quote(value.text)} for ${quote(argument)}, and the client got ${shown}`,
      range: { start: value.start, end: value.end },
      argument,
    };
  }
  const added = Object.keys(received.arguments).find((key) => !Object.hasOwn(written.arguments, key));
  if (added !== undefined && seen(written)) {
    const statement = `The client got ${quote(added)}, which the model did not write`;
    yield { severity: 'error', kind: 'added-argument', statement, range: written.nameRange, argument: added };
  }
}

/** Implied text is made from the parsed message, so only what no gap touches can contradict it. */
function observed({ turn, reading, evidence }: TurnContext): (range: TextRange) => boolean {
  const { gaps, hasImplied } = reading.text;
  const { tokens } = turn;
  if (!hasImplied && gaps.length === 0) return () => true;
  if (turn.textInferred || !evidence.log.positionsExact) return () => false;
  return ({ start, end }) => {
    if (gaps.some((gap) => gap.start <= end && gap.end >= start)) return false;
    for (
      let index = tokens.indexAt(start) ?? 0;
      index < tokens.count && tokens.at(index).start <= end;
      index++
    )
      if (tokens.at(index).piece === null) return false;
    return true;
  };
}

export function* callMismatches(context: TurnContext): Generator<Mismatch> {
  const message = parsedMessage(context);
  if (message === null) return;
  const { written } = context.reading;
  const seen = observed(context);
  const pairs = pairCalls(written, message);
  for (const [index, call] of written.entries()) {
    const delivered = pairs[index];
    if (delivered === undefined || !call.closed || call.problems.length > 0) continue;
    const [first] = differences(call, receivedCall(delivered), seen);
    if (first) yield { ...first, call: index < context.turn.calls.length ? index : null };
  }
  const whole = { start: 0, end: context.turn.text.length };
  if (written.length > 0 && message.calls.length > written.length && seen(whole)) {
    const statement = `The model wrote ${plural(written.length, 'call')}, and the client got ${message.calls.length}`;
    yield { severity: 'error', kind: 'added-call', statement };
  }
}
