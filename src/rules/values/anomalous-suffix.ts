import { rawOffset } from '../../dialects/values';
import { quote } from '../../base/quote';
import type { DraftFinding, Rule } from '../rule';
import { textArguments, type TextArgument } from './shape/arguments';
import { WRONG_TOKEN_ADVICE, explainText } from '../causes/choice';
import { enumClue, formClue, severityOf, wantedClue, WARNING_WEIGHT, weigh, type Clue } from './shape/clues';
import { judgeEnd } from './shape/ends';
import { foreignEnd } from './shape/foreign';
import { readShell } from './shape/shell';
import { isListed, isQuoted, mentionsOf, type Mention, type Mentions } from './copies/mentions';
import { parseRequest } from '../../apis/conversation';

interface StrayEnd {
  rest: string;
  clues: (Clue | null)[];
}

/** Anything longer is a script or a document, and may end as it likes. */
const MAX_LENGTH = 2000;

function inEnum(text: string, allowed: readonly string[]): StrayEnd | null {
  if (allowed.includes(text)) return null;
  for (let length = 1; length <= 4 && /^[^\p{L}\p{N}]+$/u.test(text.slice(-length)); length++) {
    const rest = text.slice(0, -length);
    if (rest !== '' && allowed.includes(rest)) return { rest, clues: [enumClue(rest)] };
  }
  return null;
}

function strayEnd(argument: TextArgument, mentions: Mentions): StrayEnd | null {
  const {
    role,
    allowed,
    value: { text },
  } = argument;
  const foreign = foreignEnd(argument, text, 'end', mentions);
  if (foreign !== null || text.length > MAX_LENGTH) return foreign;
  if (role === 'enum') return inEnum(text, allowed);
  const end = judgeEnd(role, text);
  if (end === null) return null;
  const rest = text.slice(0, -end.length);
  // A sentence puts a full stop or a comma after any value, so only a value with marked ends is vouched for.
  const exact = (mention: Mention): boolean =>
    isQuoted(mention) || (mention.source.kind === 'result' && isListed(mention));
  if (!/[\r\n]$/.test(text) && mentions.sourcesOf(text).some(exact)) return null;
  const named = mentions
    .of(rest)
    .some((mention) =>
      role === 'command' || /[.:=]$/.test(text)
        ? exact(mention) || (role !== 'command' && /^(?:$|[\s,?])/.test(mention.after))
        : role !== 'other' || !mention.after.startsWith(text.slice(rest.length)),
    );
  const byConversation = named ? { weight: 2, text: `The conversation names ${quote(rest)}.` } : null;
  return { rest, clues: [formClue(role, end.form, 'end'), byConversation] };
}

/** A script that stops inside a here-document, or inside a string of several lines. */
function leftOpen({ role, value, label, callIndex }: TextArgument): DraftFinding | null {
  const { text } = value;
  // PowerShell has other rules for quotes.
  if (
    role !== 'command' ||
    !text.includes('\n') ||
    /@["']\r?\n|\b[A-Z][a-z]+-[A-Z][a-z]|\b[A-Z]:\\/.test(text.slice(0, 200))
  )
    return null;
  const { open } = readShell(text);
  if (open === null || (open.kind === 'quote' && !text.trimEnd().includes('\n', open.start))) return null;
  const lastLine = text.trimEnd().lastIndexOf('\n') + 1;
  return {
    severity: 'warning',
    kind: 'left-open',
    statement: `${quote(label)} ends inside ${open.kind === 'heredoc' ? 'a here-document' : 'a string'} that no ${quote(open.closer)} closes`,
    evidence: [
      `It opens at ${quote(text.slice(open.start))}.`,
      `The last line is ${quote(text.slice(lastLine))}.`,
    ],
    range: { start: rawOffset(value, lastLine), end: value.end },
    call: callIndex,
    argument: label,
    emitted: text,
  };
}

export const anomalousSuffix: Rule = {
  id: 'anomalous-suffix',
  title: 'A value has a stray end',
  advice: ['other-build', 'own-template'],
  adviceByKind: {
    'left-open': [
      'Look at the last tokens of the value: a quote that the model did not escape, or a limit on tokens, may have ended it early.',
      'other-build',
    ],
  },
  adviceByCause: WRONG_TOKEN_ADVICE,
  *check(context) {
    const mentions = mentionsOf(parseRequest(context.evidence.requestBody));
    for (const argument of textArguments(context)) {
      const { value, label, callIndex } = argument;
      if (!value.closed) continue;
      const end = strayEnd(argument, mentions);
      const open = end === null || weigh(end.clues) < WARNING_WEIGHT ? leftOpen(argument) : null;
      if (open !== null) yield open;
      if (end === null || open !== null) continue;
      const suffix = value.text.slice(end.rest.length);
      const start = rawOffset(value, end.rest.length);
      const choice = explainText(context, start);
      const wanted = wantedClue(choice, suffix);
      // A model that was kept from ending the value, and wrote punctuation, needs no other witness.
      const clues = [...end.clues, wanted && { ...wanted, weight: wanted.weight + 0.5 }];
      if (weigh(clues) < WARNING_WEIGHT) continue;
      yield {
        severity: severityOf(weigh(clues)),
        cause: choice?.cause ?? 'unknown',
        kind: 'stray-end',
        statement: `${quote(label)} ends with a stray ${quote(suffix)}`,
        remark: choice?.facts,
        evidence: [...(choice?.evidence ?? []), ...clues.flatMap((clue) => clue?.text ?? [])],
        range: { start, end: value.end },
        call: callIndex,
        argument: label,
        emitted: value.text,
        meant: end.rest,
      };
    }
  },
};
