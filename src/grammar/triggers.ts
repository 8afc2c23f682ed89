/**
 * Watches the text for which a lazy grammar waits, and says what the grammar must then replay. The server's types are:
 *
 * - 0, a token: by its ID, or by its text where there is no ID. That token is replayed.
 * - 1, a word, anywhere in the text. The text is replayed from the word on.
 * - 2, a pattern, anywhere in the text; 3, a pattern over the whole text. Both are ECMAScript expressions over bytes. The
 *   text is replayed from the first group that is not empty, or else from the match. Older builds, such as b7423, ignore groups.
 */
import { LRUCache } from 'lru-cache';
import { pieceBytes, pieceFromBytes, type Piece } from '../trace/piece';
import type { GrammarTrigger } from '../trace/records';
import { Budget, GrammarProblem } from './budget';
import { isLayout } from './implied';
import { compilePatterns, type Instruction } from './regex/program';
import { PatternSearch, type Match } from './regex/search';
import { literalPattern, parsePattern, wholeText, type Pattern } from './regex/syntax';
import type { GrammarToken } from './types';
import { formatCount } from '../base/quote';

const MAX_TRIGGERS = 1_000;
const MAX_TRIGGER_SIZE = 100_000;

/** A token, or the part of it from the trigger on; or implied text. */
export type TriggerReplay = { token: GrammarToken; piece: Piece } | string;
/** `older` is what builds before 2026 replay, where that differs. */
export interface Firing {
  replay: TriggerReplay[];
  older?: TriggerReplay[];
}
export type TriggerResult = Firing | 'waiting' | 'unknown';

const bytesOfToken = new WeakMap<GrammarToken, Uint8Array>();

function bytesOf(entry: GrammarToken | string): Uint8Array {
  if (typeof entry === 'string') return pieceBytes(entry);
  let bytes = bytesOfToken.get(entry);
  if (!bytes) bytesOfToken.set(entry, (bytes = pieceBytes(entry.piece ?? '')));
  return bytes;
}

function patternsOf({ kind, value }: GrammarTrigger): Pattern[] {
  if (kind === 'token') return [];
  if (kind === 'word') return [literalPattern(value)];
  const anchored = `${value.startsWith('^') ? '' : '^'}${value}${value.endsWith('$') ? '' : '$'}`;
  const source = kind === 'pattern-full' ? anchored : value;
  const pattern = parsePattern(source);
  // The server tries such a pattern on the whole text first. It matters for `^a|b$`.
  const topLevelChoice = pattern.kind === 'choice' && pattern.parts.length > 1;
  return source === anchored && topLevelChoice ? [wholeText(pattern), pattern] : [pattern];
}

/** Where the text holds a word but for its whitespace, spells that word as the trigger does. */
function respell(text: string, words: string[]): string {
  if (words.length === 0 || words.some((word) => text.includes(word))) return text;
  const bare = (source: string): string => source.replace(/[ \t\r\n]/g, '');
  const bareText = bare(text);
  const word = words.find((candidate) => bare(candidate) !== '' && bareText.includes(bare(candidate)));
  if (word === undefined) return text;
  const offsets = text.split('').flatMap((char, at) => (isLayout(char) ? [] : [at]));
  const found = bareText.indexOf(bare(word));
  const before = text.slice(0, offsets[found]);
  const rest = text.slice((offsets[found + bare(word).length - 1] ?? 0) + 1);
  // Whitespace that ends the word may still come, in the next token.
  if (rest === '') return before + word.trimEnd();
  return before + word + (word === word.trimEnd() ? rest : rest.trimStart());
}

interface CompiledTriggers {
  /** `null` where all triggers are tokens. */
  program: Instruction | null;
  /** For each of its patterns, whether it is over the whole text. */
  isFull: boolean[];
}

/** A server gives every turn the same triggers. */
const recent = new LRUCache<string, CompiledTriggers>({ max: 4 });

function compile(triggers: GrammarTrigger[]): CompiledTriggers {
  if (triggers.length > MAX_TRIGGERS) {
    throw new GrammarProblem(`The grammar has over ${formatCount(MAX_TRIGGERS)} triggers.`);
  }
  const size = new Budget(
    MAX_TRIGGER_SIZE,
    `The triggers are too large: they expand to over ${formatCount(MAX_TRIGGER_SIZE)} elements.`,
  );
  for (const { value } of triggers) size.spend(value.length + 1);
  const parsed = triggers.map((trigger) => ({
    full: trigger.kind === 'pattern-full',
    patterns: patternsOf(trigger),
  }));
  const patterns = parsed.flatMap((trigger) => trigger.patterns);
  return {
    program: patterns.length > 0 ? compilePatterns(patterns, size) : null,
    isFull: parsed.flatMap((trigger) => trigger.patterns.map(() => trigger.full)),
  };
}

export class TriggerWatch {
  private readonly tokenTriggers: GrammarTrigger[];
  private readonly words: string[];
  private readonly search: PatternSearch | null;
  private readonly isFull: CompiledTriggers['isFull'];
  /** The text in which a match may yet begin. */
  private held: (GrammarToken | string)[] = [];

  constructor(triggers: GrammarTrigger[]) {
    const key = JSON.stringify(triggers);
    const { program, isFull } = recent.get(key) ?? compile(triggers);
    recent.set(key, { program, isFull });
    this.tokenTriggers = triggers.filter(({ kind }) => kind === 'token');
    this.words = triggers.filter(({ kind }) => kind === 'word').map(({ value }) => value);
    this.isFull = isFull;
    this.search = program && new PatternSearch(program);
  }

  token(token: GrammarToken): TriggerResult {
    let unsure = false;
    for (const trigger of this.tokenTriggers) {
      const byId = token.id !== null && trigger.token !== undefined;
      if (byId ? token.id === trigger.token : token.piece === trigger.value) {
        const piece = token.piece || trigger.value;
        const id = token.id ?? trigger.token ?? null;
        return { replay: [{ token: { id, piece, endsGeneration: false }, piece }] };
      }
      unsure ||= !byId;
    }
    if (token.endsGeneration) return 'waiting';
    if (token.piece !== null) return this.feed(token);
    return unsure || this.search?.hopeless === false ? 'unknown' : 'waiting';
  }

  implied(rebuilt: string | null): TriggerResult {
    if (rebuilt === null)
      return this.tokenTriggers.length > 0 || this.search?.hopeless === false ? 'unknown' : 'waiting';
    const text = respell(rebuilt, this.words);
    const tokenAt = this.tokenTriggers.reduce((first, { value }) => {
      const at = value ? text.indexOf(value) : -1;
      return at < 0 ? first : Math.min(first, at);
    }, text.length);
    const result = this.feed(text.slice(0, tokenAt));
    if (tokenAt === text.length || result === 'unknown') return result;
    const rest = text.slice(tokenAt);
    if (result === 'waiting') return { replay: [rest] };
    return { replay: [...result.replay, rest], older: result.older && [...result.older, rest] };
  }

  private feed(entry: GrammarToken | string): TriggerResult {
    const { search } = this;
    if (!search) return 'waiting';
    const matchedOnTheWay = search.feed(bytesOf(entry));
    this.held.push(entry);
    if (search.matches) return this.firing(search.locate(this.held.map(bytesOf)));
    // The server looks after each token, and implied text does not say where its tokens ended.
    if (matchedOnTheWay && typeof entry === 'string') return 'unknown';
    if (search.release()) this.held = [];
    return 'waiting';
  }

  /** Older builds try the full patterns first, and then all others as one group, which starts at the leftmost match. */
  private firing(matches: Match[]): Firing {
    const start = matches[0]?.groupStart ?? 0;
    const olderStart =
      matches.find(({ pattern }) => this.isFull[pattern])?.groupStart ??
      matches.reduce((leftmost, match) => Math.min(leftmost, match.start), start);
    return {
      replay: this.replayFrom(start),
      older: olderStart === start ? undefined : this.replayFrom(olderStart),
    };
  }

  private replayFrom(start: number): TriggerReplay[] {
    const replay: TriggerReplay[] = [];
    let offset = 0;
    for (const entry of this.held) {
      const whole = bytesOf(entry);
      const bytes = whole.subarray(Math.max(0, start - offset));
      offset += whole.length;
      if (bytes.length === 0) continue;
      replay.push(
        typeof entry === 'string'
          ? new TextDecoder().decode(bytes)
          : { token: entry, piece: pieceFromBytes(bytes) },
      );
    }
    return replay;
  }
}
