/**
 * Left-out text comes back in other forms: templated in the prompt, parsed in the client's message, quoted in an
 * error, or written again in an experiment. It is found whole where it can be, and otherwise word by word.
 */
import type { TextRange } from '../../dialects/types';
import type { Cut } from '../redaction/redactor';
import { cutAt, inOrder, outside } from './omission';

/** A text that is left out, and what stands for it. */
export interface Stretch {
  text: string;
  placeholder: string;
}

interface Word extends TextRange {
  text: string;
}

/** An escaped line break parts words as a real one does. */
const WORD = /\\+[nrt]|([\p{L}\p{M}\p{N}]+)/gu;
/** A shorter text would be found inside others. */
const UNMISTAKABLE = 12;
/** Words on the two sides of these are never one cut, so that JSON and markers stay whole. */
const STRUCTURE = /(?<!\\)"|<[|｜/]|[|｜]>/;
const LONGEST_JOINT = 200;
/** This many words in a row make a quotation. */
const ECHO = 3;

function wordsOf(text: string): Word[] {
  return [...text.matchAll(WORD)].flatMap(({ 1: word, index }) =>
    word === undefined ? [] : [{ text: word, start: index, end: index + word.length }],
  );
}

function vocabularyOf(text: string): Set<string> {
  const words = new Set<string>();
  for (const [, word] of text.matchAll(WORD)) if (word !== undefined) words.add(word);
  return words;
}

/** No sentence of a server's would hold it by chance. */
function isRare(word: string): boolean {
  return word.length >= 16 || (word.length >= 6 && /\d/.test(word) && /\D/.test(word));
}

function joined(text: string, words: readonly Word[]): Cut[] {
  const cuts: Cut[] = [];
  for (const word of words) {
    const last = cuts.at(-1);
    const isNear = last !== undefined && word.start - last.end <= LONGEST_JOINT;
    if (isNear && !STRUCTURE.test(text.slice(last.end, word.start))) last.end = word.end;
    else cuts.push(cutAt(word));
  }
  return cuts;
}

export class PrivateText {
  private readonly text: string;
  private readonly words: Set<string>;
  private readonly publicWords: Set<string>;
  private phrases?: Set<string>;
  /** Each as it stands in a text, or in JSON. */
  private readonly spellings = new Map<string, string>();

  /** `publicText` is all that the report shows anyway. */
  constructor(
    stretches: readonly Stretch[],
    private readonly publicText: string,
  ) {
    this.text = stretches.map(({ text }) => text).join('\n');
    this.publicWords = vocabularyOf(publicText);
    this.words = vocabularyOf(this.text);
    for (const word of this.publicWords) this.words.delete(word);
    for (const { text, placeholder } of stretches)
      for (const spelling of [text, text.trim(), JSON.stringify(text).slice(1, -1)])
        if (spelling !== '') this.spellings.set(spelling, placeholder);
  }

  get rareWords(): string[] {
    return [...this.words].filter(isRare);
  }

  /** For what is cut anywhere: a token, or the end of a quotation. */
  holdsPart(word: string): boolean {
    return this.text.includes(word) && !this.publicText.includes(word);
  }

  /** With `onlyPublic`, every other word that the report does not show anyway goes too. */
  cutsIn(text: string, onlyPublic = false): Cut[] {
    const whole = inOrder(this.wholeStretchesIn(text));
    const isPrivate = (word: Word): boolean => {
      if (onlyPublic) return !this.publicWords.has(word.text);
      const isAtEdge = word.start === 0 || word.end === text.length;
      return isAtEdge ? this.holdsPart(word.text) : this.words.has(word.text);
    };
    const byWords = outside(text, { start: 0, end: text.length }, whole).flatMap(({ start, end }) => {
      const words = wordsOf(text.slice(start, end));
      const placed = words.map((word) => ({ ...word, start: start + word.start, end: start + word.end }));
      return joined(text, placed.filter(isPrivate));
    });
    return [...whole, ...byWords];
  }

  /** Everyday words are private here only within a quotation, as a sentence needs them too. */
  echoesIn(text: string): Cut[] {
    const words = wordsOf(text);
    const suspects = words.filter((word) => this.words.has(word.text));
    if (suspects.length === 0) return [];
    const echoed = new Set(suspects.filter((word) => isRare(word.text)));
    const phrases = (this.phrases ??= new Set(phrasesOf(wordsOf(this.text))));
    phrasesOf(words).forEach((phrase, at) => {
      if (!phrases.has(phrase)) return;
      for (const word of words.slice(at, at + ECHO)) if (this.words.has(word.text)) echoed.add(word);
      // A quotation may end in the middle of a word.
      const next = words[at + ECHO];
      if (next && !this.publicWords.has(next.text) && this.holdsPart(next.text)) echoed.add(next);
    });
    return joined(
      text,
      words.filter((word) => echoed.has(word)),
    );
  }

  private wholeStretchesIn(text: string): Cut[] {
    const cuts: Cut[] = [];
    for (const [spelling, placeholder] of this.spellings) {
      for (let start = text.indexOf(spelling); start >= 0;) {
        const end = start + spelling.length;
        const standsAlone =
          spelling === text || (text[start - 1] === '"' && text[end] === '"' && text[end + 1] !== ':');
        if (spelling.length >= UNMISTAKABLE || standsAlone) cuts.push(cutAt({ start, end }, placeholder));
        start = text.indexOf(spelling, end);
      }
    }
    return cuts.filter(({ start, end }) => !this.publicText.includes(text.slice(start, end)));
  }
}

function phrasesOf(words: readonly Word[]): string[] {
  const texts = words.map(({ text }) => text);
  return texts.slice(ECHO - 1).map((_, at) => texts.slice(at, at + ECHO).join(' '));
}
