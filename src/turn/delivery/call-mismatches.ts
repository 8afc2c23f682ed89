/** Where the calls that the client got mean something else than those that the model wrote. */
import { receivedCall } from '../../dialects/locate';
import type { ArgumentValue, Call, TextRange } from '../../dialects/types';
import { pathLabel } from '../../dialects/values';
import { parseJson } from '../../base/json';
import { plural, quote } from '../../base/quote';
import type { TurnContext } from '../context';
import type { Severity } from '../types';
import { callName, pairCalls, parsedMessage } from '../calls';
import { SeenText } from './unseen';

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

/** A gap that only touches a call, such as the token that ends the turn, is no part of it. */
function inside({ start, end }: TextRange): TextRange {
  return { start: start + 1, end: end - 1 };
}

/** Bare text may be given any type that it spells. */
function means(value: ArgumentValue, written: unknown, received: unknown): boolean {
  if (written === received || (value.type === 'untyped' && value.text === received)) return true;
  if (value.type === 'string' || typeof received === 'string') return false;
  const spelled = parseJson(value.text) ?? parseJson(value.text.toLowerCase().replace('none', 'null'));
  return received !== undefined && JSON.stringify(spelled) === JSON.stringify(received);
}

/** Whether tokens that are missing from `written` could make it `received`. */
function isSubsequence(written: string, received: string): boolean {
  let matched = 0;
  for (let at = 0; at < received.length; at++) if (received[at] === written[matched]) matched++;
  return matched === written.length;
}

function isNameSure(written: Call, received: Call, seen: SeenText): boolean {
  if (!seen.covers(written.nameRange)) return false;
  return !seen.mayLackText || written.name === received.name || !isSubsequence(written.name, received.name);
}

function isValueSure(value: ArgumentValue, got: unknown, seen: SeenText): boolean {
  if (!seen.covers(value)) return false;
  if (!seen.mayLackText) return true;
  if (got === undefined) return false;
  const text = typeof got === 'string' ? got : JSON.stringify(got);
  return text === value.text || !isSubsequence(value.text, text);
}

function* differences(written: Call, received: Call, seen: SeenText): Generator<Mismatch> {
  if (written.name !== received.name && isNameSure(written, received, seen)) {
    const statement = `The model called ${quote(written.name)}, and the client got ${quote(received.name)}`;
    yield { severity: 'error', kind: 'name', statement, range: written.nameRange };
  }
  if (!received.closed) {
    if (seen.covers(inside(written)))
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
    if (
      value.path.length === 0 ||
      means(value, valueAt(written.arguments, value.path), got) ||
      !isValueSure(value, got, seen)
    )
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
  if (added !== undefined && seen.isWhole(inside(written))) {
    const statement = `The client got ${quote(added)}, which the model did not write`;
    yield { severity: 'error', kind: 'added-argument', statement, range: written.nameRange, argument: added };
  }
}

function afterReasoning({ turn, reading }: TurnContext): TextRange {
  const reasoningEnd = turn.spans.findLast(({ kind }) => kind === 'reasoning')?.end ?? 0;
  return { start: Math.min(reasoningEnd, reading.written[0]?.start ?? 0), end: turn.text.length };
}

export function* callMismatches(context: TurnContext): Generator<Mismatch> {
  const message = parsedMessage(context);
  const { written } = context.reading;
  if (message === null || written.length === 0) return;
  const seen = new SeenText(context);
  const pairs = pairCalls(written, message);
  for (const [index, call] of written.entries()) {
    const delivered = pairs[index];
    if (delivered === undefined || !call.closed || call.problems.length > 0) continue;
    const [first] = differences(call, receivedCall(delivered), seen);
    if (first) yield { ...first, call: index < context.turn.calls.length ? index : null };
  }
  if (message.calls.length > written.length && seen.isWhole(afterReasoning(context))) {
    const statement = `The model wrote ${plural(written.length, 'call')}, and the client got ${message.calls.length}`;
    yield { severity: 'error', kind: 'added-call', statement };
  }
}

/** The parts of the client's calls that a gap keeps out of `callMismatches`. */
export function uncomparedParts(context: TurnContext): { tool: string; part: string }[] {
  const message = parsedMessage(context);
  if (message === null) return [];
  const { written } = context.reading;
  const seen = new SeenText(context);
  const pairs = pairCalls(written, message);
  const parts = written.flatMap((call, index) => {
    const delivered = pairs[index];
    if (delivered === undefined) return [];
    const received = receivedCall(delivered);
    const unsure = call.values
      .filter((value) => !isValueSure(value, valueAt(received.arguments, value.path), seen))
      .map(({ path }) => quote(pathLabel(path)));
    if (!isNameSure(call, received, seen)) unsure.unshift('the name');
    if (unsure.length === 0 && !seen.isWhole(inside(call))) unsure.push('the structure');
    return unsure.map((part) => ({ tool: delivered.name, part }));
  });
  const unpaired = seen.isWhole(afterReasoning(context)) ? [] : message.calls.slice(written.length);
  return [...parts, ...unpaired.map(({ name }) => ({ tool: name, part: 'all' }))];
}
