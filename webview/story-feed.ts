/** Keeps the run's story fresh, and takes a saved run to its first fault. */
import type { Story } from '../src/view/model';
import { firstFaulty } from '../src/view/story-rows';
import type { TurnId } from '../src/view/turn-source';
import { pause } from './pause';
import type { TimelineState } from './state';

const REST_MS = 200;
/** Tokens change nothing in the story, so while they stream it is asked for only this often. */
const STREAMING_REST_MS = 2000;
/** A long story is dear, and must leave the host time for the tokens. */
const REST_FACTOR = 4;

export class StoryFeed {
  story: Story | null = null;
  private stale = false;
  private asking = false;
  private askedAt = { time: 0, outline: '' };
  /** The number of turns once all were read. More than that means that the run is live. */
  private savedCount: number | null = null;

  /** `mayMove` is false for a view that comes back to its place. `open` shows a turn, or with `null` the newest. */
  constructor(
    private readonly store: TimelineState,
    private mayMove: boolean,
    private readonly open: (turn: TurnId | null) => void,
  ) {}

  /** The user has acted, and is left where they are. */
  stay(): void {
    this.mayMove = false;
  }

  async load(): Promise<void> {
    this.askedAt = { time: performance.now(), outline: this.outline() };
    this.story = (await this.store.connection.ask('story', {})) ?? this.story;
    if (this.story && this.mayMove) this.land(this.story);
    this.store.onChange();
  }

  /** Cheap, so call it whenever the source has changed. */
  async refresh(): Promise<void> {
    this.stale = true;
    if (this.asking) return;
    this.asking = true;
    while (this.stale) {
      let rest = REST_MS;
      if (this.isDue()) {
        this.stale = false;
        await this.load();
        rest = Math.max(rest, (performance.now() - this.askedAt.time) * REST_FACTOR);
      }
      await pause(rest);
    }
    this.asking = false;
  }

  private outline(): string {
    const { turnCount, shown } = this.store;
    return [turnCount, shown?.id, shown?.turn.status.kind, shown?.turn.findings.length].join();
  }

  private isDue(): boolean {
    if (this.store.turnCount < 2) return this.outline() !== this.askedAt.outline;
    const streams =
      this.store.shown?.turn.status.kind === 'live' || this.story?.turns.at(-1)?.outcome === null;
    const waited = performance.now() - this.askedAt.time;
    return !streams || this.outline() !== this.askedAt.outline || waited > STREAMING_REST_MS;
  }

  private land(story: Story): void {
    const count = story.turns.length + story.unread;
    const { hostState, isSaved } = this.store;
    const isOpen =
      !isSaved && story.turns.at(-1)?.outcome === null && !this.store.reading && story.unread === 0;
    if (hostState.proxy || isOpen || count > (this.savedCount ?? count)) {
      this.stay();
      this.open(null);
    } else if (story.unread === 0) {
      this.savedCount = count;
      if (count > 1) this.open(firstFaulty(story)?.id ?? null);
    }
  }
}
