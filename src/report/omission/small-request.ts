/** A request with placeholders for its conversation. Whatever is not known to be structure counts as conversation. */
import { type JSONPath, visit } from 'jsonc-parser';
import { isObject, parseJson } from '../../base/json';
import { plural } from '../../base/quote';
import type { TextRange } from '../../dialects/types';
import { CONVERSATION_FIELDS } from '../export-request';
import { applyCuts, cutAt, outside } from './omission';
import type { Stretch } from './private-text';

/** Within a message or an item of any API, as keys with no indices. */
const STRUCTURE =
  /^(?:role|status|namespace|tool_name|(?:tool_calls\.|content\.)?(?:id|name|tool_use_id|(?:tool_)?call_id)|(?:tool_calls\.function|function_call)\.name|(?:(?:content|output|summary|source|tool_calls|cache_control)\.)*(?:type|ttl|media_type|image_url\.detail|input_audio\.format))$/;
const ARGUMENTS = /^(?:tool_calls\.function\.|function_call\.)?arguments$/;
const OWN_TEXT = /^(?:content(?:\.text)?)?$/;
/** Agents put files and the state of the machine in parts of their own, beside what the user typed. */
const ADDED_BY_AGENT = /^\s*<(\w+[-_][\w-]+)>[^]*<\/\1>\s*$/;
export const MARKER =
  /<[|｜][^<>\n]{1,40}[|｜]>|<\/?(?:start_of_turn|end_of_turn|think|tool_response|s)>|\[\/?INST\]/g;
const ROLE = /^\s*(system|developer|user|assistant|model|tool)(?:\n|$)/;
/** One pixel, so that the server still has an image to decode. */
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==';
const LONGEST_USER_MESSAGE = 4000;
const LINE_AROUND = 120;

interface Literal extends TextRange {
  value: unknown;
  path: JSONPath;
  /** The path's keys after the first. */
  keys: string;
}

function literalsOf(json: string): Literal[] {
  const literals: Literal[] = [];
  visit(json, {
    onLiteralValue(value: unknown, start, length, _line, _column, pathOf) {
      const path = pathOf();
      const keys = path.slice(1).filter((step) => typeof step === 'string');
      literals.push({ value, start, end: start + length, path, keys: keys.join('.') });
    },
  });
  return literals;
}

function rewritten(
  json: string,
  literals: readonly Literal[],
  rewrite: (literal: Literal) => unknown,
): string {
  const cuts = literals.flatMap((literal) => {
    const value = rewrite(literal);
    return value === literal.value ? [] : [cutAt(literal, JSON.stringify(value))];
  });
  return applyCuts(json, cuts);
}

/** The texts of the last message in which the user says something. */
function lastUserTexts(literals: readonly Literal[]): Literal[] {
  const valueAt = new Map(
    literals.filter(({ keys }) => /(?:role|type)$/.test(keys)).map(({ path, value }) => [path.join(), value]),
  );
  const typed = literals.filter(({ path, keys, value }) => {
    if (typeof value !== 'string' || !OWN_TEXT.test(keys) || ADDED_BY_AGENT.test(value)) return false;
    if (path.length === 1) return path[0] === 'input';
    return valueAt.get([path[0], path[1], 'role'].join()) === 'user';
  });
  return typed.filter(({ path }) => path[1] === typed.at(-1)?.path[1]);
}

/** A prompt that a template has made keeps its markers, its roles and what follows the last `user`. */
function keptOfPrompt(prompt: string): TextRange[] {
  const markers = [...prompt.matchAll(MARKER)].map(({ 0: marker, index }) => ({
    start: index,
    end: index + marker.length,
  }));
  if (markers.length === 0) return bothEnds({ start: 0, end: prompt.length });
  const kept = [...markers];
  let [role, lastSaid] = ['', [] as TextRange[]];
  for (const { start, end } of outside(prompt, { start: 0, end: prompt.length }, markers)) {
    const [opening = '', named] = ROLE.exec(prompt.slice(start, end)) ?? [];
    role = named ?? role;
    kept.push({ start, end: start + opening.length });
    if (start + opening.length === end) continue;
    if (role === 'user' && !prompt.endsWith('<tool_response>', start)) lastSaid = bothEnds({ start, end });
    role = '';
  }
  return [...kept, ...lastSaid];
}

function bothEnds({ start, end }: TextRange): TextRange[] {
  const half = LONGEST_USER_MESSAGE / 2;
  return [
    { start, end: Math.min(end, start + half) },
    { start: Math.max(start, end - half), end },
  ];
}

/** The line that holds this range, or as much of a long one as is near it, in whole words. */
function lineAround(text: string, { start, end }: TextRange): TextRange {
  const near = {
    before: text.slice(Math.max(0, start - LINE_AROUND), start),
    after: text.slice(end, end + LINE_AROUND),
  };
  const before =
    start > LINE_AROUND && !near.before.includes('\n') ? near.before.replace(/^\S*/, '') : near.before;
  const after =
    end + LINE_AROUND < text.length && !near.after.includes('\n')
      ? near.after.replace(/\S*$/, '')
      : near.after;
  return {
    start: start - (before.split('\n').at(-1) ?? '').length,
    end: end + (after.split('\n')[0] ?? '').length,
  };
}

export class ConversationCutter {
  readonly stretches: Stretch[] = [];
  /** Those whose line has not been met yet. */
  private readonly quotations: Set<string>;

  /** The first line that holds each quotation stays. */
  constructor(quotations: Iterable<string>) {
    this.quotations = new Set(quotations);
  }

  request(body: string): string {
    if (!isObject(parseJson(body))) return this.text(body);
    const literals = literalsOf(body).filter(({ path }) => CONVERSATION_FIELDS.includes(String(path[0])));
    const said = new Set(lastUserTexts(literals));
    for (const quotation of this.quotations)
      if ([...said].some(({ value }) => String(value).includes(quotation))) this.quotations.delete(quotation);
    return rewritten(body, literals, (literal) => {
      const { value, keys, path } = literal;
      if (typeof value !== 'string') return path[0] === 'prompt' ? value : this.value(value);
      if (said.has(literal)) return this.text(value, bothEnds({ start: 0, end: value.length }));
      if (path[0] === 'prompt') return this.prompt(value);
      if (STRUCTURE.test(keys)) return value;
      if (/image_url(?:\.url)?$|source\.url$/.test(keys)) return `data:image/png;base64,${PIXEL}`;
      if (/source\.data$|multimodal_data$/.test(keys)) return PIXEL;
      const isJson = ARGUMENTS.test(keys) && isObject(parseJson(value));
      return isJson
        ? rewritten(value, literalsOf(value), (inner) => this.value(inner.value))
        : this.text(value);
    });
  }

  prompt(prompt: string): string {
    return this.text(prompt, keptOfPrompt(prompt));
  }

  /** A long number may be a PIN, an account or a telephone. */
  private value(value: unknown): unknown {
    if (typeof value === 'string') return this.text(value);
    if (typeof value !== 'number' || String(value).length < 4) return value;
    this.stretches.push({ text: String(value), placeholder: '0' });
    return 0;
  }

  private text(text: string, always: readonly TextRange[] = []): string {
    const kept = [...always];
    for (const quotation of this.quotations) {
      const start = text.indexOf(quotation);
      if (start < 0) continue;
      this.quotations.delete(quotation);
      kept.push(lineAround(text, { start, end: start + quotation.length }));
    }
    const cuts = outside(text, { start: 0, end: text.length }, kept).map(({ start, end }) => {
      // A line that stays keeps its own line.
      const range = {
        start: start + Number(start > 0 && text[start] === '\n'),
        end: end - Number(end < text.length && text[end - 1] === '\n'),
      };
      const placeholder = `(left out: ${plural(range.end - range.start, 'character')})`;
      this.stretches.push({ text: text.slice(range.start, range.end), placeholder });
      return cutAt(range, placeholder);
    });
    return applyCuts(text, cuts).toWellFormed();
  }
}
