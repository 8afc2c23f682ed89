import { rawOffset } from '../dialects/values';
import { quote } from '../trace/quote';
import type { Report, Rule, RuleContext } from './rule';
import { textArguments, type TextArgument } from './shared/arguments';
import { explainText, type Choice } from './shared/choice';
import { Mentions } from './shared/mentions';
import { parseRequest } from './shared/request';
import { judgeStart } from './shared/starts';

interface Clue {
  weight: number;
  text: string;
  meant?: string;
}

const WARNING_WEIGHT = 2;
const ERROR_WEIGHT = 3;
const MAX_PREFIX = 4;
const STARTS_PLAINLY = /^[\p{L}\p{N}]/u;
const NAMED_AS_FILE = /\b(?:files?|folders?|director(?:y|ies)|dir|path)\b/i;
const ROLE_NOUNS = {
  command: 'A shell command',
  path: 'A path',
  url: 'A URL',
  identifier: 'An identifier',
} as const;

/** The stray start, and the clue from the value's form alone. `null` where the start is sound. */
function byForm({
  role,
  allowed,
  value: { text },
}: TextArgument): { length: number; clue: Clue | null } | null {
  if (role === 'enum') {
    if (allowed.includes(text)) return null;
    for (let length = 1; length <= MAX_PREFIX && !STARTS_PLAINLY.test(text.slice(length - 1)); length++) {
      const meant = [text.slice(length), text.slice(length, -1)].find((rest) => allowed.includes(rest));
      if (meant)
        return {
          length,
          clue: { weight: 3, text: `The schema allows ${quote(meant)}, and not this.`, meant },
        };
    }
    return null;
  }
  const start = judgeStart(role, text);
  if (start === 'sound') return null;
  let length = (text.codePointAt(0) ?? 0) > 0xffff ? 2 : 1;
  if (start === 'doubtful') return { length, clue: null };
  while (length < MAX_PREFIX && length < text.length && judgeStart(role, text.slice(length)) === 'broken')
    length++;
  if (!/[\p{L}\p{N}]/u.test(text.slice(length))) return null;
  const noun = role === 'text' || role === 'pattern' || role === 'other' ? 'Such a value' : ROLE_NOUNS[role];
  return {
    length,
    clue: { weight: 3, text: `${noun} cannot start like this, and is well formed without it.` },
  };
}

function byConversation(
  { role }: TextArgument,
  prefix: string,
  rest: string,
  mentions: Mentions,
): Clue | null {
  if (role === 'text' || role === 'pattern') {
    const hidden = /\p{Cf}/u.test(prefix) && prefix !== '\uFEFF' && /^\w/.test(rest);
    return hidden
      ? { weight: 2, text: 'The character is invisible, and nothing in the conversation has it.' }
      : null;
  }
  const named = rest.length > 1 ? mentions.of(rest) : [];
  // An everyday word, such as "cache" for `.cache`, is only a name where the sentence treats it as one.
  const everyday = prefix === '.' && /^[a-z]+\/?$/i.test(rest) && (role !== 'path' || /^[a-z]+$/.test(rest));
  const asName = named.some(
    ({ before, after }) =>
      (/(?:^|\n|[`"'/])$/.test(before) && /^(?:$|\n|[`"'/])/.test(after)) ||
      NAMED_AS_FILE.test(`${before.slice(-11)} ${after.slice(0, 11)}`),
  );
  if (named.length > 0 && (!everyday || (role === 'path' && asName))) {
    return { weight: 2, text: `The conversation names ${quote(rest)}, and never with that start.` };
  }
  const distinctive = rest.length >= 5 && /^[a-z].*[_\d./-]/i.test(rest);
  const meant = distinctive ? mentions.wordEndingIn(rest) : null;
  return meant === null
    ? null
    : { weight: 2, text: `The conversation names ${quote(meant)}, and never this.`, meant };
}

function byTokens(
  { value }: TextArgument,
  prefix: string,
  choice: Choice | null,
  context: RuleContext,
): Clue[] {
  const index = context.turn.tokens.indexAt(value.start);
  const token = index === null ? null : context.turn.tokens.at(index);
  const clues: Clue[] = [];
  if (typeof token?.piece === 'string' && token.start < value.start) {
    clues.push({
      weight: 0.5,
      text: `It is fused to the delimiter, in the one token ${quote(token.piece)}.`,
    });
  }
  const wanted = choice?.favourite;
  const forced = choice?.kind === 'masked' || choice?.kind === 'overridden';
  if (
    wanted &&
    typeof wanted.piece === 'string' &&
    !wanted.chosen &&
    !wanted.piece.includes(prefix) &&
    wanted.p > 0.5
  ) {
    clues.push({
      weight: forced ? 1.5 : 0.5,
      text: `The token that the model wanted has no ${quote(prefix)}.`,
    });
  }
  return clues;
}

function judge(argument: TextArgument, context: RuleContext, mentions: Mentions): Report | null {
  const { value, label, callIndex, role } = argument;
  const form = STARTS_PLAINLY.test(value.text) ? null : byForm(argument);
  if (form === null) return null;
  const prefix = value.text.slice(0, form.length);
  const wrapped = /^["'`]$/.test(prefix) && value.text.endsWith(prefix);
  const rest = value.text.slice(form.length, wrapped ? -1 : undefined);
  // In prose, a quote or a space stands before any value, so finding one there says nothing.
  if (role !== 'enum' && !/^["'`\s]/.test(prefix) && mentions.vouchFor(value.text)) return null;

  const choice = explainText(context, value.start);
  const clues = [
    form.clue,
    byConversation(argument, prefix, rest, mentions),
    ...byTokens(argument, prefix, choice, context),
  ].filter((clue) => clue !== null);
  const weight = clues.reduce((sum, clue) => sum + clue.weight, 0);
  if (weight < WARNING_WEIGHT) return null;
  const copied = mentions.inEarlierCall(value.text)
    ? ['An earlier call in the conversation holds the same value, for the model to copy.']
    : [];
  return {
    severity: weight >= ERROR_WEIGHT ? 'error' : 'warning',
    cause: choice?.cause ?? 'unknown',
    message: `${quote(label)} starts with a stray ${quote(prefix)}${choice ? ` · ${choice.clause}` : ''}`,
    evidence: [...(choice?.evidence ?? []), ...clues.map((clue) => clue.text), ...copied],
    range: { start: value.start, end: rawOffset(value, form.length) },
    call: callIndex,
    argument: label,
    emitted: value.text,
    meant: clues.find((clue) => clue.meant)?.meant ?? rest,
  };
}

export const anomalousPrefix: Rule = {
  id: 'anomalous-prefix',
  *check(context) {
    const mentions = new Mentions(parseRequest(context.evidence.requestBody));
    for (const argument of textArguments(context)) {
      const report = judge(argument, context, mentions);
      if (report) yield report;
    }
  },
};
