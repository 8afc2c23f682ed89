import { pathLabel, rawOffset } from '../../dialects/values';
import { quote } from '../../base/quote';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { textArguments, type TextArgument } from './shape/arguments';
import { WRONG_TOKEN_ADVICE, explainText } from '../causes/choice';
import { originalOf, type Original } from './copies/originals';
import { perRequest, remember } from './copies/per-request';
import { parseRequest } from '../../apis/conversation';
import { words, type Role } from './shape/roles';
import { difference, type Slip } from './copies/slips';
import { strayedFrom } from './copies/strayed';
import { nearMiss } from './edits/near-miss';
import { judgedEdits } from './edits/verdicts';
import { URL } from './shape/starts';

/** A value, or a word of a command, that may have been copied. */
interface Name {
  text: string;
  offset: number;
  role: Role;
}

const MAX_LENGTH = 500;
const MAKING_TOOL = /^(?:write|create|new|make|mkdir|touch|save|add|init|generate)$/;
const NEW_NAME = /^(?:new|to|dest\w*|dst|out|output|save)$/;
const MOVING_TOOL = /^(?:rename|move|mv|copy|cp)$/;
const MAKING_COMMAND =
  /\b(?:mkdir|touch|cp|mv|tee|ln|New-Item|init|clone|checkout|branch)\b|(?<!2)>| -o\b| --out/i;
const SHELL_WORD = /(?<=")[^"\s][^"\n]*(?=")|(?<=')[^'\s][^'\n]*(?=')|[^\s"'`|;&<>()=]+/g;
const EXPLANATIONS: Readonly<Record<Slip, string>> = {
  spacing: 'They differ only in spaces.',
  lookalike: 'They differ only in characters that look alike or cannot be seen.',
  case: 'They differ only in case.',
  separator: 'They differ only in how words are joined.',
  spelling: 'One word is misspelt.',
  dot: 'The dot of a hidden name is missing.',
  code: 'A hash or an ID differs in a character or two.',
  'folder-dropped': 'A folder is missing from the path.',
  'folders-swapped': 'Two folders have changed places.',
  strayed: 'The model was copying it when the sampler picked another token.',
};

const judged = perRequest(() => new Map<string, Original | null>());

function namesSomethingNew({ call, label, role, value }: TextArgument): boolean {
  if (role === 'command') return MAKING_COMMAND.test(value.text);
  const [tool, name] = [words(call.name), words(label)];
  return (
    [...tool, call.arguments.command].some((word) => typeof word === 'string' && MAKING_TOOL.test(word)) ||
    name.some((word) => NEW_NAME.test(word)) ||
    (name.includes('target') && tool.some((word) => MOVING_TOOL.test(word)))
  );
}

function roleByShape(text: string): Role | null {
  if (URL.test(text)) return 'url';
  if (/^[^\s$*]*[/\\][^$*\n]*\.[a-z]\w{0,4}$|^[\w.~-]*(?:\/[\w.-]+){2,}\/?$/.test(text)) return 'path';
  return /^(?=.*(?:\d|[a-z][A-Z]|[a-z]_))\w[\w.-]{6,}$/.test(text) ? 'other' : null;
}

function namesIn({ role, value: { text, closed } }: TextArgument): Name[] {
  if (!closed || text.length > MAX_LENGTH) return [];
  if (role === 'command') {
    return [...text.matchAll(SHELL_WORD)].flatMap(({ 0: word, index }) => {
      const shape = roleByShape(word);
      return shape === null ? [] : [{ text: word, offset: index, role: shape }];
    });
  }
  const known = role === 'path' || role === 'url' || role === 'identifier' ? role : null;
  const shape = role === 'other' ? roleByShape(text) : known;
  // Spaces at either end are the business of the rules on ends.
  return shape === null || text !== text.trim() ? [] : [{ text, offset: 0, role: shape }];
}

function report(
  context: RuleContext,
  argument: TextArgument,
  { text, offset }: Name,
  { meant, slip }: Original,
): DraftFinding {
  const { value, label, callIndex } = argument;
  const { start, got } = difference(text, meant);
  const from = offset + Math.min(start, text.length - 1);
  const range = { start: rawOffset(value, from), end: rawOffset(value, from + Math.max(1, got.length)) };
  const choice = explainText(context, range.start);
  const verb = text === value.text ? 'is' : 'holds';
  return {
    severity: 'warning',
    cause: choice?.cause ?? 'unknown',
    kind: slip,
    statement: `${quote(label)} ${verb} an altered copy of ${quote(meant)}`,
    remark: choice?.facts,
    evidence: [
      ...(choice?.evidence ?? []),
      `Neither the user nor a tool names ${quote(text)}.`,
      EXPLANATIONS[slip],
    ],
    range,
    call: callIndex,
    argument: label,
    emitted: value.text,
    meant: value.text.slice(0, offset) + meant + value.text.slice(offset + text.length),
  };
}

export const alteredCopy: Rule = {
  id: 'altered-copy',
  title: 'A name or a text is copied wrongly',
  advice: ['penalties-off', 'lower-temperature', 'other-build'],
  adviceByKind: { 'edit-text': ['Have the model read the file again.', 'penalties-off'] },
  adviceByCause: WRONG_TOKEN_ADVICE,
  *skipped(context) {
    const unseen = judgedEdits(context).find(({ verdict }) => verdict.kind === 'unknown');
    if (unseen === undefined) return;
    const label = quote(pathLabel(unseen.edit.value.path));
    yield {
      code: 'edit-not-compared',
      message: `${label} was not checked against its file: no such passage was found in the conversation.`,
    };
  },
  rightNeeds: 'meant',
  *check(context) {
    const request = parseRequest(context.evidence.requestBody);
    if (request.conversation.length === 0) return;
    for (const edit of judgedEdits(context))
      if (edit.verdict.kind === 'near') yield nearMiss(context, edit, edit.verdict.meant);
    const made = new Set<string>();
    for (const argument of textArguments(context)) {
      for (const name of namesIn(argument)) {
        const { text, role, offset } = name;
        const [start, end] = [
          rawOffset(argument.value, offset),
          rawOffset(argument.value, offset + text.length),
        ];
        const original =
          remember(judged(request), `${role} ${text}`, () => originalOf(text, role, request)) ??
          strayedFrom(context, text, { start, end });
        if (original === null) continue;
        const { meant, slip, inLastPart } = original;
        // A command that makes something may make its folders too.
        const free = inLastPart || (slip === 'folder-dropped' && argument.role === 'command');
        if (free && slip !== 'code' && slip !== 'lookalike' && namesSomethingNew(argument)) made.add(text);
        // A call that holds both spellings, such as a rename, tells them apart.
        const both =
          argument.call.values.some((other) => other.text === meant) ||
          namesIn(argument).some((other) => other.text === meant);
        if (!made.has(text) && !both) yield report(context, argument, name, original);
      }
    }
  },
};
