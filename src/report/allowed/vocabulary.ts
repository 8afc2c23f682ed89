/** The words that are nobody's secret. Text that is made of others gets into a default report only through the gate. */
import type { Dialect } from '../../dialects/dialect';
import { DIALECTS } from '../../dialects/registry';
import { wordSet } from '../redaction/names';
import OWN_WORDS from './own-words.json';

/** Whatever is not ASCII counts as a letter, but for the two characters that DeepSeek's markers are made with. */
export const WORD = /(?:[A-Za-z\d]|[^\0-\x7F｜▁…])+/gu;

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(WORD) ?? [];
}

/** What servers, their libraries and chat templates say when they fail, beyond Tokenscope's own words. */
const OF_SERVERS = `
  analyze assign assignment authentication automatic automatically autoparser beginning brace bracket builtin
  callee constraint current determine embedding endpoint fallback feature including instead manifest media member native non
  numeric partial perform refusal regex resolving smaller tokenization unary unique unpack
  alloc allocate alternate alternating argv assert assertion attribute avoid backend bind binding bool
  bounds buffer callable cancel canceled capability capacity cast closer configured consecutive contain
  conversion convert corresponding crash cuda currently deadline decode decoding defined denied deserialize
  detected device disconnected due during eaddrnotavail econnreset ehostunreach enable encountered enotfound
  enough eof epipe etimedout eval evaluate exceed executing exist exit expression extract filter float
  found fsm gateway handle handler hang illegal implemented incompatible incorrect increase increasing
  initialize initialization interface involve iterable iterate keyword kv len look macro map mapping marshal
  memory metal method minja multimodal mmproj must nil occur occurred omitted oom operand operation
  operator ostream panic param payload peer please pos preceding process produce produced property provide provided
  query rate reduce remain remaining render require reset resolve retry runner runtime serialize service
  shall should signal specified specify statement std struct subscript support supported syntax terminate
  terminated timed traceback truncate truncating unable undefined unhandled unmarshal unprocessable
  unrecognized unterminated validate validation variable vram vulkan window`;

/** Jinja's keywords, filters and tests, and the names that servers give a template. */
const OF_TEMPLATES = `
  append bos capitalize default dict dictsort elif else endfor endgeneration endif endmacro endset ensure ascii
  endswith idx index0 indent lower lstrip ns reverse rejectattr revindex rstrip safe select selectattr startswith
  strftime strip tojson trim upper`;

/** What llama.cpp makes the names of a grammar's rules from. */
const OF_GRAMMARS = 'additional alternative decimal fn func integral kv tuple until val ws';

const SPOKEN = new Set([...OWN_WORDS, ...wordSet(`${OF_SERVERS} ${OF_TEMPLATES} ${OF_GRAMMARS}`.trim())]);

/** `word` is in lower case. */
export function isKnownWord(word: string): boolean {
  return SPOKEN.has(word) || [/s$/, /e?d$/, /d$/, /ing$/].some((end) => SPOKEN.has(word.replace(end, '')));
}

/** A flag or a setting that one of Tokenscope's sentences always quotes, with its backticks. */
export function isOwnQuotation(quotation: string): boolean {
  return SPOKEN.has(quotation);
}

function markersOf({ calls, endOfTurn, reasoning, content }: Dialect): string[] {
  const { open = '', close = '' } = content ?? {};
  return [...calls.openers, ...calls.markers, ...endOfTurn, reasoning.open, reasoning.close, open, close];
}

/** A call with no name and no values of its own, which leaves the family's layout. */
function layoutOf({ calls }: Dialect): string {
  let text = '';
  const writer = calls.write({ name: '', id: '', index: 0 }, (part) => (text += part));
  writer.addArguments('{"":"","":[1,{"":true}]}');
  return text + writer.closing();
}

const FAMILIES = DIALECTS.flatMap((dialect) => [dialect, { ...dialect, ...dialect.variant }]);

export const DIALECT_MARKERS: ReadonlySet<string> = new Set(FAMILIES.flatMap(markersOf));

export const ROLES = wordSet('system developer user assistant model tool function ipython');

/** The words of every family's markers and layout, of JSON and of prompts. */
export const MARKUP_WORDS: ReadonlySet<string> = new Set([
  ...wordsOf([...DIALECT_MARKERS, ...FAMILIES.map(layoutOf)].join(' ')).filter((word) => !/^\d+$/.test(word)),
  ...ROLES,
  ...wordSet('true false null none u middle header inst sys bos eos declare results available content'),
]);
