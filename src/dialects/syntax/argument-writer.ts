/** Servers hand every family's arguments over as JSON. This spells them back as the model wrote them. */
import { asString, parseJson } from '../../base/json';
import type { CallWriter, Emit } from '../dialect';

export const JSON_TYPES = ['string', 'number', 'integer', 'boolean', 'null', 'array', 'object'] as const;
export type JsonType = (typeof JSON_TYPES)[number];

const TYPE_BY_START: Readonly<Record<string, JsonType>> = {
  t: 'boolean',
  f: 'boolean',
  n: 'null',
  '[': 'array',
  '{': 'object',
};

export interface ArgumentSpelling {
  beforeKey(first: boolean): string;
  beforeValue(type: JsonType): string;
  afterValue(isString: boolean): string;
  /** Strings keep JSON's escapes. */
  keepsEscapes?: boolean;
  /** Around strings inside lists and objects, whose keys are then bare. Without it, these stay JSON. */
  nestedQuote?: string;
  /** What ends the call. */
  closer: string;
}

export class ArgumentWriter implements CallWriter {
  /** The brackets that are open. The first is the arguments' own. */
  private readonly brackets: string[] = [];
  private inString: 'key' | 'value' | null = null;
  private keyIsNext = false;
  private escape = '';
  private members = 0;
  /** What ends the argument that is being written. */
  private afterValue: string | null = null;

  constructor(
    private readonly emit: Emit,
    private readonly spelling: ArgumentSpelling,
  ) {}

  addArguments(json: string): void {
    for (const character of json) {
      if (this.inString) this.addToString(character);
      else this.addOutsideString(character);
    }
  }

  closing(): string {
    return (this.afterValue ?? '') + this.spelling.closer;
  }

  private get nested(): boolean {
    return this.brackets.length > 1;
  }

  private addToString(character: string): void {
    if (this.escape !== '' || character === '\\') {
      this.escape += character;
      if (this.escape.length < (this.escape.startsWith('\\u') ? 6 : 2)) return;
      const keeps =
        this.spelling.keepsEscapes === true || (this.nested && this.spelling.nestedQuote === undefined);
      this.emit((keeps ? undefined : asString(parseJson(`"${this.escape}"`))) ?? this.escape, true);
      this.escape = '';
    } else if (character === '"') {
      if (this.nested) this.emitNestedQuote();
      else if (this.inString === 'value') this.endValue();
      this.inString = null;
    } else this.emit(character, true);
  }

  private addOutsideString(character: string): void {
    const { nested, brackets, spelling } = this;
    if (/\s/.test(character)) {
      if (nested && spelling.nestedQuote === undefined) this.emit(character, false);
    } else if (character === '"') {
      this.inString = this.keyIsNext ? 'key' : 'value';
      if (nested) this.emitNestedQuote();
      else if (this.keyIsNext) this.emit(spelling.beforeKey(this.members++ === 0), false);
      else this.startValue('string');
    } else if (',:]}'.includes(character)) {
      if (nested) this.emit(character, false);
      else this.endValue();
      if (character === ']' || character === '}') brackets.pop();
      this.keyIsNext = character === ',' && brackets.at(-1) === '{';
    } else {
      if (brackets.length > 0) {
        this.startValue(TYPE_BY_START[character] ?? 'number');
        this.emit(character, true);
      }
      if (character === '{' || character === '[') brackets.push(character);
      this.keyIsNext = character === '{';
    }
  }

  private emitNestedQuote(): void {
    const { nestedQuote } = this.spelling;
    this.emit(nestedQuote === undefined ? '"' : this.inString === 'key' ? '' : nestedQuote, false);
  }

  private startValue(type: JsonType): void {
    if (this.afterValue !== null) return;
    this.emit(this.spelling.beforeValue(type), false);
    this.afterValue = this.spelling.afterValue(type === 'string');
  }

  private endValue(): void {
    this.emit(this.afterValue ?? '', false);
    this.afterValue = null;
  }
}
