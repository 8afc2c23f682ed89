/** Spells JSON arguments, as they arrive, with a tag for each member and item. */
import { asString, parseJson } from '../../base/json';
import type { CallWriter, Emit } from '../dialect';

export const ITEM = 'item';

/** An open list or object, and the name of the tag that is open inside it. */
interface Level {
  isList: boolean;
  tag: string | null;
}

export class NestedTagWriter implements CallWriter {
  private readonly levels: Level[] = [];
  private inString: 'key' | 'value' | null = null;
  private key = '';
  private escape = '';

  constructor(
    private readonly emit: Emit,
    private readonly prefix: string,
    private readonly closer: string,
  ) {}

  addArguments(json: string): void {
    for (const character of json) {
      if (this.inString) this.addToString(character);
      else if (!/[\s:]/.test(character)) this.addOutsideString(character);
    }
  }

  closing(): string {
    return this.levels.reduce((rest, level) => this.closingTag(level) + rest, this.closer);
  }

  private closingTag({ tag }: Level): string {
    return tag === null ? '' : `${this.prefix}</${tag}>`;
  }

  private addToString(character: string): void {
    let text = character;
    if (this.escape !== '' || character === '\\') {
      this.escape += character;
      if (this.escape.length < (this.escape.startsWith('\\u') ? 6 : 2)) return;
      text = asString(parseJson(`"${this.escape}"`)) ?? this.escape;
      this.escape = '';
    } else if (character === '"') {
      this.endString();
      return;
    }
    if (this.inString === 'key') this.key += text;
    this.emit(text, true);
  }

  private endString(): void {
    const level = this.levels.at(-1);
    if (level && this.inString === 'key') {
      level.tag = this.key;
      this.emit('>', false);
    } else this.closeTag();
    this.inString = null;
  }

  private closeTag(): void {
    const level = this.levels.at(-1);
    if (level === undefined) return;
    this.emit(this.closingTag(level), false);
    level.tag = null;
  }

  private addOutsideString(character: string): void {
    const level = this.levels.at(-1);
    if (',]}'.includes(character)) {
      this.closeTag();
      if (character !== ',') this.levels.pop();
    } else if (level?.tag === null && !level.isList) {
      this.emit(`${this.prefix}<`, false);
      this.inString = 'key';
      this.key = '';
    } else {
      if (level?.tag === null) {
        level.tag = ITEM;
        this.emit(`${this.prefix}<${ITEM}>`, false);
      }
      if (character === '"') this.inString = 'value';
      else if ('[{'.includes(character)) this.levels.push({ isList: character === '[', tag: null });
      else this.emit(character, true);
    }
  }
}
