/** The state of the search box: what is looked for, how many there are, and which are in the turn on show. */
import type { Direction } from '../src/view/playback';
import type { Hit, TurnHits } from '../src/view/search';
import { parseSearch } from '../src/view/search-syntax';
import { compareSpots } from '../src/view/places';
import { pause } from './pause';
import type { TimelineState } from './state';
import type { Seeker } from './seeker';
import type { TurnId } from '../src/view/turn-source';

const TYPING_MS = 150;
const RECOUNT_MS = 300;

interface TextSearch {
  text: string;
  /** For each turn so far; `null` where it cannot be read. */
  counts: (number | null)[];
  near: (TurnHits & { turn: TurnId; index: number }) | null;
  moved: boolean;
  working: boolean;
  stale: boolean;
}

export interface HitCount {
  total: number;
  /** From 1; `null` where the selection is not on a match. */
  current: number | null;
  counting: boolean;
  unreadable: number;
}

const sum = (counts: TextSearch['counts']): number =>
  counts.reduce<number>((all, count) => all + (count ?? 0), 0);

/** In these tabs, a search for text looks in the tab's own. */
const TEXT_TABS = ['prompt', 'grammar'];
/** These show which token is selected. */
const TOKEN_TABS = ['flow', 'table', 'grammar'];

export class Finder {
  /** The current match in a tab's own text. It counts on past either end. */
  textMatch = 0;
  /** Counts the moves, since a move to the same match must still bring it into view. */
  textMoves = 0;
  private textCount: { scope: string; total: number } | null = null;
  private search: TextSearch | null = null;
  private renumberings = 0;

  constructor(
    private readonly store: TimelineState,
    private readonly seeker: Seeker,
  ) {
    this.begin(store.state.search);
  }

  get problem(): string | null {
    const { search } = this.store.state;
    const wanted = search === '' ? null : parseSearch(search);
    return typeof wanted === 'string' ? wanted : null;
  }

  /** The tab whose own text is searched, if it is in front. */
  get textTab(): string | undefined {
    return TEXT_TABS.find((tab) => tab === this.store.state.tab);
  }

  /** Empty unless the search is for text. */
  get text(): string {
    const wanted = parseSearch(this.store.state.search);
    return typeof wanted !== 'string' && wanted.kind === 'text' ? wanted.text : '';
  }

  /** What to find in that tab's text; empty for nothing. */
  get tabText(): string {
    return this.textTab ? this.text : '';
  }

  /** The tab has counted its matches. */
  setTextCount(turn: TurnId, tab: string, text: string, total: number): void {
    this.textCount = { scope: JSON.stringify([turn, tab, text]), total };
    this.store.onChange();
  }

  get hits(): readonly Hit[] {
    const near = this.search?.near;
    return near && near.turn === this.store.shown?.id ? near.hits : [];
  }

  get currentHit(): Hit | undefined {
    const { selection } = this.store.state;
    if (!selection) return undefined;
    // A result shares the last token, and is told from it by its offset alone.
    return this.hits.find(({ from, result }) =>
      result === undefined ? compareSpots(from, selection) === 0 : from.offset === selection.offset,
    );
  }

  get tally(): HitCount | null {
    if (this.tabText !== '') return this.textTally();
    if (!this.search) return null;
    const { counts, near } = this.search;
    const hit = this.currentHit;
    const placed = near && hit && near.index < counts.length;
    return {
      total: sum(counts),
      current: placed ? sum(counts.slice(0, near.index)) + near.skipped + this.hits.indexOf(hit) + 1 : null,
      counting: counts.length === 0 || counts.length < this.store.turnCount,
      unreadable: counts.filter((count) => count === null).length,
    };
  }

  type(text: string): void {
    this.seeker.cancel();
    const search = this.begin(text);
    this.textMatch = 0;
    this.store.update({ search: text });
    if (this.tabText !== '') return;
    void pause(TYPING_MS).then(() => {
      if (text === this.store.state.search && (!search || (search === this.search && !search.moved)))
        this.next(1);
    });
  }

  /** The first move of a search may stay where it is, so that typing on does not skip a match. */
  next(direction: Direction): void {
    const { search } = this;
    const wanted = parseSearch(this.store.state.search);
    if (typeof wanted !== 'string' && wanted.kind === 'token') return void this.goToToken(wanted.index);
    if (this.tabText !== '') {
      this.textMatch += direction;
      this.textMoves++;
      return this.store.onChange();
    }
    if (!search) return;
    this.seeker.seek(search.text, direction, !search.moved, () => {
      const { near } = search;
      if (near && near.total > near.hits.length) this.refresh();
    });
    if (!search.moved) this.refresh();
    search.moved = true;
  }

  /** The turn on show changed, or the capture grew. */
  refresh(): void {
    const renumberings = this.store.overview?.renumberings ?? 0;
    // The counts are kept by index, so they start over.
    if (this.search && renumberings !== this.renumberings)
      this.search = { ...this.search, counts: [], working: false };
    this.renumberings = renumberings;
    if (!this.search || this.tabText !== '') return;
    this.search.stale = true;
    if (!this.search.working) void this.work(this.search);
  }

  private begin(text: string): TextSearch | null {
    const fresh = { text, counts: [], near: null, moved: false, working: false, stale: false };
    const wanted = parseSearch(text);
    return (this.search = typeof wanted === 'string' || wanted.kind === 'token' ? null : fresh);
  }

  private textTally(): HitCount {
    const scope = JSON.stringify([this.store.shown?.id, this.textTab, this.tabText]);
    const counted = this.textCount?.scope === scope ? this.textCount : null;
    const total = counted?.total ?? 0;
    const current = total > 0 ? (((this.textMatch % total) + total) % total) + 1 : null;
    return { total, current, counting: counted === null, unreadable: 0 };
  }

  /** A number means a token of the turn on show, and of no other. */
  private async goToToken(index: number): Promise<void> {
    const { store } = this;
    const [turn, search] = [store.shown?.id, store.state.search];
    if (turn === undefined) return;
    const found = await store.connection.ask('hits', { search, turn, near: null });
    if (!found || search !== store.state.search) return;
    const [hit] = found.hits;
    if (!hit) {
      store.notify(`This turn has no token ${index}.`);
      return;
    }
    if (!TOKEN_TABS.includes(store.state.tab)) store.update({ tab: 'flow' });
    store.goTo(turn, hit.from);
  }

  private async work(search: TextSearch): Promise<void> {
    const { store } = this;
    search.working = true;
    while (search === this.search && search.stale) {
      // The last turn that was counted may have grown since.
      let first = Math.max(0, search.counts.length - 1);
      do {
        await this.mark(search);
        const counts = await store.connection.ask('countHits', { search: search.text, first });
        if (!counts?.length) break;
        search.counts.splice(first, counts.length, ...counts);
        first += counts.length;
        store.onChange();
        await pause(0);
      } while (search === this.search && first < store.turnCount);
      if (store.shown?.turn.status.kind === 'live') await pause(RECOUNT_MS);
    }
    search.working = false;
  }

  private async mark(search: TextSearch): Promise<void> {
    const { shown, state, connection } = this.store;
    const { stale } = search;
    search.stale = false;
    if (!shown || !stale) return;
    const { id: turn, index } = shown;
    const hits = await connection.ask('hits', { search: search.text, turn, near: state.selection });
    search.near = hits ? { ...hits, turn, index } : null;
    if (hits && index < search.counts.length) search.counts[index] = hits.total;
  }
}
