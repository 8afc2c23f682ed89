/**
 * Sentences, whoever wrote them: a rule, an experiment, an importer or a server. A clause stays only if it is made of
 * the vocabulary's words, and a quotation only as far as the gate has let its text through. So a sentence that no one
 * foresaw may lose words, and leaks none.
 */
import { quotedOutput } from '../../apis/quoted-output';
import { quote, visible } from '../../base/quote';
import type { Gate } from './gate';
import { LEFT_OUT } from './markup';
import { allowedQuotation } from './quotations';
import { isKnownWord, wordsOf } from './vocabulary';

const QUOTATION = /(`[^`]*`)/;
/** It keeps what it splits at. A quotation mark ends a clause, and an apostrophe does not. */
const CLAUSE_END =
  /((?:[.,:;!?](?=\s|$)|[\n·›()[\]{}"“”`]|(?<![A-Za-z])['‘’]|['‘’](?![A-Za-z]))[\s.,:;()[\]{}"'`·]{0,12})/;
/** A count, a rate, a byte, a build, or an address of this machine. */
const FIGURE =
  /(?:https?:\/\/)?(?:127\.0\.0\.1|localhost)(?::\d+)?|\bb\d{3,5}(?:-[\da-f]{7,10})?\b|\b0x[\dA-F]{2}\b|(?<![\w.:/-])-?\d{1,7}(?:,\d{3})*(?:\.\d+)?(?![\w/-]|[.:]\d)/gi;
/** Known words can be joined into a private host, path or password. */
const JOINED = /\w[@\\]|[a-z]\.[a-z]+\.[a-z]|:\/\/|\w\/\w+\/|[$^&+~!]|[^\w\s-]{4}/i;
/** Servers' own names that are joined so, or hold a digit. */
const OWN_NAMES =
  /json\.exception\.(?:parse_error|type_error|out_of_range)\.\d{3}|\/(?:v1|api)\/(?:chat\/)?|\butf-?8\b/gi;
/** A clause of fewer known words than this is more likely a part of what is left out beside it. */
const ENOUGH_WORDS = 3;
/** So many words in a row are a quotation, if the turn's own text has them too. */
const QUOTED_WORDS = 4;
const LONGEST_ERROR = 4000;

export class Sentences {
  private readonly trusted = new Set<string>();
  /** Each error as a quotation spells it, and what is left of it. */
  private readonly errors = new Map<string, string>();
  private readonly inTurn = new Map<string, boolean>();
  private turnWords?: string;

  /** `turnTexts` gives the request and the reply, which a sentence may repeat in everyday words. */
  constructor(
    private readonly gate: Gate,
    private readonly turnTexts: () => string[],
  ) {}

  /** For a sentence that was made from the report alone, and so holds nothing that the report does not. */
  readonly trust = (sentence: string): void => {
    for (const clause of sentence.split(CLAUSE_END)) this.trusted.add(clause.trim());
  };

  /** One of ours, whose outside text stands between backticks. */
  readonly own = (sentence: string): string =>
    sentence
      .split(QUOTATION)
      .map((part, at) => (at % 2 === 1 ? this.quotation(part) : this.clauses(part, QUOTED_WORDS)))
      .join('');

  /** A server's, which may quote anything in any way. */
  readonly error = (message: string): string => {
    const words = this.gate.redactor.text(quotedOutput(message)?.words ?? message);
    const kept = this.clauses(words.slice(0, LONGEST_ERROR), 2).trim();
    const shown = kept === LEFT_OUT ? kept : this.gate.admit('error', kept);
    this.errors.set(visible(message, LONGEST_ERROR), shown);
    return shown;
  };

  isKnown(text: string): boolean {
    const plain = text.replace(OWN_NAMES, ' ').replace(FIGURE, '');
    const words = wordsOf(plain.replace(/['’](?:s|t)\b|[’↔→↵]/g, ' ').replace(/(?<=[a-z])(?=[A-Z])/g, ' '));
    return !JOINED.test(plain) && words.every((word) => isKnownWord(word) || this.gate.isInName(word));
  }

  private quotation(quotation: string): string {
    const text = quotation.slice(1, -1);
    const isCut = text.endsWith('…');
    const [, error] =
      [...this.errors].find(([whole]) => whole === text || (isCut && whole.startsWith(text.slice(0, -1)))) ??
      [];
    return error === undefined
      ? allowedQuotation(quotation, this.gate)
      : quote(error, isCut ? text.length : Infinity);
  }

  /** A clause of `shortest` words or more goes where the turn's own text has it. */
  private clauses(text: string, shortest: number): string {
    const parts = text.split(CLAUSE_END);
    let [result, isLeavingOut] = ['', false];
    for (let at = 0; at < parts.length; at += 2) {
      const [clause = '', end = ''] = parts.slice(at, at + 2);
      const kept: string | null =
        isLeavingOut && wordsOf(clause).length < ENOUGH_WORDS ? null : this.clause(clause, shortest);
      if (kept !== null) result += (isLeavingOut ? ` ${kept.trimStart()}` : kept) + end;
      else if (!isLeavingOut)
        result = result.replace(/["'“‘`([{]+$/, '') + (/^\s*/.exec(clause)?.[0] ?? '') + LEFT_OUT;
      isLeavingOut = kept === null;
    }
    return this.gate.redactor.text(result) + (isLeavingOut ? (/\s$/.exec(text)?.[0] ?? '') : '');
  }

  /** One unknown word among enough others, such as a model's name, goes alone. */
  private clause(clause: string, shortest: number): string | null {
    if (this.trusted.has(clause.trim())) return clause;
    const isLongNumber = (word: string): boolean => /^\d{4}/.test(word);
    const words = wordsOf(clause);
    const isUnknown = (part: string): boolean =>
      !this.isKnown(part) ||
      wordsOf(part).some((word) => isLongNumber(word) && (words.length === 1 || this.isInTurn(word)));
    const parts = clause.match(/\S+/g) ?? [];
    const unknown = parts.filter(isUnknown);
    if (unknown.length > (parts.length > ENOUGH_WORDS ? 1 : 0)) return null;
    const length = Math.min(words.length, QUOTED_WORDS);
    const runs =
      length < shortest ? [] : words.slice(length - 1).map((_, at) => words.slice(at, at + length));
    if (runs.some((run) => this.isInTurn(run.join(' ')))) return null;
    return clause.replace(/\S+/g, (part) => (unknown.includes(part) ? '…' : part));
  }

  private isInTurn(words: string): boolean {
    this.turnWords ??= ` ${wordsOf(this.turnTexts().join(' ')).join(' ')} `;
    const found = this.inTurn.get(words) ?? this.turnWords.includes(` ${words} `);
    this.inTurn.set(words, found);
    return found;
  }
}
