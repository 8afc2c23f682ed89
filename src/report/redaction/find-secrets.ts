import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { errorMessage, Failure } from '../../base/failure';
import { asString, isDefined } from '../../base/json';
import { quote } from '../../base/quote';
import { escapeBefore, layersOf } from './escapes';
import { PATTERNS, type SecretKind } from './patterns';
import { privateKeys } from './private-keys';
import { isCommonName, isStandIn } from './stand-ins';

export interface Secret {
  kind: SecretKind;
  text: string;
  /** For a password that is an everyday word: it is replaced only after a text that ends like this. */
  lead?: string[];
  /** The source of the user's pattern that found it. */
  pattern?: string;
}

/** What is known to be private before any text is read. */
export interface KnownSecrets {
  userName?: string;
  hostName?: string;
  homeFolder?: string;
  /** Replaced as they are. */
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

function* byPatterns(text: string, patterns: readonly [SecretKind, RegExp][]): Generator<Secret> {
  for (const [kind, pattern] of patterns) {
    for (const match of text.matchAll(pattern)) {
      const [whole, ...groups] = match;
      const found = kind === 'custom' ? whole : (groups.find(Boolean) ?? whole);
      // The next layer has it without the escape's letter.
      if (kind === 'e-mail' && escapeBefore(text, match.index) > 0) continue;
      if (kind === 'home') yield { kind, text: whole };
      if (kind === 'home' || kind === 'user' || kind === 'host') {
        if (!isCommonName(found)) yield { kind: kind === 'host' ? kind : 'user', text: found };
      } else if (kind === 'password' || kind === 'key') {
        const start = match.index + whole.lastIndexOf(found);
        const before = text.slice(Math.max(0, start - 12), start);
        const after = text.slice(start + found.length, start + found.length + 2);
        if (found !== whole && isStandIn(found, before, after)) continue;
        const secret = kind === 'password' && whole.endsWith('.') ? found.replace(/\.$/, '') : found;
        yield { kind, text: secret, ...(isCommonName(secret) && { lead: [before.slice(-6)] }) };
      } else yield { kind, text: found, ...(kind === 'custom' && { pattern: pattern.source }) };
    }
  }
}

function compile(source: string): [SecretKind, RegExp] {
  try {
    return ['custom', new RegExp(source, 'g')];
  } catch (error) {
    throw new Failure(
      'bad-input',
      `The redaction pattern ${quote(source)} is not valid. ${errorMessage(error)}`,
      {
        cause: error,
      },
    );
  }
}

function* ofMachine({ userName, hostName, homeFolder, texts = [] }: KnownSecrets): Generator<Secret> {
  for (const text of texts) yield { kind: 'custom', text };
  if (homeFolder && homeFolder.length > 3) yield { kind: 'home', text: homeFolder };
  if (userName && !isCommonName(userName)) yield { kind: 'user', text: userName };
  for (const text of hostName ? [hostName, hostName.replace(/\..*/, '')] : [])
    if (!isCommonName(text)) yield { kind: 'host', text };
}

export async function findSecrets(texts: Iterable<string>, known: KnownSecrets): Promise<Secret[]> {
  const patterns = [...(known.patterns ?? []).map(compile), ...PATTERNS];
  const found = new Map<string, Secret>();
  const add = (secrets: Iterable<Secret>): void => {
    for (const secret of secrets) {
      if (secret.text.trim() === '' || PLACEHOLDER.test(secret.text)) continue;
      const earlier = found.get(secret.text);
      if (earlier === undefined) found.set(secret.text, secret);
      else if (earlier.lead) earlier.lead = secret.lead && [...new Set([...earlier.lead, ...secret.lead])];
    }
  };
  add(ofMachine(known));
  for (const whole of new Set(texts)) {
    for (const { text } of layersOf(whole)) {
      add(byPatterns(text, patterns));
      for (const key of privateKeys(text)) add([{ kind: 'private key', text: key }]);
      for (let at = 0; at < text.length; at += STRETCH)
        add(await byLibrary(text.slice(at, at + STRETCH + OVERLAP)));
    }
  }
  return [...found.values()];
}
