/** Finds the values whose names say that they are secret, however the two are joined. */
import { unescaped } from './escapes';
import { REACH, SCHEME, valuesOf, type JoinedName } from './joints';
import { mayHoldName, meaningOf, type NameMeaning } from './names';
import { credentialAt, type Secret } from './secret';
import { isOrdinary, isStandIn, isWords, looksRandom } from './stand-ins';
import { secretCells } from './tables';

const NAME = /[\p{L}_][\p{L}\d_.-]*/gu;
const MAX_NAME = 120;
const STRING =
  /"([^"\\\n]*(?:\\.[^"\\\n]*)*)"?|(?<![^\s=(:,[{])(?:'([^'\\\n]*(?:\\.[^'\\\n]*)*)'|`([^`\n]*)`)(?!\w)/g;
const MAX_DEPTH = 5;

function fits({ needs }: NameMeaning, name: string, value: string): boolean {
  if (needs === 'random') return looksRandom(value);
  // A test runner's `PASS: …`, and the shell's `PWD`.
  if (/^(?:PASS|(?:OLD)?PWD)$/.test(name) && /\s|\/|^[Tt]est|\.\w+$/.test(value)) return false;
  if (/pin\W*$/i.test(name)) return /^\d{4,12}$/.test(value);
  if (needs === 'any') return value.length >= 3;
  if (/^\d+$/.test(value)) return value.length >= 8;
  const isLabel =
    /^[a-z]+(?:[._:/-][a-z]+|[A-Z][a-z]+){0,2}(?:[._:-]?v?\d{1,2})?$/.test(value) &&
    value.split(/[^a-z]/).every(isOrdinary);
  return value.length >= 6 && !isOrdinary(value) && !isLabel;
}

/** Returns where the last secret ends. */
function* secretsOf(text: string, name: JoinedName, meaning: NameMeaning): Generator<Secret, number> {
  let taken = 0;
  for (const value of valuesOf(text, name)) {
    if (value === null) continue;
    const scheme = SCHEME.exec(value.text)?.[0] ?? '';
    const [start, whole] = [value.start + scheme.length, value.text.slice(scheme.length)];
    const end = start + whole.length;
    // An address with a login and a private key are taken apart by their own rules.
    if (/^[a-z+]+:\/\/|^-----BEGIN/.test(whole)) continue;
    const head = whole.slice(0, REACH);
    if (!fits(meaning, name.text, head) || isStandIn(head, value.setting, text.slice(end, end + 2))) continue;
    taken = end;
    const from = name.end - name.text.length;
    yield credentialAt(meaning.kind, text, from, start, whole);
    // The rest of the line may be a remark, and the first word be used alone.
    const first = /^\S+(?=\s)/.exec(whole)?.[0];
    if (first && value.setting !== 'quoted' && first.length >= 6 && !isWords(first))
      yield { kind: meaning.kind, text: first };
  }
  return taken;
}

/** A string is read as a text of its own, with its escapes decoded, so that its end and its line ends end a value. */
export function* namedSecrets(text: string, depth = 0): Generator<Secret> {
  if (!mayHoldName(text)) return;
  const strings = depth < MAX_DEPTH ? [...text.matchAll(STRING)] : [];
  let next = 0;
  let taken = 0;
  for (const { 0: found, index } of text.matchAll(NAME)) {
    const name = found.length > MAX_NAME ? '' : found.replace(/[.-]+$/, '');
    const meaning = index < taken ? null : meaningOf(name);
    if (meaning === null) continue;
    const end = index + name.length;
    let string = strings[next];
    while (string && string.index + string[0].length <= index) string = strings[++next];
    if (string && string.index < index && end < string.index + string[0].length - 1) continue;
    const near = text.slice(Math.max(0, index - REACH), index);
    const before = near.slice(near.lastIndexOf('\n') + 1);
    taken = yield* secretsOf(text, { text: name, end, before, after: text.slice(end, end + REACH) }, meaning);
  }
  for (const { heading, meaning, lineStart, start, text: value } of secretCells(text)) {
    if (fits(meaning, heading, value) && !isStandIn(value, 'data'))
      yield credentialAt(meaning.kind, text, Math.max(0, lineStart - 1), start, value);
  }
  for (const [, double, single, ticked] of strings)
    yield* namedSecrets(unescaped(double ?? single ?? ticked ?? ''), depth + 1);
}
