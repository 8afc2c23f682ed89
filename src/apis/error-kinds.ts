/** What an error is about, told by the words of the server or the agent that wrote it. */
import { SIGNATURES, SUBJECTS } from './error-signatures';
import { quotedOutput } from './quoted-output';

export type ErrorKind = (typeof SIGNATURES)[number]['kind'];

/** An error says what it is early. */
const SEARCHED = 4000;

/** Besides the model's output, errors quote the request's tools and messages, and the template's source. */
const QUOTED: readonly (readonly [RegExp, string])[] = [
  [/\b(available tools(?: are)?|try one of|valid tools(?: are)?)\b.*/gi, '$1'],
  [/\b(tool|function) (["'`])[\w.:/-]{1,100}\2/gi, '$1 "…"'],
  [/\b(for tool) [\w.-]{1,100}:/gi, '$1 …:'],
  [/(; (?:tools|messages) = |(?:schema|tool type): (?=\{)|last read: |accepting piece: )[^]*/i, '$1'],
  [/\{[{%].{0,400}?(?:[%}]\}|\.\.\.|$)/gm, '…'],
];

/** What the error quotes has no say in what it is. */
export function ownWords(message: string): string {
  const words = (quotedOutput(message)?.words ?? message).slice(0, SEARCHED);
  return QUOTED.reduce((text, [pattern, kept]) => text.replace(pattern, kept), words);
}

const matches = (words: string, patterns: readonly RegExp[]): boolean =>
  patterns.some((pattern) => pattern.test(words));

const WORDINGS = SIGNATURES.map((signature) => ({ own: [], common: [], ...signature }));
const OWN_WORDINGS = WORDINGS.flatMap(({ own }) => own);

export function errorKind(message: string): ErrorKind | undefined {
  const words = ownWords(message);
  return WORDINGS.find(({ own, common }) => matches(words, own) || matches(words, common))?.kind;
}

/** Of errors that came together, the one with the lowest rank says the most about the cause. */
export function errorRank(message: string): number {
  const kind = errorKind(message);
  return kind === undefined ? WORDINGS.length : WORDINGS.findIndex((wording) => wording.kind === kind);
}

/** Only a model's server or an agent would say this. */
export function hasOwnWording(text: string): boolean {
  return matches(text.slice(0, SEARCHED), OWN_WORDINGS);
}

export function speaksOfModels(text: string): boolean {
  return hasOwnWording(text) || matches(text.slice(0, SEARCHED), SUBJECTS);
}
