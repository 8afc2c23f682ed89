import { rawOffset } from '../../dialects/values';
import { quote } from '../../base/quote';
import type { DraftFinding, Rule } from '../rule';
import { WRONG_TOKEN_ADVICE } from '../causes/choice';
import { textArguments, type TextArgument } from './shape/arguments';
import { readShell } from './shape/shell';
import { strayAt, strayFinding } from './strays';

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
    for (const argument of textArguments(context)) {
      if (!argument.value.closed) continue;
      const end = strayAt(context, argument, 'end');
      const finding = end !== null && end.reasons > 0 ? strayFinding(end, 'end') : leftOpen(argument);
      if (finding !== null) yield finding;
    }
  },
};
