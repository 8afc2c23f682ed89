/** What the secret library leaves out: personal data, and credentials that are known only by their place. */

export type SecretKind = 'key' | 'password' | 'private key' | 'e-mail' | 'home' | 'user' | 'host' | 'custom';

/** Between a name and its value, in JSON, YAML, code or a shell. */
const IS = String.raw`["']?\]?(?:: ?str(?:ing)?(?= ?=))?[ \t]{0,20}(?:=>|:=|:|=(?!=))[ \t]{0,20}`;
const QUOTED = String.raw`"((?:[^"\\\n]|\\[^nrt"\n]){4,200})"|'([^'\n]{4,200})'`;
const BARE = String.raw`([^\s"'\x60\\<>{}()[\],;&|]{4,200})(?![\w([<]|\.\w)`;
/** An unquoted value that fills its line, as in an environment file or YAML, may hold any mark. */
const TO_LINE_END = String.raw`(?=\S{0,200}\d)(?![\w.]+[([<].*[)\]>][,;]?\r?$)([^\s"'\\]{5,200}[^\s"'\\,;)}])(?=\r?$| #)`;
const PASSWORD = String.raw`(?:pass(?:word|wd|phrase|wort)|(?<![a-z])(?:pass|pwd)|[_-]pw|пароль|密码|パスワード)`;
const KEY = String.raw`(?:(?:api|access|secret|private|auth|signing|license|account|master|encryption|subscription|client)[_-]?key(?:[_-](?:base|data|id))?|[_?&-]key(?=["']?=)|[?&]sig(?:nature)?|secret|token|credentials?|(?<![a-z])auth)`;
const NAME = String.raw`[\p{L}\p{N}_\uFFFD][\p{L}\p{M}\p{N}_.\uFFFD-]{0,63}(?<![.-])`;
/** Scripts with no spaces between words cannot show where an address starts, so they count only on their own. */
const LETTER = String.raw`\w\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}\uFFFD`;
const PRIVATE_DOMAIN = String.raw`(?:local|localdomain|lan|internal|intranet|corp|home\.arpa|ts\.net)\b(?!\.\w)`;

/** What opens a named value in XML, and in the tag dialects of earlier calls. */
function inTag(name: string): string {
  return String.raw`(?:<(?:parameter=)?|name="|<arg_key>)\w{0,20}${name}(?:"[^<>\n]{0,40})?(?:<\/arg_key>\s{0,9}<arg_value)?>\s{0,9}`;
}

/** The secret is the first group that matched, or else the whole match. */
export const PATTERNS: readonly [SecretKind, RegExp][] = [
  [
    'key',
    /\b(?:Bearer(?=[ \t])|(?:Basic|Token)(?= [\w+/]{16}))[ \t]+((?=[\w.~+/-]*[\d=])[\w.~+/-]{8,4000}=*)/g,
  ],
  [
    'key',
    /\bCookie["']?: ?["']?([\w.-]{1,60}=[^\s"'\\;]{8,4000}(?:; ?[\w.-]{1,60}=[^\s"'\\;]{1,4000}){0,30})/gi,
  ],
  ['key', /:\/\/((?=[a-z]*\d)\w{20,200})@/gi],
  ['key', /Authorization["']?:\s{0,9}["']?(?:Bearer|Basic|Token|Bot|Api-?Key|Key) ([\w.~+/-]{6,4000}=*)/gi],
  ['key', /(?<![\w-])eyJ[\w-]{8,4000}\.[\w-]{8,8000}\.[\w-]{0,4000}/g],
  // The library knows each vendor's exact length, and a key that is a little off is a key all the same.
  [
    'key',
    /(?<![A-Za-z\d])(?:sk|[rs]k_(?:live|test)|gh[pousr]|github_pat|glpat|hf|gsk|npm|xox[a-z]|pypi)[_-](?=[\w-]{0,400}[A-Z\d])(?![a-z]+\d{0,2}(?:[_-][a-z]+\d{0,2}){2,9}(?![\w-]))[\w-]{16,400}/g,
  ],
  ['key', /(?<![A-Za-z\d])(?:AIza[\w-]{35}|A[KS]IA[A-Z\d]{16})/g],
  ['password', /:\/\/[^\s/:@"']{0,100}:([^\s/"'\\]{3,200})@[\w[]/g],
  ['password', /\bcurl\b[^\n]{0,300}?\s(?:-u|--user) ?["']?[^\s:"']{1,100}:([^\s"'\\]{3,200})/g],
  ['password', /\b(?:mysql\w*\b[^\n]{0,200}?\s-p|sshpass -p ?)["']?([^\s"'\\]{4,200})/g],
  [
    'password',
    /\b(?:redis-cli\b[^\n]{0,200}? -a|(?:docker|podman) login\b[^\n]{0,200}? -p|login \S{1,100}\s{1,9}password|IDENTIFIED BY|(?:WITH|ENCRYPTED) PASSWORD) ["']?([^\s"'\\]{4,200})/g,
  ],
  ['password', new RegExp(String.raw`${inTag('pass(?:word|wd|phrase)')}([^<\n\\]{4,200})\s{0,9}<\/`, 'gi')],
  [
    'key',
    new RegExp(
      String.raw`${inTag('(?:api_?key|secret|token)')}(?=\S{0,200}\d)([\w.~+/=-]{8,4000})\s{0,9}<\/`,
      'gi',
    ),
  ],
  ['password', new RegExp(String.raw`${PASSWORD}(?:${IS}|： ?)(?:${QUOTED}|${TO_LINE_END}|${BARE})`, 'gim')],
  [
    'key',
    new RegExp(
      String.raw`${KEY}${IS}(?:["'](?=[^\s"']{0,200}\d)([^\s"'\\]{8,400})["']|(?=\S{8})${TO_LINE_END})`,
      'gim',
    ),
  ],
  ['key', /(?:SECRET|TOKEN|API_?KEY|SECRET_KEY)=["']?([\w+/-]{6,400}=*)(?![\w.([])/g],
  [
    'password',
    new RegExp(
      String.raw`(?:--pass(?:word|phrase)? |${PASSWORD} is:? )(?:${QUOTED}|(?=\S{0,200}[\d_!@#$%^*])${BARE})`,
      'gi',
    ),
  ],
  [
    'key',
    new RegExp(
      String.raw`(?:${KEY}(?:${IS})|--(?:api-key|token) |(?:api key|token) is:? )["']?(?=[\w.~+/-]{0,200}\d|[\w+/-]{20})([\w.~+/-]{8,4000}=*)(?![\w([]|\.\w)`,
      'gi',
    ),
  ],
  [
    'e-mail',
    new RegExp(
      String.raw`(?<![${LETTER}.+%-])(?!git@)[${LETTER}.+%-]{1,64}@(?:[${LETTER}-]{1,63}\.){1,8}(?!(?:png|jpe?g|svg|webp|js|ts|service)\b)(?:[A-Za-z]{2,24}\b|рф)`,
      'gu',
    ),
  ],
  ['e-mail', /(?<!\p{Lo})\p{Lo}{1,20}@(?:[\p{L}\d-]{1,63}\.){1,8}(?:[A-Za-z]{2,24}|\p{Lo}{2,3})/gu],
  [
    'home',
    new RegExp(
      String.raw`(?:[A-Za-z](?::|%3A)[\\/][Uu]sers[\\/]|\/c\/Users\/)(${NAME}(?: ${NAME}){1,2}(?=[\\/][A-Z.a-z]{3})(?<= \p{Lu}\S*)|${NAME})`,
      'gu',
    ),
  ],
  [
    'home',
    new RegExp(
      String.raw`(?:(?<![\w.@~])(?:\/var|\/export|\/usr)?\/(?:home|Users)\/|\\home\\)(${NAME})`,
      'gu',
    ),
  ],
  // A shell's prompt.
  ['user', /(?<![\w.-])([a-z_][\w.-]{1,31})@[\w.-]{2,63}(?::[~/]\S{0,200}[$#]| [~\w]\S{0,60}(?:\][$#]| %))/g],
  ['host', /\w@([\w.-]{2,63})(?::[~/]\S{0,200}[$#]| [~\w]\S{0,60}(?:\][$#]| %))/g],
  ['user', /\b(?:USER|USERNAME|LOGNAME)=([\p{L}\d_.-]{2,32})(?=\s|$)/gu],
  [
    'host',
    /\b(?:(?:HOSTNAME|COMPUTERNAME)=|HostName |ENOTFOUND |EAI_AGAIN )([A-Za-z\d][\w.-]{1,200}\w)(?=[\s"]|$)/g,
  ],
  ['host', /\bssh (?:-[a-zA-Z] \S{1,100} ){0,4}((?=[a-z]{1,40}[\d.-]\w?)[a-z][\w.-]{1,200}\w)(?![\w.@-]*@)/g],
  ['host', /:\/\/(?:[^\s/@]{1,200}@)?((?=[a-z]{1,40}[\d-])[a-z][a-z\d-]{2,62}):\d{2,5}\b/gi],
  ['user', new RegExp(String.raw`\b(?:ssh|scp|sftp|rsync)\b[^\n@]{0,200}?\s(${NAME})@`, 'gu')],
  ['host', /\b(?:ssh|scp|sftp|rsync)\b[^\n@]{0,200}@([A-Za-z\d][\w.-]{1,200}\w)/g],
  [
    'host',
    new RegExp(
      String.raw`(?:\/\/|@|(?:host|server)(?:name)?["']?(?:: ?|=)["']?)(?!self\.|this\.)((?:[\w-]{1,63}\.){1,8}${PRIVATE_DOMAIN})`,
      'gi',
    ),
  ],
  ['host', /(?<![\w.])(?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d{1,3}\.\d{1,3}(?!\.?\w)/g],
];
