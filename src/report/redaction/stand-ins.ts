/** Tells a secret from the code, types and everyday words that stand in the same places. */
import { wordSet, wordsOf } from './names';

/** They say nothing about a person, and their replacement everywhere would ruin request, grammar and template. */
const COMMON_WORDS =
  wordSet(`root user users admin administrator ubuntu debian node code coder vscode runner dev test app git home work
  public shared default guest server local localhost system assistant tool tools model llama ollama main data build
  python docker linux desktop name string value function command space char type text content role message messages
  object array number integer path file index example secret token pass username you host hostname api web
  components pages github.com gitlab.com 127.0.0.1 agent deploy developer project projects workspace sandbox src
  postgres mysql redis jenkins bash shell search status service client config demo guide page list info check
  checkout read write edit run the and for with your all new`);
const SMALL_WORDS = wordSet(
  'a an the of to for is are was be not no in on or and with that this if it as by from must should when',
);
const TYPE =
  /^(?:string|bytes|text|varchar|char|int|integer|bool(?:ean)?|number|any|object|unknown|null|nil|none|true|false|yes|no|on|off|undefined|required|optional|empty|include|omit|same-origin|inherit|write|read|(?:secret|&)?str(?:ing)?)[?!]?(?:\[\])?(?:$|[,;)]| ?[|=]| (?:not|null|unique)\b| [`@(])/i;
const KEYWORD = /^(?:await|async|function|lambda|new|typeof|not|return|readonly|if)(?: |$)/;
const VARIABLE =
  /^(?:\$\{.*\}|\$\(.*|\$[A-Z_][A-Z\d_]*|\$[a-z_][A-Za-z_:]*|[$#]?\{\{.*|#?\{[\w.[\]'"]*\}|<[^<>]*>|%\w+%|%\(.*|%[sdv]|\$\d|[*.x•…?-]+|!(?:Ref|Sub|GetAtt|vault|secret)\b.*)$/;
const PLACEHOLDER = /^(?:password|(?:your|enter|insert)[_ -][a-z_ -]+|\[?(?:redacted|hidden|filtered)\]?)$/i;
const PATH = /^(?:~|\.{1,2})?\/[a-z._-][\w.-]*(?:\/[\w.-]+)*\/?$|^https?:\/\/|^[A-Z]:\\/;
const MEMBER =
  /^(?:(?:self|this|os|process|var|local|data)\.[\w.]+|[$@]?[A-Za-z_]+(?:(?:[?!]?\.|::|->)[A-Za-z_]+(?:\d{1,3}(?:[A-Z][a-z]+)?)?)+[!?]?)(?:$|[ ,;()[])/;
const CALL =
  /^[$@&]?[A-Za-z_][A-Za-z_]*\d{0,3}(?:(?:\??\.|::|->)\w+)*!?[([<](?:$|["'`{]|.*[)\]>](?:$|[ ,;.?!:]))/;
const EXPRESSION =
  /^(?:[[{(](?:$|[\s"'{[])|\[.*\]$|\{.*\}$|\(.*\)(?:$| )|[A-Za-z_]+ (?:[-+*/?|&=]{1,3}|if|or|as)(?: |$)|\/.*\/[gimsuy]*$|\d+(?:_\d{3})+$)/;
const IDENTIFIER = /^[@:]?[A-Za-z_]+$/;
const NAMES_ITSELF = /^(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key|credentials?|auth|salt)s?$/;
const DESCRIBES =
  /\b(?:description|field|parameter|argument|user's|used|required|optional|invalid|incorrect|missing|expired|must|should|cannot|characters|authenticat\w+|(?:the|a|an|your) (?:\S+ ){0,2}(?:password|passphrase|token|key|secret)|(?:password|passphrase|token|key|secret) (?:for|of|to|is))\b/i;

export function isCommonName(name: string): boolean {
  return /^[ -~]{0,2}$|^.$/.test(name) || COMMON_WORDS.has(name.toLowerCase());
}

/** A plain word or a short number, which also occurs inside other words. */
export function isWeak(text: string): boolean {
  return /^(?:[A-Za-z]{1,10}|\d{1,6})$/.test(text);
}

/** Spelled like a word: short enough, in one case, and possible to say. */
function isWord(text: string): boolean {
  if (!/^(?:\p{Lu}?[\p{Ll}']{1,14}|\p{Lu}{1,14}|\d{1,4})$/u.test(text)) return false;
  return text.length <= 5 || !/[b-df-hj-np-tv-xz]{6}|q[^ul]/i.test(text);
}

/** Nothing but words, however joined. */
export function isWords(text: string): boolean {
  return text.split(/[ _/:-]|[.,!?;)](?: |$)|\(/).every((word) => word === '' || isWord(word));
}

/** A word or phrase that a text may well hold for other reasons. Several words that make no sentence are a passphrase. */
export function isOrdinary(text: string): boolean {
  if (text.length <= 4) return true;
  if (!isWords(text)) return false;
  const words = text.toLowerCase().split(/[ _-]+/);
  if (words.length > 1 && !text.includes(' ')) return words.length === 2 && !/\d/.test(text);
  return words.length <= 3 || words.some((word) => SMALL_WORDS.has(word));
}

export function looksRandom(text: string): boolean {
  const changes = text.match(/[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z](?![a-z]{2})/g)?.length ?? 0;
  return text.length >= 8 && !/\s/.test(text) && changes >= 2 && !/\.[a-z]{2,4}$/.test(text);
}

/** How a value is written: in quotes, where nothing is code (an environment file, a tag), or where code may be. */
export type Quoting = 'quoted' | 'data' | 'code';

/** A variable, a type or a description, standing where a credential would. `after` is what follows it. */
export function isStandIn(text: string, setting: Quoting, after = ''): boolean {
  if ([VARIABLE, PLACEHOLDER, PATH].some((form) => form.test(text)) || !/[\p{L}\d]/u.test(text)) return true;
  if (/^(?:\S+ ){1,}\S/.test(text) && DESCRIBES.test(text) && !/[a-z]\d|\d[a-z]/i.test(text)) return true;
  const unfilled = text.replace(/%[sd]|\{\w*\}|\$\{[^}]*\}/g, ' ');
  if (unfilled !== text && isWords(unfilled.replaceAll(',', ' '))) return true;
  // The name of a variable to look up.
  if (/^[A-Z]+(?:_[A-Z]+)*_(?:KEY|TOKEN|SECRET|PASSWORD)$/.test(text)) return true;
  if (setting === 'quoted')
    // What follows a string that ends in "password:" looks quoted too.
    return /^\s|^[,)}\]]+(?:[\s{[";.:]|$)/.test(text) || (TYPE.test(text) && !text.includes(' '));
  if (TYPE.test(text)) return true;
  if (setting === 'data') return /^(?:os|process|self|settings|config)\.|^\w+\((?:["']|\)$)/.test(text);
  if ([KEYWORD, MEMBER, CALL, EXPRESSION].some((form) => form.test(text))) return true;
  if (/^[a-z_][A-Za-z_]+\([\w.]*$|^\(\w+$/.test(text) && after.startsWith(',')) return true;
  if (!IDENTIFIER.test(text)) return false;
  const isVariable =
    /^[a-z_@:]|^[A-Z_]+$|^[A-Z][a-z]+(?:Token|Key)$/.test(text) &&
    wordsOf(text).some((word) => NAMES_ITSELF.test(word));
  return isVariable || /^(?:[,;)]| [|?=}])/.test(after);
}
