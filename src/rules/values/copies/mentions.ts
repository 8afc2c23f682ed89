/** What the conversation says of a value. */
import { perRequest, remember } from './per-request';
import type { ParsedRequest, Utterance } from '../../../apis/conversation';
import { TextIndex } from './text-index';

const COMPLAINT =
  /\b(?:wrong|incorrect|mistake|typo|stray|invalid|unknown|error|fail(?:ed|s)?|not found|not recognized|no such|cannot (?:find|access|open)|does(?:n't| not) exist|enoent|you (?:wrote|typed|used|ran|called|keep))\b/i;
const REACH = 60;
const MAX_PATH = 300;
const MOST_TRIES = 100;
const PATH_CHARACTER = /[\p{L}\p{N}_.@+~/\\-]/u;
const NAME_END = /^[\p{L}\p{N}_.@+~/-]*[\p{L}\p{N}_]/u;

export interface Mention {
  before: string;
  after: string;
  source: Utterance;
  /** The source's place in the conversation. */
  order: number;
}

function standsAlone({ before, after, source }: Mention, value: string): boolean {
  if (/^\p{Script=Latin}/u.test(after) && /\w$/.test(value)) return false;
  if (/[\p{Script=Latin}\d_]$/u.test(before)) return source.kind === 'call' && /\\[nt]$/.test(before);
  // What looks like an absolute path is often the tail of `~/a`, `${root}/a` or `**/a`.
  if (/^[/\\]/.test(value)) return !/[.~*})\]>%/\\-]$/.test(before);
  return !before.endsWith('.') || (before.endsWith('...') && !value.startsWith('.'));
}

function isComplaint({ before, after }: Mention): boolean {
  return (
    COMPLAINT.test(before.slice(before.lastIndexOf('\n') + 1)) ||
    COMPLAINT.test(after.split(/\n|[.!?]\s/, 1)[0] ?? '')
  );
}

/** Quotes mark both of its ends. */
export function isQuoted({ before, after }: Mention): boolean {
  return /[`"'“‘「«]$/.test(before) && /^\/?[`"'”’」»]/.test(after);
}

/** It is a whole line, as in a listing. */
export function isListed({ before, after }: Mention): boolean {
  return /(?:^|\n)[\s│├└─*-]*$/.test(before) && /^\/?\r?(?:\n|$)/.test(after);
}

export class Mentions {
  private readonly starts: number[] = [];
  private index: TextIndex | null = null;
  private readonly found = new Map<string, Mention[]>();
  private readonly vouching = new Map<string, Mention[]>();
  private readonly independent = new Map<string, Mention[]>();
  private readonly longer = new Map<string, string | null>();

  constructor(private readonly request: ParsedRequest) {}

  /** Where any message names the value as a word of its own. */
  of(value: string): Mention[] {
    return this.occurrences(value).filter((mention) => standsAlone(mention, value));
  }

  /** The value's sources other than the model. Its own calls, their echoes and complaints are none. */
  sourcesOf(value: string): Mention[] {
    return remember(this.vouching, value, () =>
      this.byOthers(value).filter((mention) => !isComplaint(mention)),
    );
  }

  /** As `sourcesOf`, but talk of an error counts: "fix the error in `a.ts`" names a file. */
  byOthers(value: string): Mention[] {
    return remember(this.independent, value, () => {
      const mentions = this.of(value);
      if (mentions.length === 0) return [];
      const calls = this.callsHolding(value);
      const ids = new Set(calls.map(({ source }) => (source.kind === 'call' ? source.id : '')));
      const first = calls[0]?.order ?? Infinity;
      const containing = new Set(
        mentions.flatMap(({ source }) => (source.kind === 'call' ? [source.id] : [])),
      );
      return mentions.filter((mention) => {
        const { source, order } = mention;
        if (source.kind === 'call') return false;
        if (source.kind === 'result' && containing.has(source.id) && isComplaint(mention)) return false;
        return source.kind === 'result'
          ? order < first || !ids.has(source.id)
          : order < first && source.role !== 'assistant';
      });
    });
  }

  /** A longer word that ends in `tail`, such as `llmcache_v2` for `cache_v2`. */
  wordEndingIn(tail: string): string | null {
    return remember(this.longer, tail, () => {
      const { text } = this.searchable();
      let at = text.indexOf(tail);
      for (let tries = 0; at !== -1 && tries < MOST_TRIES; tries++, at = text.indexOf(tail, at + 1)) {
        const before = text.slice(Math.max(0, at - REACH), at);
        const head = /(?<![\w.\\-])[A-Za-z\d][\w-]*$/.exec(before)?.[0];
        if (head !== undefined && !/\w/.test(text.charAt(at + tail.length))) return head + tail;
      }
      return null;
    });
  }

  /** The name that starts so, if the user and the tools give only one. */
  nameStartingWith(opening: string): string | null {
    const rests = this.searchable().text.split(opening, MOST_TRIES).slice(1);
    const names = rests.map((rest) => opening + (NAME_END.exec(rest.slice(0, MAX_PATH))?.[0] ?? ''));
    const [name = null, other] = [...new Set(names)].filter((whole) => this.byOthers(whole).length > 0);
    return other === undefined ? name : null;
  }

  /** Whether one of the model's earlier calls holds the value. */
  inEarlierCall(value: string): boolean {
    return this.callsHolding(value).length > 0;
  }

  /** An earlier call with the value got an answer that was no error. */
  worked(value: string): boolean {
    return this.callsHolding(value).some((mention) => this.succeeded(mention));
  }

  /** The user or a tool names the value, or it was part of a call that worked. */
  knows(value: string): boolean {
    if (this.byOthers(value).length > 0) return true;
    return this.of(JSON.stringify(value).slice(1, -1)).some((mention) => this.succeeded(mention));
  }

  /** The mention is in the answer to a call that names this very folder. */
  answersCallWith({ source }: Mention, folder: string): boolean {
    return this.of(folder).some(
      (said) =>
        said.source.kind === 'call' &&
        source.kind === 'result' &&
        said.source.id === source.id &&
        !/^\/?[\w.-]/.test(said.after),
    );
  }

  /** The paths whose last part is `name`, the latest first. */
  pathsEndingIn(name: string): string[] {
    const index = this.searchable();
    const { text } = index;
    const paths = index.find(name).flatMap((at) => {
      const end = at + name.length;
      if (!/[/\\]/.test(text.charAt(at - 1)) || /^[.-]\w/.test(text.slice(end, end + 2))) return [];
      let start = at;
      while (at - start < MAX_PATH && PATH_CHARACTER.test(text.charAt(start - 1))) start--;
      if (/^\W?[A-Za-z]:$/.test(text.slice(Math.max(0, start - 3), start))) start -= 2;
      return [text.slice(start, end).replaceAll('\\\\', '\\')];
    });
    return [...new Set(paths.reverse())];
  }

  /** The user's messages are known, and none of them matches. */
  peopleWriteNo(letter: RegExp): boolean {
    const texts = this.request.conversation.filter((said) => said.kind === 'text' && said.role === 'user');
    return texts.length > 0 && !texts.some(({ text }) => letter.test(text));
  }

  /** Whether any message holds the value, whoever wrote it. */
  anywhere(value: string): boolean {
    return this.of(value).length > 0;
  }

  private succeeded({ source, order }: Mention): boolean {
    if (source.kind !== 'call') return false;
    const result = this.request.conversation
      .slice(order, order + 100)
      .find((said) => said.kind === 'result' && said.id === source.id);
    if (result === undefined) return false;
    // A long answer is a file or a listing, which may speak of errors after its first line.
    const opening = result.text.slice(0, 200);
    return !COMPLAINT.test(result.text.length > 1000 ? (opening.split('\n', 1)[0] ?? '') : opening);
  }

  private callsHolding(value: string): Mention[] {
    return this.occurrences(JSON.stringify(value).slice(1, -1)).filter(
      ({ source, before }) => source.kind === 'call' && before.endsWith('"'),
    );
  }

  private searchable(): TextIndex {
    if (this.index) return this.index;
    let length = 0;
    for (const { text } of this.request.conversation) {
      this.starts.push(length);
      length += text.length + 1;
    }
    return (this.index = new TextIndex(this.request.conversation.map(({ text }) => text).join('\0')));
  }

  private occurrences(value: string): Mention[] {
    return remember(this.found, value, () => {
      let order = 0;
      return this.searchable()
        .find(value)
        .flatMap((offset) => {
          while ((this.starts[order + 1] ?? Infinity) <= offset) order++;
          const source = this.request.conversation[order];
          if (source === undefined) return [];
          const at = offset - (this.starts[order] ?? 0);
          const end = at + value.length;
          const before = source.text.slice(Math.max(0, at - REACH), at);
          return [{ before, after: source.text.slice(end, end + REACH), source, order }];
        });
    });
  }
}

export const mentionsOf = perRequest((request) => new Mentions(request));
