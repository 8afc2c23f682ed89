/** Plays and steps through the turns. The playhead is the selection, so every tab and the inspector follow it. */
import type { Beat, Direction } from '../src/view/playback';
import { drawnText } from '../src/view/glyphs';
import { percent } from './format';
import { pause } from './pause';
import type { Position, TimelineState } from './state';
import { textOf } from './text';
import type { TurnId } from '../src/view/turn-source';

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 10];

const BATCH = 256;
const FRAME_MS = 33;
const REDUCED_MOTION_FRAME_MS = 400;
const BETWEEN_TURNS_MS = 800;

export class Player {
  /** What lies past the selection is drawn as not yet played. */
  showsPlayhead = false;
  /** A loop that is no longer the current one ends itself. */
  private run: object | null = null;
  private steps = Promise.resolve();

  constructor(private readonly store: TimelineState) {}

  get playing(): boolean {
    return this.run !== null;
  }

  toggle(): void {
    if (this.playing) {
      this.pause();
      void this.describe('Paused. ');
    } else if (this.store.position) {
      const run = (this.run = {});
      this.store.announce('Playing.');
      void this.play(this.store.position, () => this.run === run);
    }
  }

  pause(): void {
    this.run = null;
  }

  /** Pauses, and shows the whole turn again. */
  leave(): void {
    this.pause();
    this.showsPlayhead = false;
  }

  /** Each step starts from where the one before it arrived. */
  step(direction: Direction): void {
    const { store } = this;
    this.pause();
    this.steps = this.steps.then(async () => {
      let turn = store.position?.turn;
      let from = store.position?.spot ?? null;
      while (turn !== undefined) {
        const spot = await store.connection.ask('step', { turn, from, direction });
        if (spot) {
          this.showsPlayhead = true;
          store.goTo(turn, spot);
          return this.describe('');
        }
        turn = await this.neighbour(turn, direction);
        from = null;
      }
      store.notify(direction > 0 ? 'This is the end.' : 'This is the start.');
    });
  }

  private async neighbour(turn: TurnId, direction: Direction): Promise<TurnId | undefined> {
    return (await this.store.connection.ask('neighbour', { turn, direction })) ?? undefined;
  }

  private async describe(lead: string): Promise<void> {
    const { store } = this;
    const { turn, spot } = store.position ?? { turn: '', spot: null };
    store.announce(lead);
    const found = spot && (await store.connection.ask('inspect', { turn, spot }));
    if (!found) return;
    const text = drawnText(textOf(found.runs).slice(0, 60), true);
    const token = found.token ? `, token ${found.token.index}, probability ${percent(found.token.p)}` : '';
    store.announce(lead + text + token);
  }

  /** Where Play starts: at the user's selection, but not at one that a finding made, nor at the very end. */
  private async startOf({ turn, spot }: Position): Promise<Position> {
    const { store } = this;
    if (!spot || !store.state.selectedByUser) return { turn, spot: null };
    const rest = await store.connection.ask('beats', { turn, after: spot, count: 1 });
    const atVeryEnd = rest?.length === 0 && (await this.neighbour(turn, 1)) === undefined;
    return { turn, spot: atVeryEnd ? null : spot };
  }

  private async play(position: Position, current: () => boolean): Promise<void> {
    const { store } = this;
    let { turn, spot } = await this.startOf(position);
    while (current()) {
      const beats = (await store.connection.ask('beats', { turn, after: spot, count: BATCH })) ?? [];
      if (!current()) return;
      if (beats.length > 0) {
        await this.playBeats(turn, beats, spot === null, current);
        spot = beats.at(-1)?.spot ?? null;
        continue;
      }
      const next = await this.neighbour(turn, 1);
      if (!current()) return;
      if (next === undefined) {
        this.finish();
        return;
      }
      await pause(BETWEEN_TURNS_MS / store.state.speed);
      [turn, spot] = [next, null];
    }
  }

  private async playBeats(
    turn: TurnId,
    beats: Beat[],
    opens: boolean,
    current: () => boolean,
  ): Promise<void> {
    const { store } = this;
    const frame = matchMedia('(prefers-reduced-motion: reduce)').matches ? REDUCED_MOTION_FRAME_MS : FRAME_MS;
    let credit = opens ? (beats[0]?.delay ?? 0) : 0;
    let next = 0;
    while (current()) {
      let reached: Beat | undefined;
      for (let beat = beats[next]; beat && beat.delay <= credit; beat = beats[++next]) {
        credit -= beat.delay;
        reached = beat;
      }
      this.showsPlayhead = true;
      if (reached) store.goTo(turn, reached.spot);
      if (next === beats.length) return;
      const before = performance.now();
      await pause(frame);
      // A window that was asleep goes on from where it was.
      credit += Math.min(performance.now() - before, 1000) * store.state.speed;
    }
  }

  private finish(): void {
    const live = this.store.shown?.turn.status.kind === 'live';
    this.leave();
    if (live) this.store.setFollowing(true);
    this.store.announce(live ? 'Caught up with the stream.' : 'Played to the end.');
  }
}
