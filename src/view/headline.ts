/** A finding in two plain lines, and its evidence in a form that can be laid out. */
import { percent, shorten } from '../base/quote';
import { sharedEnds } from '../base/shared-ends';
import { messageOf, phraseText } from '../rules/wording';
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

/** One of two texts, cut down to where they differ. */
export interface Contrast {
  before: string;
  differs: string;
  after: string;
}

/** `context` is how many shared characters stay on each side. */
export function contrast(first: string, second: string, context: number): [Contrast, Contrast] {
  // By code points, so that no character is cut in half.
  const [a, b] = [Array.from(first), Array.from(second)];
  const { head, tail } = sharedEnds(a, b);
  const cut = (text: string[]): Contrast => {
    const end = text.length - tail;
    return {
      before: (head > context ? '…' : '') + text.slice(Math.max(0, head - context), head).join(''),
      differs: shorten(text.slice(head, end).join(''), context),
      after: text.slice(end, end + context).join('') + (tail > context ? '…' : ''),
    };
  };
  return [cut(a), cut(b)];
}

/** What is wrong, without why. */
export function statementOf({ parts, message }: Finding): string {
  return parts ? messageOf({ ...parts, remark: undefined }) : message;
}

function reasonOf({ parts, cause, proven }: Finding): string {
  const remark = parts?.remark;
  if (remark === undefined) return CAUSES[cause];
  const isChoice = typeof remark !== 'string';
  if (isChoice && remark.kind === 'masked' && cause === 'grammar') {
    const odds = remark.p === null ? '' : ` (${percent(remark.p)})`;
    return `The grammar blocked the token that the model wanted${remark.earlier ? ' just before' : ''}${odds}.`;
  }
  const text = phraseText(remark, proven ? cause : undefined);
  const sentence = `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
  const namesCause = isChoice ? cause !== 'unknown' : text.startsWith(`the ${cause} `);
  return namesCause && text.includes(cause) ? sentence : `${sentence} ${CAUSES[cause]}`;
}

export function causeSentence(finding: Finding): string {
  return finding.proven ? `${reasonOf(finding)} An experiment proved it.` : reasonOf(finding);
}

export interface LabelledQuote {
  label: string;
  text: string;
}

/** A sentence, two quoted texts to be read one above the other, or both. */
export interface EvidenceItem {
  sentence: string;
  pair?: [LabelledQuote, LabelledQuote];
}

const LABELLED = /^(\w+): `([^`]+)`$/;
/** Two long quotes that end a sentence cannot be compared within a line. */
const ENDS_IN_PAIR = /^(.*`): ([^`]+) `([^`]{16,})`, ([^`]+) `([^`]{16,})`\.$/;

export function layOutEvidence(lines: readonly string[]): EvidenceItem[] {
  const items: EvidenceItem[] = [];
  const quoteAt = (match: RegExpExecArray, group: number): LabelledQuote => ({
    label: match[group] ?? '',
    text: match[group + 1] ?? '',
  });
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const [first, second, ending] = [
      LABELLED.exec(line),
      LABELLED.exec(lines[at + 1] ?? ''),
      ENDS_IN_PAIR.exec(line),
    ];
    if (first && second) {
      items.push({ sentence: '', pair: [quoteAt(first, 1), quoteAt(second, 1)] });
      at++;
    } else if (ending)
      items.push({ sentence: `${ending[1] ?? ''}:`, pair: [quoteAt(ending, 2), quoteAt(ending, 4)] });
    else items.push({ sentence: line });
  }
  return items;
}
