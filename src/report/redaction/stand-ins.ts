/** Tells a secret from the code, types and everyday words that stand in the same places. */

/** They say nothing about a person, and their replacement everywhere would ruin request, grammar and template. */
const COMMON_WORDS = new Set(
  `root user users admin administrator ubuntu debian node code coder vscode runner dev test app git home work
  public shared default guest server local localhost system assistant tool tools model llama ollama main data build
  python docker linux desktop name string value function command space char type text content role message messages
  object array number integer path file index example secret token pass username you host hostname api web
  components pages github.com gitlab.com 127.0.0.1`.split(/\s+/),
);
const TYPE =
  /^(?:string|bytes|text|varchar|bool(?:ean)?|number|unknown|null|none|true|false|undefined|required|optional|await|async|function|lambda|(?:secret)?str)$/i;
const VARIABLE = /^(?:\$[{(]|\$[A-Z_][A-Z\d_]*$|\$[a-z_]+$|\{\{|\{\w*\}$|<.*>$|%\w+%$|%\(|[*.x•]+$)/;
const MEMBER = /^(?:(?:self|this|os|process)\.[\w.]+|[A-Za-z_]+(?:[?!]?\.[A-Za-z_]+\d{0,2})+[!?]?)$/;
const NAMES_ITSELF = /pass(?:word|wd|phrase)|pwd|secret|token|api[_-]?key|credential/i;
const WORDS = /^_*[A-Za-z][a-z]+(?:[A-Z_-][A-Za-z][a-z]*)*$|^[A-Z]+(?:_[A-Z]+)+$/;

export function isCommonName(name: string): boolean {
  return /^[ -~]{0,2}$|^.$/.test(name) || COMMON_WORDS.has(name.toLowerCase());
}

/** A plain word or a short number, which also occurs inside other words. */
export function isWeak(text: string): boolean {
  return /^(?:[A-Za-z]{1,10}|\d{1,6})$/.test(text);
}

/** A variable, a type or a label, standing where a credential would. `before` and `after` are its surroundings. */
export function isStandIn(text: string, before: string, after: string): boolean {
  if (TYPE.test(text) || VARIABLE.test(text) || /^(?:password|your[_ -][a-z_ -]+)$/i.test(text)) return true;
  // What follows a string that ends in "password:" looks quoted too.
  if (/["']$/.test(before))
    return /^\s|^[,)}\]]+(?:[\s{[";.:]|$)/.test(text) || /^[a-z ]*\bpassword\b[a-z .:]*$/i.test(text);
  // An environment file or a connection string, where nothing is a variable.
  if (/(?:[A-Z]{3}|\b(?:Password|Pwd))=$/.test(before)) return /^(?:os|process)\./.test(text);
  if (/[^\s:]:$/.test(before)) return false;
  if (MEMBER.test(text)) return true;
  if (!WORDS.test(text)) return false;
  return (
    NAMES_ITSELF.test(text) || /^[,)]/.test(after) || (before.endsWith(' ') && /^(?:;| [|?=}])/.test(after))
  );
}
