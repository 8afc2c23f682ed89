import { quote } from '../../base/quote';
import { remember } from '../../base/remember';
import { pathLabel } from '../../dialects/values';
import { blame, brokenOffIn } from '../causes/blame';
import { WRONG_TOKEN_ADVICE } from '../causes/choice';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { difference } from './align';
import { mentionsIn, type Mentions } from './attested/mentions';
import { nearMiss } from './edits/near-miss';
import { judgedEdits } from './edits/verdicts';
import { originalOf, originalStarting, type MeantValue } from './originals';
import { textArguments, type TextArgument } from './shape/arguments';
import { namesSomethingNew } from './shape/conventions';
import type { Role } from './shape/roles';
import { URL } from './shape/syntax';

/** A value, or a word of a command, that may have been copied. */
interface CopiedName {
  text: string;
  offset: number;
  role: Role;
}

const MAX_LENGTH = 500;
const SHELL_WORD = /(?<=")[^"\s][^"\n]*(?=")|(?<=')[^'\s][^'\n]*(?=')|[^\s"'`|;&<>()=]+/g;
const EXPLANATIONS: Partial<Record<MeantValue['slip'], string>> = {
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

/** Rules run again on every poll of a live turn. */
const judged = new WeakMap<Mentions, Map<string, MeantValue | null>>();

function roleByShape(text: string): Role | null {
  if (URL.test(text)) return 'url';
  if (/^[^\s$*]*[/\\][^$*\n]*\.[a-z]\w{0,4}$|^[\w.~-]*(?:\/[\w.-]+){2,}\/?$/.test(text)) return 'path';
  return /^(?=.*(?:\d|[a-z][A-Z]|[a-z]_))\w[\w.-]{6,}$/.test(text) ? 'other' : null;
}

function namesIn({ role, value: { text, closed } }: TextArgument): CopiedName[] {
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

function originalOfName(
  context: RuleContext,
  { value }: TextArgument,
  { text, role, offset }: CopiedName,
): MeantValue | null {
  const mentions = mentionsIn(context);
  const memory = remember(judged, mentions, () => new Map<string, MeantValue | null>());
  let original = remember(memory, `${role} ${text}`, () => originalOf(text, role, mentions));
  for (const opening of brokenOffIn(context, value, { start: offset, end: offset + text.length }))
    original ??= originalStarting(opening, text, mentions);
  return original;
}

function report(
  context: RuleContext,
  argument: TextArgument,
  { text, offset }: CopiedName,
  original: MeantValue,
): DraftFinding {
  const { value, label, callIndex } = argument;
  const meant = value.text.slice(0, offset) + original.meant + value.text.slice(offset + text.length);
  const { place, evidence } = blame(context, value, difference(value.text, meant), meant);
  return {
    ...place,
    severity: 'warning',
    kind: original.slip,
    statement: `${quote(label)} ${text === value.text ? 'is' : 'holds'} an altered copy of ${quote(original.meant)}`,
    evidence: [
      ...evidence,
      `Neither the user nor a tool names ${quote(text)}.`,
      EXPLANATIONS[original.slip] ?? [],
    ].flat(),
    call: callIndex,
    argument: label,
    emitted: value.text,
    meant,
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
    if (mentionsIn(context).conversation.length === 0) return;
    for (const edit of judgedEdits(context))
      if (edit.verdict.kind === 'near') yield nearMiss(context, edit, edit.verdict.meant);
    const made = new Set<string>();
    for (const argument of textArguments(context)) {
      for (const name of namesIn(argument)) {
        const { text } = name;
        const original = originalOfName(context, argument, name);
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
