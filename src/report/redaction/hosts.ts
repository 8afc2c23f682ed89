/** Machines: known by their domain, by the place where a command or a setting names one, or by an e-mail address. */
import { escapeBefore } from './escapes';
import { wordSet } from './names';
import { isCommonName } from './stand-ins';

const HOST = String.raw`[A-Za-z\d][\w.-]{1,200}\w`;
/** Not the start of a call, a variable's expansion or an expression. */
const ARGUMENT = String.raw`["']?(?:[a-z]{2,10}:\/\/|tcp:)?(?:[\w.-]{1,64}@)?(${HOST})(?![\w([{@-]|\.\w|:\/\/)`;
/** Programs that take a host after a short option. For most others `-h` is help, or sizes for people. */
const HOST_OPTIONS = [
  String.raw`(?:psql|pg_\w{3,12}|pgcli|pgbench|(?:create|drop)(?:db|user)|(?:vacuum|reindex)db|mysql\w{0,8}|mariadb[\w-]{0,8}|mycli|(?:redis|valkey)-\w{3,9}|mongo\w{0,8}|clickhouse[ -]client|mosquitto_[ps]ub|ldap[a-z]{3,6})\b[^\n|;&]{0,200}?\s-h ?`,
  String.raw`(?:ldap[a-z]{3,6}|ipmitool|docker)(?: -\w{1,4}(?: [^\s-]\S{0,100})?){0,6} -H ?`,
  String.raw`(?:sqlcmd|bcp)\b[^\n|;&]{0,200}?\s-S ?`,
];
const TAKES_HOST = String.raw`(?:ssh|mosh|sftp|telnet|ping6?|traceroute|nslookup|dig|nc|ncat|nmap)(?: -[a-zA-Z]{1,3}(?: ?\d{1,5}| [~/.]\S{1,100})?){0,4} `;

/** The host is the first group. */
const BY_PLACE = [
  new RegExp(String.raw`\b(?:${HOST_OPTIONS.join('|')})${ARGUMENT}`, 'g'),
  new RegExp(String.raw`\s--(?:[a-z]{1,20}-)?host(?:name)?[ =](?![A-Z_]+\b)${ARGUMENT}`, 'g'),
  new RegExp(
    String.raw`\b(?:(?:(?:[A-Z\d_]{1,40}_|PG)?HOST(?:NAME)?|COMPUTERNAME)=(?!os\.|process\.)|HostName |ENOTFOUND |EAI_AGAIN |resolve host(?:name|:) |translate host name )${ARGUMENT}`,
    'g',
  ),
  // A plain word after one of these is more often prose.
  new RegExp(String.raw`\b${TAKES_HOST}(?=[a-z]{1,40}(?:\d|[.-]\w))(${HOST})(?![\w.@-]*@)`, 'g'),
  /\bssh (?:-[a-zA-Z] \S{1,100} ){1,4}((?=[a-z]{1,40}[\d.-]\w?)[a-z][\w.-]{1,200}\w)(?![\w.@-]*@)/g,
  new RegExp(String.raw`\b(?:ssh|scp|sftp|rsync)\b[^\n@]{0,200}@(${HOST})`, 'g'),
  /:\/\/(?:[^\s/@]{1,200}@)?((?=[a-z]{1,40}[\d-])[a-z][a-z\d-]{2,62}):\d{2,5}\b/gi,
  // A shell's prompt.
  /\w@([\w.-]{2,63})(?::[~/]\S{0,200}[$#]| [~\w]\S{0,60}(?:\][$#]| %))/g,
  /(?<![\w.])((?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d{1,3}\.\d{1,3})(?!\.?\w)/g,
];

const DOTTED = /(?<![\w-])(?:[\w-]{1,63}\.){1,12}[A-Za-z]{2,24}(?![\w-]|\.\w)/g;
const PRIVATE_DOMAIN =
  /\.(?:local|localdomain|lan|internal|intranet|intra|corp|home\.arpa|ts\.net)$|(?:^|\.)(?:internal|intranet|intra|int|corp|lan)\.[\w-]+\.(?:com|net|org|io|cloud|dev|edu|gov|de|fr|nl|ch|eu|com?\.[a-z]{2})$/i;
const BEFORE_HOST = /(?:\/\/|@|(?:host|server)(?:name)?["']?(?:: ?|=)["']?)$/i;
const PACKAGE_ROOTS = wordSet('self this super com org net io java javax jdk sun android kotlin scala');
const OBJECTS = wordSet('env config settings options opts props args flags params ctx threading dockerfile');
/** Names that everyone has. */
const SHARED_HOST =
  /(?:^|\.)(?:example\.(?:com|org|net)|docker\.internal|google\.internal)$|^(?:0\.0\.0\.0|127\.[\d.]+|[\d.]{1,6}|localhost\.localdomain|(?:svc\.)?cluster\.local)$/i;
const MAIL_PROVIDER =
  /^(?:gmail|googlemail|google|outlook|hotmail|live|yahoo|icloud|me|aol|proton|protonmail|gmx|web|mail|yandex|qq|163|fastmail|example)\./;

function isPersonal(host: string): boolean {
  return !isCommonName(host) && !SHARED_HOST.test(host);
}

/** `threading.local()`, `.env.local` and `com.acme.internal` end as a private host does. */
function isCode(name: string, before: string, after: string): boolean {
  const root = name.slice(0, name.indexOf('.')).toLowerCase();
  if (BEFORE_HOST.test(before)) return root === 'self' || root === 'this';
  if (/^(?:[([]| import )/.test(after) || /\b(?:import|package|using|namespace) $/.test(before)) return true;
  if (PACKAGE_ROOTS.has(root) || (root === 'env' && before.endsWith('.'))) return true;
  // One word and `local` or `internal` is as often a member or a file.
  if (!/^\w+\.(?:local|internal)$/.test(name)) return false;
  return OBJECTS.has(root) || /(?<!\*)\.$/.test(before) || /^(?: ?(?:[=?]|&&|\|\|)|\) ?[{;]|;)/.test(after);
}

/** After an escape, the next layer has the name without the escape's letter. */
function* dottedNames(text: string): Generator<RegExpExecArray> {
  for (const match of text.matchAll(DOTTED))
    if (
      escapeBefore(text, match.index) === 0 &&
      !/^%[\dA-F]{2}/i.test(text.slice(match.index - 1, match.index + 2))
    )
      yield match;
}

export function* hostsIn(text: string): Generator<string> {
  for (const form of BY_PLACE)
    for (const [, host = ''] of text.matchAll(form)) if (isPersonal(host)) yield host;
  for (const { 0: name, index } of dottedNames(text)) {
    if (!PRIVATE_DOMAIN.test(name) || !isPersonal(name)) continue;
    const end = index + name.length;
    if (!isCode(name, text.slice(Math.max(0, index - 20), index), text.slice(end, end + 10))) yield name;
  }
}

/** The organisation's own part of an address: `acme.co.uk` of `ann@mail.acme.co.uk`. A mail provider's tells nothing. */
export function domainOf(address: string): string | undefined {
  const domain = /[^.@]+\.(?:(?:com?|org|net|ac|edu|gov|ne|or)\.(?=[a-z]{2}$))?[^.@]+$/.exec(
    address.toLowerCase(),
  )?.[0];
  return domain !== undefined && isPersonal(domain) && !MAIL_PROVIDER.test(domain) ? domain : undefined;
}

/** Whole names, so that no `vpn.` is left in front of a placeholder. */
export function* hostsUnder(domains: ReadonlySet<string>, text: string): Generator<string> {
  for (const [name] of dottedNames(text)) if (domains.has(domainOf(name) ?? '')) yield name;
}
