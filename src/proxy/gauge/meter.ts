/** Keeps the gauge: it sums up the open turns, and tells of each change. It never asks the server. */
import type { IncomingHttpHeaders } from 'node:http';
import { type Activity, type Gauge, IDLE } from '../../conversation/gauge';
import type { SinkWatcher } from '../../exchange/file-sink';
import type { Ending } from '../../exchange/hook';
import { Patiences } from './patience';
import { TurnWatch } from './turn-watch';

const TICK_MS = 250;
/** With no estimate of the rest, a warning comes once this share of the agent's patience is used. */
const NEARLY_OVER = 0.75;
/** An agent's timer may start after the proxy's. */
const GRACE_MS = 5000;

export interface Asker {
  headers: IncomingHttpHeaders;
  /** The guard sends it keep-alives, if it streams. */
  isGuarded: boolean;
}

export interface MeteredTurn extends SinkWatcher {
  /** When the agent's connection has ended. The trace goes on for a moment. */
  end(ending: Ending): void;
}

export class Meter {
  private gauge = IDLE;
  private readonly open = new Map<TurnWatch, Asker>();
  private readonly patiences = new Patiences();
  private context = IDLE.context;
  private isDown = false;
  private sawTools = false;
  private readingSpeed: number | undefined;
  private timer?: NodeJS.Timeout;

  constructor(private readonly onChange: (gauge: Gauge) => void) {}

  begin(asker: Asker): MeteredTurn {
    const turn = new TurnWatch(performance.now());
    this.open.set(turn, asker);
    this.timer ??= setInterval(() => this.update(), TICK_MS).unref();
    return {
      record: (record) => {
        turn.record(record, performance.now());
        if (record.type === 'request') this.patiences.asked(asker.headers, record.body, turn.startedAt);
        if (record.type === 'response' || record.type === 'progress') this.isDown = false;
      },
      frames: (lines) => turn.frames(lines, performance.now()),
      end: (ending) => this.end(turn, ending),
    };
  }

  private end(turn: TurnWatch, { reason }: Ending): void {
    const now = performance.now();
    this.takeIn(turn, now);
    if (reason === 'unreachable' || reason === 'server-lost') this.isDown = true;
    if (reason === 'client-left' && turn.isBeforeReply)
      this.patiences.hungUp({
        body: turn.body,
        at: now,
        waitedMs: now - turn.startedAt,
        wasPinged: turn.hasHead,
      });
    this.open.delete(turn);
    if (this.open.size === 0) {
      clearInterval(this.timer);
      this.timer = undefined;
    }
    this.update();
  }

  private takeIn(turn: TurnWatch, now: number): void {
    turn.catchUp(now);
    this.sawTools ||= turn.offersTools;
    this.readingSpeed = turn.steadySpeed ?? this.readingSpeed;
    // A request for a title says nothing of the conversation's size.
    if (this.sawTools && !turn.offersTools) return;
    const { size, used } = turn.context;
    if (used !== null) this.context = { size, used };
  }

  private update(): void {
    const now = performance.now();
    // The one on show comes last: the conversation's before a side request, and one at work before one in a queue.
    const rank = (turn: TurnWatch): number => 2 * Number(turn.offersTools) + Number(turn.phase !== 'waiting');
    const turns = [...this.open].reverse().sort(([a], [b]) => rank(a) - rank(b));
    for (const [turn] of turns) this.takeIn(turn, now);
    const shown = turns.at(-1);
    const activity = shown ? this.activityOf(...shown, now) : null;
    const gauge = { activity, context: this.context, isDown: this.isDown };
    if (JSON.stringify(gauge) === JSON.stringify(this.gauge)) return;
    this.onChange((this.gauge = gauge));
  }

  private activityOf(turn: TurnWatch, asker: Asker, now: number): Activity {
    const reading = turn.reading(now, this.readingSpeed);
    const waitedMs = now - turn.startedAt;
    return {
      phase: turn.phase,
      seconds: Math.floor(waitedMs / 1000),
      reading,
      silence: turn.silence(now),
      hangUp: this.hangUpOf(turn, asker, waitedMs, reading?.secondsLeft ?? null),
      others: this.open.size - 1,
    };
  }

  private hangUpOf(
    turn: TurnWatch,
    { headers, isGuarded }: Asker,
    waitedMs: number,
    secondsLeft: number | null,
  ): Activity['hangUp'] {
    if (!turn.isBeforeReply || (isGuarded && turn.isStreamed)) return null;
    const { agent, silentMs, pingedMs } = this.patiences.of(headers);
    const limit = turn.hasHead ? pingedMs : silentMs;
    if (waitedMs > limit + GRACE_MS) {
      this.patiences.outwaited(headers, turn.hasHead);
      return null;
    }
    const isAtRisk =
      secondsLeft === null ? waitedMs > NEARLY_OVER * limit : waitedMs + 1000 * secondsLeft > limit;
    return isAtRisk ? { agent, afterSeconds: Math.round(limit / 1000) } : null;
  }
}
