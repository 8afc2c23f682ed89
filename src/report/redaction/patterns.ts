/** What the secret library leaves out: personal data, and credentials that are known only by their place. */
import { NAME } from './homes';
import type { SecretKind } from './secret';
import { MARGIN } from './values';

/** A shell's word, in quotes or not. */
const ARGUMENT = String.raw`(?:"([^"\\\n]{3,200})"|'([^'\n]{3,200})'|([^\s"'\\]{3,200}))`;
/** Programs that take a password after a short option. */
const PASSWORD_OPTIONS = [
  String.raw`(?:mysql\w*|mariadb[\w-]*|7za?)\b[^\n]{0,200}?\s-p`,
  String.raw`sshpass -p ?`,
  String.raw`redis-cli\b[^\n]{0,200}? -a `,
  String.raw`(?:(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore)?)\b[^\n]{0,200}? -p `,
  String.raw`(?:sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub|ipmitool)\b[^\n]{0,200}? -P ?`,
  String.raw`ldap[a-z]{3,6}\b[^\n]{0,200}? -w `,
  String.raw`htpasswd -\w{0,3}b\w{0,3} \S{1,200} \S{1,100} `,
];
/** Scripts with no spaces between words cannot show where an address starts, so they count only on their own. */
const LETTER = String.raw`\w\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}\uFFFD`;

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
  // Whoever has a webhook's address can post to it.
  [
    'key',
    /\b(?:hooks\.[\w.]{1,40}\/(?:services|workflows|triggers|hooks\/catch)|\/(?:web)?hooks?(?:b2)?|api\.telegram\.org)\/((?=[\w@:/-]{0,200}\d)(?=[\w@:/-]{0,200}[\w-]{16}|T\w{1,20}\/B|\d{4})[\w@:/-]{12,400})/g,
  ],
  ['key', /(?<![\w-])eyJ[\w-]{8,4000}\.[\w-]{8,8000}\.[\w-]{0,4000}/g],
  // The library knows each vendor's exact length, and a key that is a little off is a key all the same.
  [
    'key',
    /(?<![A-Za-z\d])(?:sk|[rs]k_(?:live|test)|gh[pousr]|github_pat|glpat|hf|gsk|npm|xox[a-z]|pypi)[_-](?=[\w-]{0,400}[A-Z\d])(?![a-z]+\d{0,2}(?:[_-][a-z]+\d{0,2}){2,9}(?![\w-]))[\w-]{16,400}/g,
  ],
  ['key', /(?<![A-Za-z\d])(?:AIza[\w-]{35}|A[KS]IA[A-Z\d]{16})/g],
  [
    'password',
    /:\/\/[^\s/:"'?]{0,100}:(?!\d{1,5}[/?])([^\s"\\]{1,200}?)@(?=[\w[$][^\s@/"'\\]{0,200}(?![^\s/"'\\]))/g,
  ],
  ['password', /\b\w{1,40}:([^\s"'\\]{3,200})@(?:tcp|unix)\(/g],
  ['password', /\b(?:sqlplus (?:-\w )?|jdbc:oracle:thin:)\w{1,40}\/([^\s"'\\]{3,200})@/g],
  [
    'password',
    /\bcurl\b[^\n]{0,300}?\s(?:-u|--user) ?(?:"[^\s:"]{1,100}:([^"\\\n]{3,200})|'[^\s:']{1,100}:([^'\n]{3,200})|[^\s:"']{1,100}:([^\s"'\\]{3,200}))/g,
  ],
  ['password', new RegExp(String.raw`\b(?:${PASSWORD_OPTIONS.join('|')})${ARGUMENT}`, 'g')],
  [
    'password',
    /\b(?:IDENTIFIED (?:WITH \w{1,40} )?BY|(?:WITH|ENCRYPTED|LOGIN) PASSWORD) (?:'([^'\n]{3,200})'|"([^"\n]{3,200})")/gi,
  ],
  [
    'password',
    /\becho ["']?(?:\w{1,32}:)?([^\n"'|]{3,200}?)["']? ?\| ?(?:sudo -S|(?:sudo )?chpasswd|[^\n|]{0,200}--password-stdin)/g,
  ],
  [
    'password',
    /\b(?:\w{0,20}(?:BasicAuth|Credentials?|PasswordAuthentication)|login|auth ?= ?)\(["'][^"'\n]{1,100}["'], ?["']([^"'\n]{3,200})["']/g,
  ],
  // `.netrc`, `.pgpass`, and the hashes of `shadow` and `.htpasswd`.
  [
    'password',
    new RegExp(
      String.raw`\b(?:machine \S{1,200}|default)\s[^]{0,20}?login \S{1,100}\s[\s\d→|+]{0,20}password ${ARGUMENT}`,
      'g',
    ),
  ],
  [
    'password',
    new RegExp(
      String.raw`(?:^|["'])${MARGIN}[ \t]{0,20}(?:[A-Za-z][\w.-]{0,200}|\d{1,3}(?:\.\d{1,3}){3}|\*):(?:\d{4,5}|\*):(?:[A-Za-z_][\w-]{0,63}|\*):(?:[A-Za-z_][\w.@-]{0,63}|\*):((?:[^\n\r"'\\]|\\[:\\]){3,200})(?=$|["'])`,
      'gm',
    ),
  ],
  ['password', /\$(?:2[aby]|apr1|argon2id?|[156y])\$[\w./$=,+]{20,200}/g],
  [
    'e-mail',
    new RegExp(
      String.raw`(?<![${LETTER}.+%-])(?!git@)[${LETTER}.+%-]{1,64}@(?:[${LETTER}-]{1,63}\.){1,8}(?!(?:png|jpe?g|svg|webp|js|ts|service)\b)(?:[A-Za-z]{2,24}\b|рф)`,
      'gu',
    ),
  ],
  ['e-mail', /(?<!\p{Lo})\p{Lo}{1,20}@(?:[\p{L}\d-]{1,63}\.){1,8}(?:[A-Za-z]{2,24}|\p{Lo}{2,3})/gu],
  // A path that lost a slash, or became a folder's name.
  [
    'user',
    new RegExp(
      String.raw`(?:(?<![\w./@~-])Users\/|\b[A-Z]:\\?Users\\?|(?<![\w.])\/Users(?=[a-z])|\/mnt\/[a-z]\/Users\/)(\p{Ll}[\p{L}\d_.-]{2,31})(?=[\\/])`,
      'gu',
    ),
  ],
  ['user', /(?<![\p{L}\d])(?:[A-Z]-)?-(?:Users|home)-(\p{L}[\p{L}\d]{2,31})(?=-)/gu],
  // There, a name of two parts cannot be told from a name and a folder, so both go.
  [
    'user',
    /(?<![\p{L}\d])(?:[A-Z]-)?-(?:Users|home)-(\p{L}{1,31}-(?!(?:code|dev|src|work|git|go|repos?|projects?|workspace)-)\p{Ll}{2,31})(?=-)/gu,
  ],
  // A shell's prompt.
  ['user', /(?<![\w.-])([a-z_][\w.-]{1,31})@[\w.-]{2,63}(?::[~/]\S{0,200}[$#]| [~\w]\S{0,60}(?:\][$#]| %))/g],
  ['user', /\b(?:USER|USERNAME|LOGNAME)=([\p{L}\d_.-]{2,32})(?=\s|$)/gu],
  ['user', /(?<![^\s"'=:])~([a-z][\w.-]{1,31})\//g],
  ['user', new RegExp(String.raw`\b(?:ssh|scp|sftp|rsync)\b[^\n@]{0,200}?\s(${NAME})@`, 'gu')],
];
