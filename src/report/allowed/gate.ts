/**
 * The one way in for the user's and the model's words. Whatever it lets through is redacted first and noted, and
 * the preview is made from those notes.
 */
import { visible } from '../../base/quote';
import type { PublicText } from '../filter';
import type { Redactor } from '../redaction/redactor';
import { wordsOf } from './vocabulary';

/** In the preview's order. */
const LABELS = {
  fault: 'The words at the fault',
  candidate: 'The tokens that the model weighed there',
  error: 'The server’s error',
  grammar: 'The grammar’s rule at the fault',
  tool: 'Names of tools',
  argument: 'Names of arguments',
  server: 'The model and the server',
  marker: 'Markers of the chat template',
};
type Kind = keyof typeof LABELS;

/** Markup may repeat their words, as a grammar's rule does a tool's name. */
const NAMES: readonly Kind[] = ['tool', 'argument', 'marker'];
/** Any other text that is all punctuation could be a password. */
const FEW_MARKS = /^(?:[\s!-/:-@[-`{-~␣ˋ]|\\[nrt]){0,3}$/;

export function isFewMarks(text: string): boolean {
  return FEW_MARKS.test(text);
}

export class Gate {
  private readonly passed = new Map<Kind, Set<string>>();
  private readonly nameWords = new Set<string>();
  /** All that has passed, as a quotation spells it. */
  private quotable = '';
  private readonly placeholders = new Map<string, Map<string, string>>();

  constructor(readonly redactor: Redactor) {}

  /** Gives the text as the report may hold it. A part of a longer text must be redacted before it is cut out. */
  admit(kind: Kind, text: string): string {
    const shown = this.redactor.text(text);
    const texts = this.passed.get(kind) ?? new Set();
    if (shown === '' || texts.has(shown)) return shown;
    this.passed.set(kind, texts.add(shown));
    if (NAMES.includes(kind)) for (const word of wordsOf(shown)) this.nameWords.add(word);
    this.quotable += `${spelled(shown)}\n${spelled(JSON.stringify(shown))}\n`;
    return shown;
  }

  admitted(...kinds: Kind[]): string[] {
    return kinds.flatMap((kind) => [...(this.passed.get(kind) ?? [])]);
  }

  /** `word` is in lower case. */
  isInName(word: string): boolean {
    return this.nameWords.has(word);
  }

  /** Whether this part of a quotation stands in a text that has passed. */
  hasQuotable(part: string): boolean {
    return this.quotable.includes(part.replaceAll('␣', ' '));
  }

  /** What stands for a text that must stay apart from others, such as `key2`. The same text gets the same number. */
  numbered(stem: string, text: string, digits = 1): string {
    const given = this.placeholders.get(stem) ?? new Map<string, string>();
    const placeholder = given.get(text) ?? stem + String(given.size + 1).padStart(digits, '0');
    this.placeholders.set(stem, given.set(text, placeholder));
    return placeholder;
  }

  list(): PublicText[] {
    return (Object.keys(LABELS) as Kind[]).flatMap((kind) => {
      const texts = this.admitted(kind);
      const isShort = kind === 'candidate' || kind === 'server' || NAMES.includes(kind);
      const text = isShort
        ? texts.map((one) => visible(one, Infinity)).join(kind === 'candidate' ? '   ' : ', ')
        : texts.join('\n');
      return texts.length > 0 ? [{ label: LABELS[kind], text }] : [];
    });
  }
}

function spelled(text: string): string {
  return visible(text, Infinity).replaceAll('␣', ' ');
}
