/**
 * The events of a stream differ in their strings and numbers, and seldom in anything else. A pattern made
 * from one of them checks and edits the others several times faster than a parser. What no pattern fits
 * takes the plain way, and the result is the same.
 */
import { parseJson } from '../../base/json';
import { editJson, type Edits } from '../../base/json-edit';

const PLAIN_RUN = String.raw`[^"\\\x00-\x1f]*`;
const STRING = String.raw`"${PLAIN_RUN}(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})${PLAIN_RUN})*"`;
const INTEGER = String.raw`(?:0|[1-9]\d*)`;
const NUMBER = String.raw`-?${INTEGER}(?:\.\d+)?(?:[eE][+-]?\d+)?`;
/** A token's `bytes` count as one value, or each length would be a shape of its own. */
const BYTES = String.raw`\[${INTEGER}(?:,${INTEGER})*\]`;
const KEY_OR_VALUE = new RegExp(String.raw`(${STRING}\s*:)|${STRING}|${BYTES}|${NUMBER}`, 'g');

/** Stands for a value by its number. JSON never holds a raw NUL, and `editJson` takes this for a string. */
const blank = (index: number): string => `"\0${index}"`;
const BLANK = /"\0(\d+)"/;

/** Past these a pattern is slow to compile, or needs too much stack. */
const MAX_LENGTH = 4096;
const MAX_VALUES = 200;

interface Shape {
  pattern: RegExp;
  /** The result's own text, before, between and after the pattern's groups. */
  joints: string[];
}

function valuePattern(value: string): string {
  return value.startsWith('"') ? STRING : value.startsWith('[') ? BYTES : NUMBER;
}

/** `edit` may drop values, but neither reads nor moves them. */
function shapeOf(json: string, edit: (json: string) => string): Shape | undefined {
  const values: string[] = [];
  const blanked = json.replace(KEY_OR_VALUE, (found, key?: string) => key ?? blank(values.push(found) - 1));
  if (values.length > MAX_VALUES) return undefined;
  // Splitting puts the blanks' numbers at the odd places.
  const edited = edit(blanked).split(BLANK);
  const kept = new Set(edited.filter((_, at) => at % 2 === 1));
  const source = blanked.split(BLANK).map((part, at) => {
    if (at % 2 === 0) return part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    const pattern = valuePattern(values[Number(part)] ?? '');
    return kept.has(part) ? `(${pattern})` : pattern;
  });
  return { pattern: new RegExp(`^${source.join('')}$`), joints: edited.filter((_, at) => at % 2 === 0) };
}

class Shapes {
  private readonly known: Shape[] = [];
  private misses = 0;
  /** It doubles with each shape, so a stream that has no usual shape makes few patterns. */
  private patience = 8;

  constructor(private readonly edit: (json: string) => string) {}

  /** What `edit` gives, if the text has a known shape. Such a text is valid JSON. */
  apply(text: string): string | undefined {
    if (text.length > MAX_LENGTH) return undefined;
    for (const { pattern, joints } of this.known) {
      const match = pattern.exec(text);
      if (match) return joints.reduce((result, joint, at) => result + (match[at] ?? '') + joint);
    }
    if (++this.misses >= this.patience) this.learn(text);
    return undefined;
  }

  private learn(text: string): void {
    this.misses = 0;
    this.patience *= 2;
    const shape = parseJson(text) === undefined ? undefined : shapeOf(text, this.edit);
    if (shape !== undefined) this.known.unshift(shape);
  }
}

/** Tells whether each text of one stream is valid JSON. */
export function streamChecker(): (text: string) => boolean {
  const shapes = new Shapes(() => '');
  return (text) => shapes.apply(text) !== undefined || parseJson(text) !== undefined;
}

/** `editJson` for each text of one stream. */
export function streamEditor(edits: Edits): (text: string) => string {
  const edit = (text: string): string => editJson(text, edits);
  const shapes = new Shapes(edit);
  return (text) => shapes.apply(text) ?? edit(text);
}
