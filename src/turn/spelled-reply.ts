/**
 * Whether the tokens that a server lists are those of its reply. mlx-lm lists some other candidate at each position,
 * and some servers give a piece as their vocabulary spells it. A parser's fault changes a part of a reply, never all.
 */
import type { ClientMessage } from '../apis/message';
import { receivedCall } from '../dialects/locate';
import { WITHHELD, type TokenLog } from './token-log';

/** Long enough that other tokens seldom spell it by chance. */
const SAMPLE = /[a-z\d]{3,8}/gi;
/** With fewer, chance decides. */
const FEWEST_SAMPLES = 4;
const MOST_SAMPLES = 40;
const MOST_WITHHELD = 0.2;
/** How much of a text's start is compared. */
const FIRST_TOKENS = 2000;
const FIRST_CHARACTERS = 2000;
/** A byte-level vocabulary's space and line break. */
const VOCABULARY_SPELLING = /[ĠĊ]/;

/** Parsers rewrite layout, punctuation and escapes. */
const lettersOf = (text: string): string => text.replace(/\\u[\da-f]{4}|\\.|[^a-z\d]/gi, '');

function spelling(log: TokenLog, count: number): string {
  const pieces = Array.from(
    { length: Math.min(count, log.count) },
    (_, at) => log.entry(log.rowAt(at)).piece,
  );
  return pieces.filter((piece) => typeof piece === 'string').join('');
}

/** Whether `whole` has a third of the parts' letters, or too few are there to tell. */
function holdsSome(whole: string, parts: readonly string[]): boolean {
  const letters = lettersOf(whole);
  const samples = parts
    .flatMap((part) => lettersOf(part.slice(0, FIRST_CHARACTERS)).match(SAMPLE) ?? [])
    .slice(0, MOST_SAMPLES);
  const found = samples.filter((sample) => letters.includes(sample));
  return samples.length < FEWEST_SAMPLES || found.length >= samples.length / 3;
}

function isMostlySeen(log: TokenLog): boolean {
  let withheld = 0;
  for (let index = 0; index < log.count; index++) if (log.rowAt(index) === WITHHELD) withheld++;
  return withheld <= MOST_WITHHELD * log.count;
}

/** Doubt excuses. */
export function spellsReply(log: TokenLog, { reasoning, content, calls }: ClientMessage): boolean {
  const start = spelling(log, FIRST_TOKENS);
  const delivered = [reasoning, content, ...calls.flatMap((call) => [call.name, call.arguments])].join('');
  if (VOCABULARY_SPELLING.test(start) && !/\s/.test(start) && /\s/.test(delivered)) return false;
  // Either may have more than the other: some servers list only the answer's tokens, and a parser drops markup.
  if (holdsSome(delivered, [start]) || !isMostlySeen(log)) return true;
  const ofCalls = calls
    .map(receivedCall)
    .flatMap((call) => [call.name, ...Object.keys(call.arguments), ...call.values.map(({ text }) => text)]);
  return holdsSome(spelling(log, Infinity), [reasoning, content, ...ofCalls]);
}
