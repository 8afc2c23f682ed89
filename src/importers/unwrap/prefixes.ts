/** What log collectors and Markdown put at the start of every line. Each takes one space after it, and no more. */

const CLOCK = String.raw`\d\d:\d\d:\d\d(?:[.,]\d{1,9})?`;
const DATE_TIME = String.raw`\d{4}[-/]\d\d[-/]\d\d[T ]${CLOCK}(?:Z| ?[+-]\d\d:?\d\d| UTC)?`;
const SYSLOG_TIME = String.raw`[A-Z][a-z]{2} [ \d]\d ${CLOCK}`;
const UPTIME = String.raw`\[ {0,6}\d{1,9}\.\d{6}\]`;
const NAME = String.raw`[\w.@/-]{1,120}`;

const prefix = (source: string): RegExp => new RegExp(`^(?:${source})(?: |$)`);

/** llama-server's router puts the port of a model's own server before each line of it. */
export const ROUTER_PORT = prefix(String.raw`\[([ \d]{4}\d)\]`);
export const QUOTE = /^ {0,3}> ?/;

/** The longer of two that start alike comes first. */
const PREFIXES: readonly RegExp[] = [
  QUOTE,
  // journalctl and syslog
  prefix(String.raw`(?:${SYSLOG_TIME}|${DATE_TIME}|${UPTIME}) ${NAME} ${NAME}\[\d+\]:`),
  prefix(String.raw`${SYSLOG_TIME} ${NAME} ${NAME}:`),
  // A Kubernetes node's own files, and GitLab
  prefix(String.raw`${DATE_TIME} (?:std(?:out|err) [FP]|\d\d[OE]\+?)`),
  // gh run view --log
  prefix(String.raw`[^\t]{1,120}\t[^\t]{1,120}\t\ufeff?${DATE_TIME}`),
  // docker -t, kubectl --timestamps, CI and ts
  prefix(String.raw`${DATE_TIME}|${SYSLOG_TIME}|${CLOCK}|\[(?:${DATE_TIME}|${CLOCK})\]`),
  // docker compose
  prefix(String.raw`\w[\w.@-]{0,120} {1,60}\|`),
  // kubectl --prefix
  prefix(String.raw`\[pod/${NAME}\]`),
  ROUTER_PORT,
];
const MAX_LAYERS = 8;

/** Prefixes and indentation, from the outside in. */
export type Wrapping = readonly (RegExp | string)[];

export function wrappingOf(line: string): Wrapping {
  const layers: (RegExp | string)[] = [];
  for (let rest = line; rest !== '' && layers.length < MAX_LAYERS;) {
    const layer = PREFIXES.find((pattern) => pattern.test(rest)) ?? /^[ \t\u00a0]+/.exec(rest)?.[0];
    if (layer === undefined) break;
    layers.push(layer);
    rest = strip(rest, layer) ?? '';
  }
  return layers;
}

/** Nothing where the line lacks the layer. Editors leave blank lines unindented. */
function strip(line: string, layer: RegExp | string): string | undefined {
  if (typeof layer !== 'string') {
    const match = layer.exec(line);
    return match ? line.slice(match[0].length) : undefined;
  }
  if (line.startsWith(layer)) return line.slice(layer.length);
  return layer.startsWith(line) ? '' : undefined;
}

/** The line without those of the layers that it has. */
export function unwrap(line: string, wrapping: Wrapping): string {
  return wrapping.reduce<string>((rest, layer) => strip(rest, layer) ?? rest, line);
}

export function isWrappedIn(line: string, wrapping: Wrapping): boolean {
  let rest: string | undefined = line;
  for (const layer of wrapping) if (rest) rest = strip(rest, layer);
  return rest !== undefined;
}

/** Without the indentation at the inside, which may be the text's own. */
export function prefixesOf(wrapping: Wrapping): Wrapping {
  return typeof wrapping.at(-1) === 'string' ? wrapping.slice(0, -1) : wrapping;
}

/** For forms in which no line can start like a prefix. Indentation stays. */
export function withoutPrefixes(line: string): string {
  return unwrap(line, prefixesOf(wrappingOf(line)));
}
