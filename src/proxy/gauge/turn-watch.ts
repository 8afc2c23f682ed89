/** Follows one open turn by what is written to its trace. It parses only a few of the frames, so tokens cost it nothing. */
import { readFrame } from '../../apis/frames';
import type { Delta } from '../../apis/message';
import { Reply } from '../../apis/reply';
import { type PromptUsage, readProgress, readUsage } from '../../apis/usage';
import { asCount, asObject, parseJson } from '../../base/json';
import type { Activity, Phase } from '../../conversation/gauge';
import { capabilitiesOf } from '../../trace/capabilities';
import type { PromptProgress, TraceRecord } from '../../trace/records';
import type { ContextUse } from '../../turn/types';
import { ReadingPace } from './pace';

/** A reply's last frames, which hold its counts, can come in as many reads. */
const KEPT_FRAMES = 4;
const LONGEST_FRAME_BYTES = 2 ** 21;
/** A silence is unusual from this long, if it is also some times the turn's longest so far. */
const [QUIET_MS, QUIET_FACTOR] = [20_000, 3];
const STEADY_TOKENS = 256;
const PHASE_OF: Record<Delta['kind'], Phase> = {
  reasoning: 'thinking',
  content: 'answering',
  call: 'calling',
  arguments: 'calling',
};

const ignore = (): undefined => undefined;

/** The last few, of whole lines. */
function lastLines(lines: Buffer): Buffer[] {
  const found: Buffer[] = [];
  for (let end = lines.length - 1; end > 0 && found.length < KEPT_FRAMES;) {
    const before = lines.lastIndexOf('\n', end - 1);
    found.unshift(lines.subarray(before + 1, end));
    end = before;
  }
  return found;
}

export class TurnWatch {
  phase: Phase = 'waiting';
  body = '';
  offersTools = false;
  isStreamed = false;
  /** The agent has the reply's head. */
  hasHead = false;
  private readonly pace = new ReadingPace();
  private progress?: PromptProgress & { at: number };
  private size: number | null = null;
  private streamsCalls = false;
  private readonly usage: PromptUsage = {};
  private counted = 0;
  private unread: Buffer[] = [];
  private lastHeard?: number;
  private longestSilence = 0;

  constructor(readonly startedAt: number) {}

  get isBeforeReply(): boolean {
    return this.phase === 'waiting' || this.phase === 'reading';
  }

  /** Tokens a millisecond. Nothing for a short prompt, whose time is mostly overhead. */
  get steadySpeed(): number | undefined {
    const { processed = 0, cache = 0, milliseconds = 0 } = this.progress ?? {};
    return processed - cache >= STEADY_TOKENS && milliseconds > 0
      ? (processed - cache) / milliseconds
      : undefined;
  }

  get context(): ContextUse {
    const { prompt = this.progress?.total, needed, written = 0, contextSize } = this.usage;
    const used = prompt === undefined ? needed : prompt + Math.max(written, this.counted);
    return { size: contextSize ?? this.size, used: used ?? null };
  }

  record(record: TraceRecord, now: number): void {
    // A fix may move the agent's tools into the messages.
    if (record.type === 'request' || record.type === 'original')
      this.offersTools ||= /"tools"\s*:\s*\[\s*\{/.test(record.body);
    if (record.type === 'request') {
      this.body = record.body;
      this.isStreamed = /"stream"\s*:\s*true/.test(record.body);
    } else if (record.type === 'server') {
      this.size = record.contextSize ?? this.size;
      this.streamsCalls = capabilitiesOf(record).has('streamed-probabilities');
    } else if (record.type === 'response') this.hasHead = true;
    else if (record.type === 'progress') {
      this.heard(now);
      this.advance(record, now);
    } else if (record.type === 'held') {
      this.catchUp(now);
      this.phase = 'guarding';
    }
  }

  frames(lines: Buffer, now: number): void {
    if (lines.length === 0) return;
    this.heard(now);
    if (this.unread.push(lines) > KEPT_FRAMES) this.unread.shift();
    // Anthropic's API gives the prompt's size only in its first frame.
    if (this.isBeforeReply) this.read(lines.subarray(0, lines.indexOf('\n')), now);
  }

  catchUp(now: number): void {
    for (const line of this.unread.splice(0).flatMap(lastLines)) this.read(line, now);
  }

  /** `usualSpeed` is that of an earlier turn, for the time until this one has shown its own. */
  reading(now: number, usualSpeed: number | undefined): Activity['reading'] {
    if (this.progress === undefined || this.phase !== 'reading') return null;
    const { total, cache, processed, at } = this.progress;
    const needed = this.pace.timeFor(processed, total) ?? (total - processed) / (usualSpeed ?? Infinity);
    const left = needed - (now - at);
    const secondsLeft = left > 0 ? Math.ceil(left / 1000) : null;
    return { done: processed - cache, total: total - cache, secondsLeft };
  }

  /** Until a batch has been timed, no silence is known to be too long for one. */
  silence(now: number): Activity['silence'] {
    const isTimed = this.isBeforeReply ? this.pace.isKnown : this.phase !== 'guarding';
    const ms = now - (this.lastHeard ?? now);
    if (!isTimed || ms < Math.max(QUIET_MS, QUIET_FACTOR * this.longestSilence)) return null;
    return { seconds: Math.floor(ms / 1000), isStalled: this.streamsCalls };
  }

  private heard(now: number): void {
    this.longestSilence = Math.max(this.longestSilence, now - (this.lastHeard ?? now));
    this.lastHeard = now;
  }

  private advance(progress: PromptProgress, at: number): void {
    const { processed = progress.cache, milliseconds = 0 } = this.progress ?? {};
    this.pace.add({ processed, milliseconds }, progress);
    if (progress.processed > processed || this.progress === undefined) this.progress = { ...progress, at };
    this.longestSilence = Math.max(this.longestSilence, progress.milliseconds - milliseconds);
    if (this.isBeforeReply) this.phase = 'reading';
  }

  private read(line: Buffer, now: number): void {
    if (line.length > LONGEST_FRAME_BYTES) return;
    const json = asObject(asObject(parseJson(line.toString()))?.json);
    if (json === undefined) return;
    // The agent itself has asked for progress.
    const progress = readProgress(json);
    if (progress) return this.isBeforeReply ? this.advance(progress, now) : undefined;
    readUsage(this.usage, json);
    this.counted = asCount(asObject(json.timings)?.predicted_n) ?? this.counted;
    const reply = new Reply({ token: ignore, total: ignore, record: ignore, request: ignore });
    try {
      readFrame(reply, { type: 'frame', json });
    } catch {
      // A frame past a limit is the analysis's to report.
    }
    const kind = reply.deltas.at(-1)?.kind;
    if (kind === undefined || this.phase === 'guarding') return;
    if (this.isBeforeReply) this.longestSilence = 0;
    this.phase = PHASE_OF[kind];
  }
}
