/** One line of ik_llama.cpp's server log, in text or JSON mode. */
import { asObject, asString, parseJson, type JsonObject } from '../../base/json';
import { stringEnd } from '../json/source';

export const FORK_LINE =
  /^(?:\s?(?:VERB|INFO|WARN|ERR) \[ {0,24}[\w()~]{1,60}\] |\{"(?:tid|function)":(?=.{0,2000}?"(?:level|msg)":)|"(?:data|event): )/;
const KEY = / (\w*)=/y;

function pairs(text: string, from: number): JsonObject | undefined {
  const fields = new Map<string, unknown>();
  for (let at = from; at < text.length;) {
    KEY.lastIndex = at;
    const key = KEY.exec(text)?.[1];
    if (key === undefined) break;
    const start = KEY.lastIndex;
    const end = text[start] === '"' ? stringEnd(text, start) : text.indexOf(' ', start);
    if (end === undefined) return undefined;
    at = end < 0 ? text.length : end;
    fields.set(key, parseJson(text.slice(start, at)));
  }
  return Object.fromEntries(fields);
}

/** Its fields, with `msg`; `undefined` if it is damaged. A streamed chunk is given as `to_send`. */
export function readForkLine(text: string): JsonObject | undefined {
  if (text.startsWith('{')) return asObject(parseJson(text));
  if (text.startsWith('"')) {
    const chunk = asString(parseJson(text));
    return chunk === undefined ? undefined : { msg: 'data stream', to_send: chunk };
  }
  const bar = text.indexOf(' |');
  const fields = bar < 0 ? {} : pairs(text.trimEnd(), bar + 2);
  const msg = text.slice(text.indexOf('] ') + 2, bar < 0 ? undefined : bar);
  return fields && { to_send: fields[''], ...fields, msg };
}
