/** The host's handle on the analysis of one file or capture. It outlives the workers that do the work. */
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { InRun } from '../../app/in-run';
import type { AnalysisOptions } from '../../turn/options';
import type { TurnId } from '../../view/turn-source';
import type { FromWorker, Place, ToWorker, TurnRow } from './protocol';
import { WatchedWorker, type WorkerSetup } from './watched-worker';

export interface AnalysisSetup extends WorkerSetup {
  warn(message: string): void;
  optionsFor?(path: string): AnalysisOptions;
}

export interface AnalysisListener {
  /** `turns`, `question` or `problem` has changed. */
  changed?(): void;
  /** The worker is gone or new, so a view must start over. */
  reset?(): void;
  /** A listener with this is a view, and has a timeline session of its own. */
  toView?(message: unknown): void;
}

export interface Lease {
  readonly analysis: Analysis;
  fromView(message: unknown): void;
  reveal(place: Place): void;
  dispose(): void;
}

/** A second loss this soon after a restart would only repeat itself. */
const RELAPSE_MS = 10 * 60_000;

class Analysis {
  /** `null` until the transcript has been opened. */
  turns: TurnRow[] | null = null;
  /** Why there is no analysis. */
  problem: string | null = null;
  /** What the user asked first, in a saved conversation. */
  question: string | null = null;
  /** The problem lies in the file, not in its analysis. */
  unreadable = false;
  options: AnalysisOptions = {};
  private worker: WatchedWorker | null = null;
  private readonly listeners = new Map<number, AnalysisListener>();
  /** The worker answers in the order of asking. */
  private readonly asking: ((answer?: InRun) => void)[] = [];
  private nextView = 0;
  private lostAt = -Infinity;

  constructor(
    private readonly path: string,
    private readonly setup: AnalysisSetup,
    private readonly onUnused: () => void,
  ) {
    this.start();
  }

  lease(listener: AnalysisListener): Lease {
    const view = this.nextView++;
    this.listeners.set(view, listener);
    if (listener.toView) this.post({ type: 'open-view', view });
    return {
      analysis: this,
      fromView: (message) => this.post({ type: 'from-view', view, message }),
      reveal: (place) => this.post({ type: 'reveal', view, place }),
      dispose: () => this.release(view),
    };
  }

  retry(): void {
    if (this.problem !== null) this.start();
  }

  inRun(turn: TurnId): Promise<InRun | undefined> {
    if (this.problem !== null) return Promise.resolve(undefined);
    this.post({ type: 'ask-in-run', turn });
    return new Promise((resolve) => this.asking.push(resolve));
  }

  applyOptions(): void {
    const analysis = this.setup.optionsFor?.(this.path) ?? {};
    if (isDeepStrictEqual(analysis, this.options)) return;
    this.options = analysis;
    this.post({ type: 'reread', analysis });
  }

  private post(message: ToWorker): void {
    if (this.problem === null) this.worker?.post(message);
  }

  private endWorker(): void {
    this.worker?.end();
    for (const resolve of this.asking.splice(0)) resolve();
  }

  private release(view: number): void {
    if (!this.listeners.delete(view)) return;
    this.post({ type: 'close-view', view });
    if (this.listeners.size > 0) return;
    this.endWorker();
    this.onUnused();
  }

  private start(): void {
    this.endWorker();
    this.problem = null;
    this.unreadable = false;
    this.options = this.setup.optionsFor?.(this.path) ?? {};
    this.worker = new WatchedWorker(
      this.setup,
      { path: this.path, analysis: this.options },
      { message: (message) => this.receive(message), lost: (reason) => this.recover(reason) },
    );
    for (const [view, listener] of this.listeners) {
      if (listener.toView) this.post({ type: 'open-view', view });
    }
    this.announceReset();
  }

  private receive(message: FromWorker): void {
    if (message.type === 'to-view') this.listeners.get(message.view)?.toView?.(message.message);
    if (message.type === 'in-run') this.asking.shift()?.(message.answer);
    if (message.type === 'unreadable') this.waitForTurns(message.message);
    if (message.type === 'turns') {
      const turns = (this.turns ??= []);
      turns.length = message.count;
      for (const [index, row] of message.changed) turns[index] = row;
    }
    if (message.type === 'question') this.question = message.question;
    if (message.type === 'turns' || message.type === 'question')
      for (const listener of this.listeners.values()) listener.changed?.();
  }

  private recover(reason: string): void {
    const what = `The analysis of ${basename(this.path)} ${reason}`;
    const relapsed = performance.now() - this.lostAt < RELAPSE_MS;
    this.lostAt = performance.now();
    if (relapsed) {
      const message = `${what} after a restart, and has been stopped. Nothing on disk is lost, and recording is not affected.`;
      this.setup.warn(message);
      this.giveUp(message);
    } else {
      this.setup.warn(`${what} and has been restarted. Recording is not affected.`);
      this.start();
    }
  }

  /** Starts again by itself once the file has grown into a transcript, or has been mended. */
  private waitForTurns(problem: string): void {
    this.unreadable = true;
    this.giveUp(problem);
    this.worker = new WatchedWorker(
      this.setup,
      { path: this.path, analysis: this.options, awaited: true },
      {
        message: ({ type }) => {
          if (type === 'readable') this.start();
        },
        lost: () => undefined,
      },
    );
  }

  private giveUp(problem: string): void {
    this.endWorker();
    this.worker = null;
    this.problem = problem;
    this.announceReset();
  }

  private announceReset(): void {
    for (const listener of this.listeners.values()) {
      listener.reset?.();
      listener.changed?.();
    }
  }
}

/** Everything that shows the same path shares one analysis, which ends with its last lease. */
export class Analyses {
  private readonly open = new Map<string, Analysis>();

  constructor(private readonly setup: AnalysisSetup) {}

  applyOptions(): void {
    for (const analysis of this.open.values()) analysis.applyOptions();
  }

  /** Nothing unless the path is open and has been read to its end. */
  async inRun(path: string, turn: TurnId): Promise<InRun | undefined> {
    return this.open.get(path)?.inRun(turn);
  }

  lease(path: string, listener: AnalysisListener): Lease {
    const analysis = this.open.get(path) ?? new Analysis(path, this.setup, () => this.open.delete(path));
    this.open.set(path, analysis);
    return analysis.lease(listener);
  }
}
