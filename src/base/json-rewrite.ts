import { asObject, type JsonObject, parseJson } from './json';

const STRING_OR_NUMBER = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*/g;

/**
 * The text of what `rewrite` makes of a JSON object. A template shows the order of keys and the spelling of numbers,
 * and parsing would lose both, so whatever is at risk crosses as a marked string.
 */
export function rewriteJson(text: string, rewrite: (parsed: JsonObject) => JsonObject): string {
  const mark = crypto.randomUUID();
  const marked = text.replace(STRING_OR_NUMBER, (found, string?: string, colon?: string) => {
    if (string === undefined) return String(Number(found)) === found ? found : `"${mark}=${found}"`;
    return colon && /^"\d+"$/.test(string) ? `"${mark}${found.slice(1)}` : found;
  });
  return JSON.stringify(rewrite(asObject(parseJson(marked)) ?? {}))
    .replace(new RegExp(String.raw`\\*"${mark}=([^"\\]+)\\*"`, 'g'), '$1')
    .replaceAll(mark, '');
}
