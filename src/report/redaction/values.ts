/** Reads the whole of a value, once its start is known. */
import type { Quoting } from './stand-ins';

export interface Value {
  start: number;
  text: string;
  setting: Quoting;
}

/** How far a value without quotes goes. */
export type Extent = 'line' | 'word' | 'field';

export const MAX_VALUE = 4000;
/** What a file view, a diff or `grep` puts before a line. */
export const MARGIN = String.raw`(?:[^\s:=]{1,200}[:-]\d{1,7}[:-]|[\w./-]{0,200}[./][\w-]{1,60}:|[ \t]{0,9}L?\d{1,7}(?:[\t→:]| ?[|│]| ))?[+<>-]?`;

const QUOTED =
  /^(?:[bfru@LN]|\[\]byte\()?(?:"""\s*([^]*?)\s*"""|'''\s*([^]*?)\s*'''|"((?:[^"\\\n]|\\.)*)(?:"|$)|'((?:[^'\\\n]|\\.|'')*)(?:'|$)|`([^`\n]*)`|[“‘«]([^”’»\n]*)[”’»])/dm;
/** After `NAME=value` in a shell: the command, or the next variable. */
const COMMAND =
  /^\S+(?= +(?:\w+=|&&|\|\|?\s|\.{0,2}\/\w|(?:\S+ ){0,3}--?[a-z]|(?:sudo|env|psql|pg_\w+|mysql\w*|npm|npx|yarn|pnpm|node|python3?|pytest|ruby|rails|bundle|php|java|go|cargo|make|docker|kubectl|helm|terraform|git|gh|aws|curl|bash|sh|uv)\b))/;

export function quotedAt(text: string, start: number): Value | null {
  if (!/^(?:[bfru@LN]|\[\]byte\()?["'`“‘«]/.test(text.slice(start, start + 8))) return null;
  const match = QUOTED.exec(text.slice(start, start + MAX_VALUE));
  const range = match?.index === 0 ? match.indices?.slice(1).find(Boolean) : undefined;
  if (range === undefined) return null;
  return { start: start + range[0], text: text.slice(start + range[0], start + range[1]), setting: 'quoted' };
}

/** Without the marks that end the sentence, list or call around it. */
function trimmed(value: string): string {
  let end = value.length;
  for (; end > 0; end--) {
    const last = value.charAt(end - 1);
    const opener = '([{'.charAt(')]}'.indexOf(last));
    if (!/[\s,;:.\\"'`]/.test(last) && (opener === '' || value.includes(opener))) break;
  }
  return value.slice(0, end);
}

export function bareAt(text: string, start: number, extent: Extent, setting: Quoting): Value {
  const form = { line: /^[^\r\n]*/, word: /^\S*/, field: /^[^;\r\n]*/ }[extent];
  let value = form.exec(text.slice(start, start + MAX_VALUE))?.[0] ?? '';
  const cutAt = (end: RegExp): void => {
    const at = value.search(end);
    if (at !== -1) value = value.slice(0, at);
  };
  cutAt(/<\/[\w:]+>|<\|\w+\|>|\\n(?:$|\\n|[\w-]+[=:])/);
  if (extent === 'line') {
    cutAt(/\s(?:#|\/\/)\s|\s\s[#;]|[,;] [\w"']+ ?[:=]/);
    value = (setting === 'data' ? COMMAND.exec(value)?.[0] : undefined) ?? value;
  } else cutAt(/[&;,][A-Za-z_][\w.-]+=|["'][,}\]]/);
  // In an environment file, a last mark belongs to the value.
  const isWhole = extent === 'line' && setting === 'data' && !/[\s\\]$/.test(value);
  return { start, text: isWhole ? value : trimmed(value), setting };
}

const INDENTED = new RegExp(String.raw`^(${MARGIN}[ \t]*)(.*?)\r?$`);

/** The lines of a YAML block or list below a name that starts in `column`. `start` is the end of the name's line. */
export function* linesBelow(text: string, start: number, column: number): Generator<Value> {
  let at = start + 1;
  for (const line of text.slice(at, at + MAX_VALUE).split('\n', 60)) {
    const [, margin = '', rest = ''] = INDENTED.exec(line) ?? [];
    if (margin.length <= column || /^(?:- )?["']?[\w.-]+["']?:(?: |$)|^-----/.test(rest)) return;
    const from = at + margin.length + (rest.startsWith('- ') ? 2 : 0);
    yield quotedAt(text, from) ?? bareAt(text, from, 'line', 'code');
    at += line.length + 1;
  }
}
