import type { ArgumentValue, Call } from '../../dialects/types';
import { pathLabel, rawOffset } from '../../dialects/values';
import { parseJson } from '../../base/json';
import { quote } from '../../base/quote';
import { sharedEnds } from '../../base/shared-ends';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { callName, finishedCalls, rangeOf } from '../../turn/calls';
import { atText } from '../causes/choice';
import { parseRequest, type Tool } from '../../apis/conversation';
import { judgedEdits } from './edits/verdicts';
import { textArguments } from './shape/arguments';
import { doubledEscapeIn, unescapings } from './shape/escapes';
import { describeArgument } from './shape/roles';
import { errorPath, validate } from '../schemas';

/** The labels of the values whose type the schema refuses. `null` with no usable schema. */
function mistyped(call: Call, tool: Tool | undefined): Set<string> | null {
  const errors = tool?.schema && validate(tool.schema, call.arguments);
  if (errors === undefined || typeof errors === 'string') return null;
  return new Set(
    errors.filter(({ keyword }) => keyword === 'type').map((error) => pathLabel(errorPath(error))),
  );
}

function innerKind({ type, text }: ArgumentValue): 'a list' | 'an object' | null {
  const inner = type === 'string' && /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  return inner === undefined ? null : Array.isArray(inner) ? 'a list' : 'an object';
}

/** A whole file on one line, whose line breaks and quotes are all still escapes. */
function isEscapedTwice({ path, text }: ArgumentValue): boolean {
  if (!/^(?:contents?|file_?text|code)$/i.test(String(path.at(-1))) || text.includes('\n')) return false;
  const inner = text.endsWith('\\n') || text.includes('\\"') ? parseJson(`"${text}"`) : undefined;
  return typeof inner === 'string' && inner.split('\n').length > 3;
}

function escapedTwice(call: Call, index: number, { path, text }: ArgumentValue): DraftFinding {
  const argument = pathLabel(path);
  const statement = `${quote(argument)} is escaped twice, so it has \`\\n\` in place of each line break`;
  return {
    severity: 'warning',
    kind: 'escaped-twice',
    statement,
    range: rangeOf(call, path),
    call: index,
    argument,
    emitted: text,
  };
}

/** `offset` is that of the first escape too many. */
function escapedAt(
  context: RuleContext,
  call: number,
  value: ArgumentValue,
  offset: number,
  meant: string | undefined,
  reason: string,
): DraftFinding {
  const argument = pathLabel(value.path);
  const escape = value.text.slice(offset, offset + 2);
  const meaning =
    { '\\n': 'a line break', '\\r': 'a line break', '\\t': 'a tab' }[escape] ?? quote(escape.slice(1));
  const place = atText(context, { start: rawOffset(value, offset), end: rawOffset(value, offset + 2) });
  return {
    ...place,
    severity: 'warning',
    kind: 'escaped-twice',
    statement: `${quote(argument)} is escaped twice, so it has ${quote(escape)} in place of ${meaning}`,
    evidence: [reason, ...(place.evidence ?? [])],
    call,
    argument,
    emitted: value.text,
    meant,
  };
}

function* escapedEdits(context: RuleContext): Generator<DraftFinding> {
  for (const { edit, callIndex, verdict } of judgedEdits(context)) {
    if (verdict.kind !== 'escaped-twice') continue;
    const { value, offset, old } = edit;
    const meant = value.text.slice(0, offset) + verdict.meant + value.text.slice(offset + old.length);
    const reason = verdict.inFile
      ? 'The text to replace matches the file only once it is unescaped.'
      : 'The text to replace is one line, with escaped line breaks outside its strings.';
    const at = old.lastIndexOf('\\', sharedEnds(old, verdict.meant).head);
    yield escapedAt(context, callIndex, value, offset + at, meant, reason);
  }
}

function* escapedCommands(context: RuleContext): Generator<DraftFinding> {
  for (const { role, value, callIndex } of textArguments(context)) {
    const at = role === 'command' && value.closed ? doubledEscapeIn(value.text) : null;
    if (at === null) continue;
    const reason = 'A shell does not read the escape there as JSON does.';
    yield escapedAt(context, callIndex, value, at, unescapings(value.text)[0], reason);
  }
}

export const doubleEncoded: Rule = {
  id: 'double-encoded',
  title: 'A value is encoded twice',
  advice: ['other-build', 'Give the argument one plain `type` in its schema, since parsers convert by that.'],
  adviceByKind: {
    'escaped-twice': [
      'Look in the Prompt tab for files or earlier calls that are shown with their escapes, which the model then copies.',
      'other-build',
    ],
  },
  *check(context) {
    yield* escapedEdits(context);
    yield* escapedCommands(context);
    const { tools } = parseRequest(context.evidence.meantRequest);
    for (const { index, call, received } of finishedCalls(context)) {
      const tool = tools?.get(received.name);
      for (const value of received.values) {
        const kind = innerKind(value);
        if (kind === null) {
          if (isEscapedTwice(value)) yield escapedTwice(call, index, value);
          continue;
        }
        const argument = pathLabel(value.path);
        const whole = value.path.length === 0;
        const refused = whole || mistyped(received, tool)?.has(argument);
        // With no schema, only a role that JSON text cannot have tells it from the content of a JSON file.
        const suspect =
          refused ??
          ['command', 'path', 'url'].includes(describeArgument(received.name, tool, value.path).role);
        if (!suspect) continue;
        const range = whole ? (call.values[0] ?? call.nameRange) : rangeOf(call, value.path);
        const written = call.values.some((own) => own.type === 'string' && own.text === value.text);
        const byParser = !written && !context.turn.textInferred;
        yield {
          ...(byParser
            ? { range, cause: 'parser', evidence: ['The model did not write it as a string.'] }
            : atText(context, range)),
          severity: refused ? 'error' : 'warning',
          kind: whole ? 'arguments-as-string' : 'value-as-string',
          statement: whole
            ? `${callName(received)} has its arguments as a string of JSON, in place of an object`
            : `${quote(argument)} is a string of JSON, in place of ${kind}`,
          call: index,
          argument: whole ? null : argument,
          emitted: JSON.stringify(value.text),
          meant: value.text,
        };
      }
    }
  },
};
