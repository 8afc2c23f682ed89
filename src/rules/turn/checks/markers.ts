/** Finds a dialect's marker where it is data, and tells a leak from text that talks about markers. */
import { DIALECTS } from '../../../dialects/registry';

export interface Leak {
  marker: string;
  at: number;
}

const SPECIAL_TOKEN = String.raw`<\|[\w"-]{1,40}\|>|<\/?｜[^｜<>\n]{1,40}｜[\w]{0,20}>?`;
/** Closers that families share with their arguments' tags. */
const TAG_CLOSERS = ['</parameter>', '</function>', '</invoke>', '</arg_value>', '</arg_key>'];
const MAX_MARKERS = 500;

function markerPattern(): RegExp {
  const listed = DIALECTS.flatMap(({ calls, reasoning, endOfTurn }) => [
    ...calls.openers,
    ...calls.markers,
    ...endOfTurn,
    reasoning.open,
    reasoning.close,
  ]);
  const distinct = [...new Set([...listed, ...TAG_CLOSERS].map((marker) => marker.trim()))].filter((marker) =>
    /^<\|?\/?[\w:]+\|>$|^<\|\w+>|^<\/[\w:]+>$|^<[\w:]*(?:tool_call|think|eos)>$|^\[\/?[A-Z_]{4,}\]$|^\[e~\[$/.test(
      marker,
    ),
  );
  const escaped = distinct.map((marker) => marker.replace(/[|[\]/]/g, String.raw`\$&`));
  return new RegExp([SPECIAL_TOKEN, ...escaped].join('|'), 'g');
}

let pattern: RegExp | undefined;

/** An XML tag with its partner is markup, whoever wrote it. */
function hasPartner(text: string, { marker, at }: Leak): boolean {
  const [, closes, name] = /^<(\/?)([\w:]+)>$/.exec(marker) ?? [];
  if (name === undefined) return false;
  if (!closes) return text.includes(`</${name}>`, at);
  const before = text.slice(0, at);
  return before.split(new RegExp(`<${name}[\\s=>]`)).length > before.split(marker).length;
}

function isQuoted(text: string, { marker, at }: Leak): boolean {
  const line = text.slice(Math.max(0, at - 400), at).replace(/^[^]*\n/, '');
  const rest = text.slice(at + marker.length, at + marker.length + 400).replace(/\n[^]*$/, '');
  return ['`', '"', "'"].some((mark) => line.split(mark).length % 2 === 0 && rest.includes(mark));
}

export function* leaksIn(text: string): Generator<Leak> {
  let count = 0;
  for (const match of text.matchAll((pattern ??= markerPattern()))) {
    const leak = { marker: match[0], at: match.index };
    if (++count > MAX_MARKERS) return;
    if (!isQuoted(text, leak) && !hasPartner(text, leak)) yield leak;
  }
}
