/** Parsing each event only to learn that it is JSON would take half of the proxy's time. */
import { parseJson } from '../../base/json';

const PLAIN = String.raw`[^"\\\x00-\x1f]*`;
const STRING = String.raw`"${PLAIN}(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})${PLAIN})*"`;
const NUMBER = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?`;

function listOf(item: string, open: string, close: string): string {
  return `\\${open}(?:${item}(?:,(?!\\${close})|(?=\\${close})))*\\${close}`;
}

/** An object with no whitespace, whose members are scalars, or lists of numbers or of such objects. */
function objectPattern(depth: number): string {
  const inner = depth > 1 ? `|${objectPattern(depth - 1)}` : '';
  const value = `(?:${STRING}|${NUMBER}|true|false|null|${listOf(`(?:${NUMBER}${inner})`, '[', ']')}${inner})`;
  return listOf(`${STRING}:${value}`, '{', '}');
}

/** Deep enough for a token's candidates. */
const USUAL_EVENT = new RegExp(`^${objectPattern(5)}$`);
/** Past this the pattern needs too much stack. */
const MAX_LENGTH = 2 ** 14;

export function isJson(text: string): boolean {
  return (text.length < MAX_LENGTH && USUAL_EVENT.test(text)) || parseJson(text) !== undefined;
}
