/** One call, or a reply, as a program printed it: in JSON, or as Python and JavaScript show their objects. */
import { readString } from '../apis/quoted-string';
import { asObject, asString, isObject, parseJson } from '../base/json';
import { MAX_NESTING } from '../base/limits';
import { givesTurn } from './json/shapes';
import { elements, member, sourceOf, type Source } from './json/source';
import { hasMarker } from './model-text';

/** An object first on its line, or after a label. */
const OBJECT_START = /^[^\n{(]{0,80}?(?=\{|\b[A-Z]\w*\(\s*\w+=)/gm;
const WORD = /[\w.+-]+(?:\s*[(=:])?/y;
const CONSTANTS: Readonly<Record<string, string>> = {
  True: 'true',
  False: 'false',
  None: 'null',
  undefined: 'null',
};
const ARGUMENT_KEYS = ['arguments', 'input', 'args'];
const CALL_KEYS = ['id', 'call_id', 'toolCallId', 'type'];
const MAX_OBJECTS = 200;
const MAX_DEPTH = 6;

function wordAsJson(word: string): string {
  if (word.endsWith('(')) return '{';
  if (/[=:]$/.test(word)) return `${JSON.stringify(word.slice(0, -1).trim())}:`;
  return Object.hasOwn(CONSTANTS, word) ? (CONSTANTS[word] ?? word) : word;
}

/** The object that starts at `from`, respelt as JSON. `Name(key=value)` is an object too. */
function readObject(text: string, from: number): { json: string; end: number } | undefined {
  const parts: string[] = [];
  let depth = 0;
  for (let at = from; at < text.length && depth <= MAX_NESTING;) {
    const char = text.charAt(at);
    WORD.lastIndex = at;
    const word = WORD.exec(text)?.[0];
    if (char === '"' || char === "'") {
      const string = readString(text, at);
      parts.push(char === '"' ? text.slice(at, string.end) : JSON.stringify(string.text));
      at = string.end;
      continue;
    }
    const part = word === undefined ? char.replace(')', '}') : wordAsJson(word);
    at += word?.length ?? 1;
    if (part.trim() !== '') parts.push(part);
    if (part === '{' || part === '[') depth++;
    else if ((part === '}' || part === ']') && --depth === 0) return { json: parts.join(''), end: at };
  }
  return undefined;
}

/** A bare name with arguments is what many models write, so a client's call has something more. */
function callsIn(source: Source, isClients: boolean, depth = 0): string[] {
  if (depth > MAX_DEPTH) return [];
  const object = asObject(source.value);
  if (!object) return elements(source).flatMap((element) => callsIn(element, isClients, depth + 1));
  const target = member(source, 'function') ?? member(source, 'functionCall') ?? source;
  const { name, toolName } = asObject(target.value) ?? {};
  const input = ARGUMENT_KEYS.map((key) => member(target, key)).find(Boolean);
  // An excerpt may leave the name out. Only broken arguments can be judged without it.
  const isBroken =
    typeof input?.value === 'string' && input.value.startsWith('{') && parseJson(input.value) === undefined;
  const tool = asString(name ?? toolName) ?? (isBroken ? '' : undefined);
  if (
    tool === undefined ||
    input === undefined ||
    !(isObject(input.value) || typeof input.value === 'string')
  )
    return Object.keys(object)
      .filter((key) => /call|content|message/i.test(key))
      .flatMap((key) => member(source, key) ?? [])
      .flatMap((inner) => callsIn(inner, isClients, depth + 1));
  if (!isClients && target === source && !CALL_KEYS.some((key) => key in object)) return [];
  const id = JSON.stringify(asString(object.call_id ?? object.toolCallId ?? object.id) ?? '');
  return [`{"id":${id},"function":{"name":${JSON.stringify(tool)},"arguments":${input.text}}}`];
}

/** A line of JSON for each reply in the text, and one message for all of its loose calls. */
export function printedReplies(text: string): string[] {
  const replies: string[] = [];
  const calls: string[] = [];
  let from = 0;
  for (let count = 0; count < MAX_OBJECTS; count++) {
    OBJECT_START.lastIndex = from;
    const match = OBJECT_START.exec(text);
    if (match === null) break;
    const start = match.index + match[0].length;
    // After a marker, an object is the model's own text.
    if (hasMarker(text.slice(from, start))) return [];
    const object = readObject(text, start);
    const source = object && sourceOf(object.json);
    if (!object || source?.value === undefined) return [];
    if (givesTurn(source.value)) replies.push(object.json);
    else calls.push(...callsIn(source, /^\w/.test(text.charAt(start))));
    // The next element of a list starts on the same line.
    const next = /^\s*,\s*(?=\{|[A-Z]\w*\()/.exec(text.slice(object.end, object.end + 200));
    from = next ? 0 : object.end;
    if (next) text = text.slice(object.end + next[0].length);
  }
  return calls.length > 0 ? [...replies, `{"role":"assistant","tool_calls":[${calls.join(',')}]}`] : replies;
}
