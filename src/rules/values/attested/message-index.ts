/**
 * Finds words and names in a conversation. An agent sends the same messages again each turn, so each text is indexed
 * once for the whole process, and a request only says where its texts stand.
 */
import type { Utterance } from '../../../apis/conversation';
import { MAX_SLIP, NAME, skeleton } from '../align';

/** A text, and the places at which the conversation in hand holds it. */
interface IndexedText {
  text: string;
  places: Set<number>;
  /** About the bytes that it added to the index. */
  size: number;
}

const WORD = /\w+|[^\0-\x7f]/g;
/** In JSON, a line's first word is glued to the `\n` before it. */
const AFTER_ESCAPE = /(?<=\\n)[\w.-]+/g;
const MAX_SIZE = 64 * 2 ** 20;
/** The text's figure leaves room for what others derive from a page. */
const BYTES = { character: 6, key: 250, entry: 30 };
const TAIL = 6;
/** The share of a conversation's messages that a common word is in. */
const COMMON = 1 / 8;

/** One slip leaves the start or the end of a name as it was. */
function halves(bare: string, length: number): string[] {
  const half = Math.floor((length - 1) / 2);
  return [`${length}<${bare.slice(0, half)}`, `${length}>${bare.slice(-half)}`];
}

class MessageIndex {
  private readonly pages = new Map<string, IndexedText>();
  private readonly byWord = new Map<string, Set<IndexedText>>();
  private readonly names = new Set<string>();
  private readonly byHalf = new Map<string, Set<string>>();
  /** Most values are attested as they stand, so names are only indexed once one is not. */
  private readonly unnamed: IndexedText[] = [];
  private conversation: readonly Utterance[] = [];
  private readonly row: IndexedText[] = [];
  private size = 0;

  /** Gives a new index once this one is over the limit, and mostly holds texts that the conversation does not. */
  turnTo(conversation: readonly Utterance[]): MessageIndex {
    if (conversation === this.conversation) return this;
    const { row, conversation: before } = this;
    this.conversation = conversation;
    while (row.length > conversation.length) row.pop()?.places.delete(row.length);
    let shared = 0;
    while (shared < row.length && conversation[shared] === before[shared]) shared++;
    conversation.slice(shared).forEach(({ text }, at) => {
      const place = shared + at;
      if (row[place]?.text === text) return;
      row[place]?.places.delete(place);
      (row[place] = this.pageOf(text)).places.add(place);
    });
    const isSpent = this.size > MAX_SIZE && this.size > 2 * row.reduce((sum, page) => sum + page.size, 0);
    return isSpent ? new MessageIndex().turnTo(conversation) : this;
  }

  pageAt(place: number): IndexedText | undefined {
    return this.row[place];
  }

  /** In order, the places of the messages that hold every word of `text`. */
  *placesOf(text: string): Generator<number> {
    const holders = (text.match(WORD) ?? [])
      .map((word) => this.byWord.get(word) ?? new Set<IndexedText>())
      .sort((a, b) => a.size - b.size);
    const holdsAll = (page: IndexedText): boolean => holders.every((pages) => pages.has(page));
    const [rarest] = holders;
    if (rarest && rarest.size < COMMON * this.row.length) {
      yield* [...rarest].flatMap((page) => (holdsAll(page) ? [...page.places] : [])).sort((a, b) => a - b);
      return;
    }
    // Common words are found early, and most callers want only the first places.
    for (const [place, page] of this.row.entries()) if (holdsAll(page)) yield place;
  }

  /** Names that may be `name` with one slip or another start. They may be of another conversation. */
  namesAround(name: string): string[] {
    this.indexNames();
    const bare = skeleton(name);
    const keys = [`$${bare.slice(-TAIL)}`];
    for (let length = Math.max(3, bare.length - MAX_SLIP); length <= bare.length + MAX_SLIP; length++)
      keys.push(...halves(bare, length));
    return [...new Set(keys.flatMap((key) => [...(this.byHalf.get(key) ?? [])]))];
  }

  indexNames(): void {
    for (const page of this.unnamed.splice(0)) {
      for (const name of [...(page.text.match(NAME) ?? []), ...(page.text.match(AFTER_ESCAPE) ?? [])]) {
        if (this.names.has(name)) continue;
        this.names.add(name);
        const bare = skeleton(name);
        for (const key of [`$${bare.slice(-TAIL)}`, ...halves(bare, bare.length)])
          this.enter(this.byHalf, key, name, page);
      }
    }
  }

  private pageOf(text: string): IndexedText {
    const known = this.pages.get(text);
    if (known) return known;
    const page: IndexedText = { text, places: new Set(), size: BYTES.key + BYTES.character * text.length };
    this.pages.set(text, page);
    this.unnamed.push(page);
    this.size += page.size;
    for (const word of new Set(`${text} ${text.match(AFTER_ESCAPE)?.join() ?? ''}`.match(WORD)))
      this.enter(this.byWord, word, page, page);
    return page;
  }

  private enter<T>(table: Map<string, Set<T>>, key: string, entry: T, page: IndexedText): void {
    const entries = table.get(key);
    if (entries) entries.add(entry);
    else table.set(key, new Set([entry]));
    const bytes = entries ? BYTES.entry : BYTES.key;
    page.size += bytes;
    this.size += bytes;
  }
}

let index = new MessageIndex();

/** What it gives holds until it is asked for another conversation. */
export function indexOf(conversation: readonly Utterance[]): MessageIndex {
  return (index = index.turnTo(conversation));
}

/** Indexes a request's new messages now, for a caller that has time while the server reads the prompt. */
export function warmIndex(conversation: readonly Utterance[]): void {
  indexOf(conversation).indexNames();
}

/** Remembers what `make` derives from a message, for as long as the index holds its text. */
export function perMessage<T>(
  make: (said: Utterance) => T,
): (conversation: readonly Utterance[], place: number) => T | undefined {
  const made = new WeakMap<IndexedText, { name: string; value: T }>();
  return (conversation, place) => {
    const [said, page] = [conversation[place], indexOf(conversation).pageAt(place)];
    if (said === undefined || page === undefined) return undefined;
    const name = said.kind === 'call' ? said.name : '';
    if (made.get(page)?.name !== name) made.set(page, { name, value: make(said) });
    return made.get(page)?.value;
  };
}
