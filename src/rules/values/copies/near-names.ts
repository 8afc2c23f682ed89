/** The names in a conversation (the parts of paths and URLs, and identifiers), found by a near spelling. */
import { perRequest } from './per-request';
import type { ParsedRequest } from '../../../apis/conversation';

const NAME = /[\p{L}\p{N}\p{M}_.@+~-]{4,120}/gu;
/** A file's name with up to three spaces in it. */
const SPACED_NAME =
  /(?<![\p{L}\p{N}_.-])(?=((?:[\p{L}\p{N}_()-]{1,40} ){1,3}[\p{L}\p{N}_()-]{1,40}(?:\.[a-z]\w{0,4}\b|(?=[/\\]))))/gu;
/** Chinese and Japanese put no space between a sentence and a name. */
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}]+/u;
const LOOKALIKES = new Map(Array.from('аеорсхуіοα', (letter, at) => [letter, 'aeopcxyioa'.charAt(at)]));
const MAX_BUCKET = 64;
/** How many characters a near spelling may have lost or gained. */
const MAX_SLIP = 3;

/** What is left without case, accents, spacing, separators and lookalike letters. */
export function skeleton(name: string): string {
  const lower = name.toLowerCase();
  if (/^[ -~]*$/.test(lower)) return lower.replace(/[ _-]/g, '');
  return lower
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]|[\s\p{Cf}\p{Pd}_]/gu, '')
    .replace(/[^ -~]/g, (letter) => LOOKALIKES.get(letter) ?? letter);
}

/** One slip leaves the start or the end of a name as it was. */
function keys(text: string, length: number): string[] {
  const part = Math.floor((length - 1) / 2);
  return [`${length}<${text.slice(0, part)}`, `${length}>${text.slice(-part)}`];
}

class NearNames {
  private readonly buckets = new Map<string, string[]>();

  constructor({ conversation }: ParsedRequest) {
    const names = new Set<string>();
    for (const said of conversation) {
      if (said.kind === 'call' || (said.kind === 'text' && said.role === 'assistant')) continue;
      for (const name of said.text.match(NAME) ?? []) names.add(name);
      for (const line of said.text.split('\n'))
        if (line.length < 500 && /\w\.[a-z]|[/\\]/.test(line))
          for (const match of line.matchAll(SPACED_NAME)) names.add(match[1] ?? '');
    }
    for (const found of names) {
      const name = found.replace(/(?<!\.)\.+$/, '');
      if (name !== found && names.has(name)) continue;
      for (const part of new Set([name, ...name.split(UNSPACED)])) if (part.length >= 4) this.add(part);
    }
  }

  /** Names that may be `name` with one slip. The caller tells which are. */
  around(name: string): Set<string> {
    const bare = skeleton(name);
    const found = new Set(this.buckets.get(`=${bare}`));
    for (let length = Math.max(5, bare.length - MAX_SLIP); length <= bare.length + MAX_SLIP; length++)
      for (const key of keys(bare, length)) for (const near of this.buckets.get(key) ?? []) found.add(near);
    found.delete(name);
    return found;
  }

  private add(name: string): void {
    const bare = skeleton(name);
    for (const key of [`=${bare}`, ...keys(bare, bare.length)]) {
      const bucket = this.buckets.get(key);
      if (bucket === undefined) this.buckets.set(key, [name]);
      else if (bucket.length < MAX_BUCKET) bucket.push(name);
    }
  }
}

export const nearNamesOf = perRequest((request) => new NearNames(request));
