/** A finding in two plain lines, and its evidence in a form that can be laid out. */
import { capitalised, percent, shorten } from '../base/quote';
import { sharedEnds } from '../base/shared-ends';
import { evidenceLines, messageOf, wordPhrase } from '../rules/wording';
import type { TextPair } from '../turn/types';
import { code, type Code, type Words } from './document';
import { isOfSetUp } from './faults';
import type { Cause, Finding } from './model';

const CAUSES: Record<Cause, string> = {
  grammar: 'The grammar caused this.',
  sampler: 'The sampler caused this.',
  model: 'The model itself wrote this.',
  parser: "The server's parser caused this.",
  client: 'The client or its request caused this.',
  template: 'The chat template caused this.',
  server: 'The server caused this.',
  unknown: 'The cause is not settled.',
};

/** `context` is how many shared characters stay on each side. */
export function contrast(first: string, second: string, context: number): [Code, Code] {
  // By code points, so that no character is cut in half.
  const [a, b] = [Array.from(first), Array.from(second)];
  const { head, tail } = sharedEnds(a, b);
  const cut = (text: string[]): Code => {
    const end = text.length - tail;
    return code(
      (head > context ? '…' : '') + text.slice(Math.max(0, head - context), head).join(''),
      { text: shorten(text.slice(head, end).join(''), context), look: 'mark' },
      text.slice(end, end + context).join('') + (tail > context ? '…' : ''),
    );
  };
  return [cut(a), cut(b)];
}

/** `null` unless it has two values that differ. */
export function wroteAndMeant({ emitted, meant }: Finding, context: number): Words {
  if (!emitted || !meant || emitted === meant) return null;
  const [wrote, wanted] = contrast(emitted, meant, context);
  return ['Wrote ', wrote, '; probably meant ', wanted, '.'];
}

/** What is wrong, without why. */
export function statementOf({ parts, message }: Finding): string {
  return parts ? messageOf({ ...parts, remark: undefined }) : message;
}

function reasonOf({ parts, cause, proven }: Finding): string {
  const remark = parts?.remark;
  if (remark === undefined) return CAUSES[cause];
  if (typeof remark !== 'string' && remark.kind === 'masked' && cause === 'grammar') {
    const odds = remark.p === null ? '' : ` (${percent(remark.p)})`;
    return `The grammar blocked the token that the model wanted${remark.earlier ? ' just before' : ''}${odds}.`;
  }
  const { text, names } = wordPhrase(remark, proven ? cause : undefined);
  return names === cause ? `${capitalised(text)}.` : `${capitalised(text)}. ${CAUSES[cause]}`;
}

export function causeSentence(finding: Finding): string {
  if (isOfSetUp(finding) && finding.advice !== null) return finding.advice;
  return finding.proven ? `${reasonOf(finding)} An experiment proved it.` : reasonOf(finding);
}

/** The evidence, with each pair of texts in place of the lines made from it. A report may have only the lines. */
export function evidenceOf({ evidence, parts }: Finding): (string | TextPair)[] {
  const items: (string | TextPair)[] = [...evidence];
  for (const pair of parts?.pairs ?? []) {
    const lines = evidenceLines(pair);
    const at = items.findIndex((_, from) => lines.every((line, nth) => line === items[from + nth]));
    if (at >= 0) items.splice(at, lines.length, pair);
  }
  return items;
}
