/** The call that an agent such as Cline reads from the answer, which no server parses. */
import { parseRequest } from '../apis/conversation';
import { findTextCall } from '../apis/text-calls';
import type { Call, Scan, Span, TextRange } from '../dialects/types';
import type { Evidence } from './evidence';

/** `scan` with that call marked in it; nothing if the turn has none. */
export function withTextCall(scan: Scan, text: string, { reply, requestBody }: Evidence): Scan | undefined {
  if (scan.calls.length > 0 || !(reply.callsAsText || parseRequest(requestBody).callsAsText))
    return undefined;
  // The reasoning may rehearse the call.
  const answer = reply.message.content.trim();
  const from = answer === '' ? -1 : text.lastIndexOf(answer);
  const found = from === -1 ? undefined : findTextCall(answer);
  if (found === undefined) return undefined;

  const placed = <T extends TextRange>(range: T): T => ({
    ...range,
    start: from + range.start,
    end: from + range.end,
  });
  const { name, start, end, closed } = placed(found);
  const nameRange = { start: start + 1, end: start + 1 + name.length };
  const values = found.values.map(placed);
  const call: Call = {
    ...{ name, nameRange, start, end, closed, id: null, inReasoning: false, readByAgent: true, problems: [] },
    arguments: Object.fromEntries(values.map(({ key, text }) => [key, text])),
    values: values.map(({ key, ...value }) => ({ ...value, path: [key], type: 'untyped', escapes: [] })),
  };
  const own: Span[] = [];
  const add = (kind: Span['kind'], to: number, path: string[] = []): void => {
    const at = own.at(-1)?.end ?? start;
    if (to > at) own.push({ kind, start: at, end: to, call: 0, path });
  };
  add('marker', nameRange.start);
  add('name', nameRange.end);
  for (const { key, start, end } of values) {
    const keyStart = text.lastIndexOf(`<${key}>`, start - 1) + 1;
    add('syntax', keyStart, [key]);
    add('key', keyStart + key.length, [key]);
    add('syntax', start, [key]);
    add('value', end, [key]);
  }
  add('syntax', end);
  const before = scan.spans
    .filter((span) => span.start < start)
    .map((span) => ({ ...span, end: Math.min(span.end, start) }));
  const after = scan.spans
    .filter((span) => span.end > end)
    .map((span) => ({ ...span, start: Math.max(span.start, end) }));
  return { spans: [...before, ...own, ...after], calls: [call] };
}
