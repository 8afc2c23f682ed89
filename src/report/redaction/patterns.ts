/** What the secret library leaves out: personal data, and credentials that are known only by their place. */

export const SECRET_KINDS = [
  'key',
  'password',
  'private key',
  'e-mail',
  'home',
  'user',
  'host',
  'custom',
] as const;
export type SecretKind = (typeof SECRET_KINDS)[number];

/** Between a name and its value, in JSON, YAML, code or a shell. */
const IS = String.raw`["']?[ \t]{0,3}(?:=>|:=|[:=])[ \t]{0,3}`;
const QUOTED = String.raw`"([^"\\\n]{4,200})"|'([^'\\\n]{4,200})'`;
const BARE = String.raw`([^\s"'\x60\\<>{}()[\],;&|]{4,200})(?![\w([])`;
const PASSWORD = String.raw`(?:pass(?:word|wd|phrase)|[_-]pass|[_-]pwd)`;
const KEY = String.raw`(?:(?:api|access|secret|private|auth|signing|license|account)[_-]?key|[_-]key(?=["']?=)|secret|token|credentials?)`;
const NAME = String.raw`[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63}(?<![.-])`;

/** The secret is the first group that matched, or else the whole match. */
export const PATTERNS: readonly [SecretKind, RegExp][] = [
  [
    'private key',
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----\s*([\w+/=\s:,-]{16,20000}?)\s*(?:-----END|[^\w+/=\s:,-]|$)/g,
  ],
  ['key', /\b(?:Bearer|Basic|Token)[ \t]+((?=[\w.~+/-]*[\d=])[\w.~+/-]{8,4000}=*)/g],
  ['key', /Authorization["']?:\s*["']?\w+ ([\w.~+/-]{6,4000}=*)/gi],
  ['key', /(?<![\w-])eyJ[\w-]{8,4000}\.[\w-]{8,8000}\.[\w-]{0,4000}/g],
  // The library knows each vendor's exact length, and a key that is a little off is a key all the same.
  [
    'key',
    /(?<![A-Za-z\d])(?:sk|[rs]k_(?:live|test)|gh[pousr]|github_pat|glpat|hf|gsk|npm|xox[a-z]|pypi)[_-](?=[\w-]*[A-Z\d])[\w-]{16,400}/g,
  ],
  ['key', /(?<![A-Za-z\d])(?:AIza[\w-]{35}|A[KS]IA[A-Z\d]{16})/g],
  ['password', /:\/\/[^\s/:@"']{0,100}:([^\s/"'\\]{3,200})@[\w[]/g],
  ['password', /\bcurl\b[^\n]{0,300}?\s(?:-u|--user) ?["']?[^\s:"']{1,100}:([^\s"'\\]{3,200})/g],
  ['password', /\b(?:mysql\w*\b[^\n]{0,200}?\s-p|sshpass -p ?)["']?([^\s"'\\]{4,200})/g],
  ['password', new RegExp(String.raw`${PASSWORD}(?:${IS})(?:${QUOTED}|${BARE})`, 'gi')],
  [
    'password',
    new RegExp(
      String.raw`(?:--${PASSWORD} |${PASSWORD} is:? )(?:${QUOTED}|(?=\S*[\d_!@#$%^*])${BARE})`,
      'gi',
    ),
  ],
  [
    'key',
    new RegExp(
      String.raw`(?:${KEY}(?:${IS})|--(?:api-key|token) |(?:api key|token) is:? )["']?(?=[\w.~+/-]*\d|[\w+/-]{20})([\w.~+/-]{8,4000}=*)(?![\w([])`,
      'gi',
    ),
  ],
  [
    'e-mail',
    /(?<![\w.+%-])(?!git@)[\w.+%-]{1,64}@(?:[A-Za-z\d-]{1,63}\.){1,8}(?!(?:png|jpe?g|svg|js|ts)\b)[A-Za-z]{2,24}\b/g,
  ],
  [
    'home',
    new RegExp(
      String.raw`(?:(?<![\w.])\/(?:home|Users)\/|[A-Za-z]:[\\/]Users[\\/]|\/c\/Users\/)(${NAME})`,
      'gu',
    ),
  ],
  ['user', new RegExp(String.raw`\b(?:ssh|scp|sftp|rsync)\b[^\n@]{0,200}?\s(${NAME})@`, 'gu')],
  ['host', /\b(?:ssh|scp|sftp|rsync)\b[^\n@]{0,200}@([A-Za-z\d][\w.-]{1,200}\w)/g],
  ['host', /(?<=:\/\/|@)(?:[\w-]{1,63}\.){1,8}(?:local|lan|internal|corp|home\.arpa|ts\.net)\b(?!\.\w)/g],
  ['host', /(?<![\w.])(?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d{1,3}\.\d{1,3}(?!\.?\w)/g],
];

/** Names that say nothing about a person, and whose replacement everywhere would ruin grammar and template. */
const COMMON_NAMES =
  /^(?:root|user|users|admin|administrator|ubuntu|debian|node|code|coder|vscode|runner|dev|test|app|git|home|work|public|shared|default|guest|server|local|localhost|system|assistant|tool|model|llama|ollama|main|data|build|python|docker|linux|desktop|name|string|value|function|command|space|char|github\.com|gitlab\.com|127\.0\.0\.1)$/i;
const NO_PASSWORD =
  /^(?:[$%*<{.]|(?:string|null|none|true|false|undefined|password|required|optional|self\..*|this\..*|os\..*|process\..*)$)/i;

export function isCommonName(name: string): boolean {
  return name.length < 3 || COMMON_NAMES.test(name);
}

/** A variable or a type, standing where a password would. */
export function isStandIn(text: string): boolean {
  return NO_PASSWORD.test(text) && !/^\$[^A-Z_{(]|^[%*.]\w.*\d/.test(text);
}
