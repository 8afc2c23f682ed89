import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { asString, isDefined } from '../../base/json';
import { withoutMargins } from '../../view/report-preview';
import { escapeBefore, layersOf } from './escapes';
import { homesIn } from './homes';
import { domainOf, hostsIn, hostsUnder } from './hosts';
import { namedSecrets } from './pairs';
import { PATTERNS } from './patterns';
import { privateKeys } from './private-keys';
import { credentialAt, type Secret } from './secret';
import { isCommonName, isStandIn } from './stand-ins';
import { byUserPatterns, compilePatterns } from './user-patterns';

export type { Secret } from './secret';

/** What is known to be private before any text is read. */
export interface KnownSecrets {
  userName?: string;
  hostName?: string;
  homeFolder?: string;
  /** Replaced in any case, without the spaces around them. */
  texts?: readonly string[];
  /** Regular expressions. */
  patterns?: readonly string[];
}

// The library times every rule for good, and searches all earlier timings at each: a long turn would freeze the process.
secretLintProfiler.mark = (): void => undefined;

/** With the library's comment rule, a line in a model's output could switch the search off. */
const LIBRARY_RULES = rules
  .filter(({ meta }) => !meta.id.includes('filter'))
  .map((rule) => ({ id: rule.meta.id, rule }));
const PLACEHOLDER = /REDACTED_[A-Z_]+\d/;
/** Some of the library's rules are quadratic, so it reads overlapping stretches. */
const STRETCH = 8000;
const OVERLAP = 600;

async function byLibrary(content: string): Promise<Secret[]> {
  const source = { content, filePath: 'turn.txt', ext: '.txt', contentType: 'text' } as const;
  const { messages } = await lintSource({
    source,
    options: { config: { rules: LIBRARY_RULES }, noPhysicFilePath: true },
  });
  return messages.flatMap(({ ruleId, range, data }): Secret[] => {
    // Its private keys come with their header lines, and ours without.
    if (ruleId.endsWith('privatekey')) return [];
    // Likewise a whole address with a login, of which only the password is secret.
    if (/basicauth|connection-string/.test(ruleId)) return [];
    const named = Object.values(data ?? {})
      .map(asString)
      .filter(isDefined)
      .filter((text) => content.includes(text));
    // Some of its patterns run on to the next space, through the end of a JSON string.
    const texts = (named.length > 0 ? named : [content.slice(...range)]).map((text) =>
      text.replace(/["'\\][^]*/, ''),
    );
    return texts.filter((text) => text.length > 5).map((text) => ({ kind: 'key', text }));
  });
}

/** In `scheme://user:password@host`, what looks like an e-mail address is a password and a host. */
function isInLogin(text: string, at: number): boolean {
  return /:\/\/[^\s/:"']*:(?!\d+[/?])[^\s"\\@]*(?:@[^\s"\\@/]*)*$|:\/\/$/.test(
    text.slice(Math.max(0, at - 200), at),
  );
}

function* byPatterns(text: string): Generator<Secret> {
  for (const [kind, pattern] of PATTERNS) {
    for (const match of text.matchAll(pattern)) {
      const [whole, ...groups] = match;
      const found = groups.find(Boolean) ?? whole;
      if (kind === 'e-mail') {
        // After an escape, the next layer has it without the escape's letter.
        const isAddress = escapeBefore(text, match.index) === 0 && !isInLogin(text, match.index);
        if (isAddress) yield { kind, text: found };
      } else if (kind === 'password' || kind === 'key') {
        const start = match.index + whole.lastIndexOf(found);
        if (!isStandIn(found, 'quoted')) yield credentialAt(kind, text, match.index, start, found);
      } else if (!isCommonName(found)) yield { kind, text: found };
    }
  }
}

function* ofMachine({ userName, hostName, homeFolder, texts = [] }: KnownSecrets): Generator<Secret> {
  for (const text of texts) yield { kind: 'custom', text: withoutMargins(text) };
  if (homeFolder && homeFolder.length > 3) yield { kind: 'home', text: homeFolder };
  if (userName && !isCommonName(userName)) yield { kind: 'user', text: userName };
  for (const text of hostName ? [hostName, hostName.replace(/\..*/, '')] : [])
    if (!isCommonName(text)) yield { kind: 'host', text };
}

export async function findSecrets(texts: Iterable<string>, known: KnownSecrets): Promise<Secret[]> {
  const patterns = compilePatterns(known.patterns ?? []);
  const found = new Map<string, Secret>();
  const add = (secrets: Iterable<Secret>): void => {
    for (const secret of secrets) {
      if (secret.text.trim() === '' || PLACEHOLDER.test(secret.text)) continue;
      const earlier = found.get(secret.text);
      if (earlier === undefined) found.set(secret.text, secret);
      else if (earlier.lead && secret.lead) earlier.lead.push(...secret.lead);
      else if (earlier.lead) found.set(secret.text, secret);
    }
  };
  const addHosts = (hosts: Iterable<string>): void =>
    add(Array.from(hosts, (text) => ({ kind: 'host', text })));
  const distinct = new Set(texts);
  // First, so that what a pattern matches counts for that pattern.
  for (const whole of distinct) add(byUserPatterns(whole, patterns));
  add(ofMachine(known));
  for (const whole of distinct) {
    add(namedSecrets(whole));
    for (const { text } of layersOf(whole)) {
      add(byPatterns(text));
      add(homesIn(text));
      addHosts(hostsIn(text));
      for (const key of privateKeys(text)) add([{ kind: 'private key', text: key }]);
      for (let at = 0; at < text.length; at += STRETCH)
        add(await byLibrary(text.slice(at, at + STRETCH + OVERLAP)));
    }
  }
  const addresses = [...found.values()].filter(({ kind }) => kind === 'e-mail');
  const domains = new Set(addresses.map(({ text }) => domainOf(text)).filter(isDefined));
  addHosts(domains);
  for (const whole of domains.size > 0 ? distinct : [])
    for (const { text } of layersOf(whole)) addHosts(hostsUnder(domains, text));
  return [...found.values()];
}
