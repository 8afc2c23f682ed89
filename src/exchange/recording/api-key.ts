import type { JsonObject } from '../../base/json';
import { CUT, editJson } from '../../base/json-edit';

/** The name, quoted or not, and then a value: a string up to its closing quote or the end, or a bare word. */
const API_KEY = /(api_key\\*["']?\s*(?:[:=]\s*)?)(?:"[^"\\]*(?:\\.[^"\\]*)*"?|'[^']*'?|[^\s,&}]+)/gis;

/** A request's body as it may be stored. Where it is not JSON, any `api_key` may be the member, and is emptied. */
export function withoutApiKey(body: string, parsed: JsonObject | undefined): string {
  if (parsed === undefined) return body.replace(API_KEY, '$1""');
  return parsed.api_key === undefined ? body : editJson(body, { api_key: CUT });
}
