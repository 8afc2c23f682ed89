/** Follows one transcript as it grows, and serves its timelines. */
import { type InRun, inRunOf } from '../../app/in-run';
import type { Transcript } from '../../app/transcripts';
import { TimelineSession } from '../../view/session';
import { describeCapture } from '../../app/capture-folders';
import type { FromWorker, Place, ToWorker, Headline, TurnRow } from './protocol';
import { indexOfTurn, type TurnId, type TurnSource } from '../../view/turn-source';
import type { TurnSummary } from '../../turn/types';
import { isHeadlineFault } from '../../view/faults';
import { isMendable } from '../../view/guard';

const BUSY_POLL_MS = 30;
const IDLE_POLL_MS = 150;
/** How long after the last change a transcript counts as busy. */
const BUSY_MS = 3000;
/** Resting this many times the cost of a refresh leaves most of a core to the model. */
const REST_FACTOR = 3;
/** How long reading or summarising may keep a timeline's request waiting. */
export const SLICE_MS = 25;
const LIST_INTERVAL_MS = 250;

type ListedTurns = TurnSource & Pick<Transcript, 'locate'>;

function toRow(place: Omit<TurnRow, 'summary'>, summary: TurnSummary | null): TurnRow {
  if (summary === null) return { ...place, summary };
  const { findings, ...rest } = summary;
  const headlines = findings
    .filter(isHeadlineFault)
    .map(({ severity, mended }): Headline => ({ severity, mended }));
  return { ...place, summary: { ...rest, headlines, isMendable: isMendable(summary) } };
}

/** Lists a transcript's turns for the status bar and the commands on a turn, sending only what has changed. */
class TurnList {
  private sent: { file: string; summary: TurnSummary | null }[] | null = null;

  constructor(private readonly source: ListedTurns) {}

  /** `null` when there is nothing new. The first call always has news, even of no turns. */
  changes(): FromWorker | null {
    const before = this.sent;
    const changed: [number, TurnRow][] = [];
    this.sent = Array.from({ length: this.source.turnCount }, (_, index) => {
      const { file, turn } = this.source.locate(index);
      const old = before?.[index];
      const sameFile = old?.file === file;
      // A growing turn keeps its last summary until the next is ready, so that the counts do not blink.
      const summary = this.source.summary(index) ?? (sameFile ? old.summary : null);
      if (!sameFile || old.summary !== summary)
        changed.push([index, toRow({ id: this.source.idOf(index), file, turn }, summary)]);
      return { file, summary };
    });
    if (changed.length === 0 && before?.length === this.sent.length) return null;
    return { type: 'turns', count: this.sent.length, changed };
  }
}

/** It stays the same source when the transcript is read again. */
function sourceOf(current: () => Transcript): ListedTurns {
  const { title, server } = describeCapture(current().title);
  return {
    title: server === null ? current().title : `${server} · ${title}`,
    get turnCount(): number {
      return current().turnCount;
    },
    get renumberings(): number {
      return current().renumberings;
    },
    turn: (index) => current().turn(index),
    summary: (index) => current().summary(index),
    story: () => current().story(),
    results: (index) => current().results(index),
    progress: (index) => current().progress(index),
    idOf: (index) => current().idOf(index),
    locate: (index) => current().locate(index),
  };
}

export class Follower {
  private readonly sessions = new Map<number, TimelineSession>();
  private readonly list: TurnList;
  private changedAt = -Infinity;
  private listedAt = -Infinity;
  private listIsStale = true;
  private question: string | null = null;

  constructor(
    public transcript: Transcript,
    private readonly post: (message: FromWorker) => void,
  ) {
    this.list = new TurnList(sourceOf(() => this.transcript));
  }

  start(): void {
    this.publishList();
    // A moment's delay lets the first screen go ahead of the summaries.
    setTimeout(() => this.step(), BUSY_POLL_MS);
  }

  /** Takes the same transcript under other options. The timelines keep their place. */
  replace(transcript: Transcript): void {
    this.transcript = transcript;
    this.refresh();
  }

  handle(message: Exclude<ToWorker, { type: 'reread' }>): void {
    if (message.type === 'ask-in-run') return this.post({ type: 'in-run', answer: this.inRun(message.turn) });
    const { view } = message;
    switch (message.type) {
      case 'open-view':
        this.sessions.set(
          view,
          new TimelineSession(
            sourceOf(() => this.transcript),
            (reply) => this.post({ type: 'to-view', view, message: reply }),
          ),
        );
        break;
      case 'close-view':
        this.sessions.delete(view);
        break;
      case 'from-view':
        this.sessions.get(view)?.handle(message.message);
        break;
      case 'reveal':
        this.reveal(view, message.place);
    }
  }

  /** Nothing while the run is still being read or the turn is being written, since the answer could yet change. */
  private inRun(turn: TurnId): InRun | undefined {
    if (this.poll()) this.refresh();
    const { transcript } = this;
    const index = indexOfTurn(transcript, turn);
    try {
      // This loads the turn again if it had been put away, which may take more than one slice.
      if (!transcript.analysis(index).ended) return undefined;
      if (!transcript.summariseNext()) return transcript.isReading ? undefined : inRunOf(transcript, index);
      this.refresh();
    } catch {
      // Whoever asked then reads the turn, and meets the error.
    }
    return undefined;
  }

  private reveal(view: number, { turn, token, offset }: Place): void {
    // The place may be in a file that is newer than the last poll.
    if (this.poll()) this.refresh();
    const { transcript } = this;
    const index = turn === null ? transcript.turnCount - 1 : indexOfTurn(transcript, turn);
    if (index >= 0) this.sessions.get(view)?.reveal(transcript.idOf(index), token, offset);
  }

  private step(): void {
    const started = performance.now();
    const grew = this.poll();
    if (grew) {
      this.changedAt = started;
      this.refresh();
    }
    const summarised = this.summarise();
    if (summarised) this.refresh();
    this.publishList();

    const cost = performance.now() - started;
    const least = summarised || started - this.changedAt < BUSY_MS ? BUSY_POLL_MS : IDLE_POLL_MS;
    const backlog = grew ? this.transcript.isReading : summarised;
    setTimeout(() => this.step(), backlog ? 1 : Math.max(least, cost * REST_FACTOR));
  }

  /** A fault in a later slice of a file counts as one in the first would have. */
  private poll(): boolean {
    const { transcript } = this;
    const opening = transcript.progress() !== null;
    const grew = transcript.poll();
    if (opening && transcript.problem !== null)
      this.post({ type: 'unreadable', message: transcript.problem });
    return grew;
  }

  private refresh(): void {
    this.listIsStale = true;
    for (const session of this.sessions.values()) session.refresh();
  }

  /** Works in slices, so that a timeline's requests are answered in between. */
  private summarise(): boolean {
    const deadline = performance.now() + SLICE_MS;
    let any = false;
    while (performance.now() < deadline && this.transcript.summariseNext()) any = true;
    return any;
  }

  private publishList(): void {
    if (!this.listIsStale || performance.now() - this.listedAt < LIST_INTERVAL_MS) return;
    this.listIsStale = false;
    this.listedAt = performance.now();
    const changes = this.list.changes();
    if (changes !== null) this.post(changes);
    if (this.question !== null) return;
    this.question = this.transcript.savedQuestion();
    if (this.question !== null) this.post({ type: 'question', question: this.question });
  }
}
