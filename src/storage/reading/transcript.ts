import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { Run } from '../../analysis/run';
import type { CallResult } from '../../conversation/history';
import { resultsOf } from '../../conversation/results';
import type { Story, StoryTurn } from '../../conversation/story';
import type { TurnPair } from '../../rules/rule';
import { TurnAnalysis } from '../../analysis/analyse';
import { isLive } from '../../turn/summary';
import type { AnalysedTurn, TurnSummary } from '../../turn/types';
import { Failure, failureWhile } from '../../base/failure';
import { asObject } from '../../base/json';
import { forgetting, turnsOfFile, type StoredTurns, type TurnEntry } from './stored-turns';
import { isRecordedTurn } from '../captures/names';
import { CaptureTurns } from './capture-turns';
import { SourceFile, type FileOptions } from './source-file';
import { Summaries } from './summaries';
import { TurnReader } from './turn-reader';
import { indexOfTurn, type TurnId, type TurnSource } from '../../view/turn-source';

const FILE_ERRORS: Readonly<Record<string, string>> = {
  ENOENT: 'There is no such file or folder.',
  EACCES: 'Permission is denied.',
};

function cannotRead(path: string, error: unknown): Failure {
  const why = FILE_ERRORS[String(asObject(error)?.code)];
  if (why === undefined) return failureWhile(`Cannot read ${path}.`, error, 'bad-input');
  return new Failure('disk', `Cannot read ${path}. ${why}`, { cause: error });
}

/** A file or a capture folder, opened for reading. Live view and replay both go through here. */
export class Transcript implements TurnSource {
  /** Why the last `poll` could not read on. */
  problem: string | null = null;
  /** All turns after `index` had their summaries, at that count of turns and of lost summaries. */
  private summarised = { index: -1, count: 0, losses: 0 };

  /** The turns before this one have been checked beside their parents and their results. */
  private paired = 0;

  private constructor(
    readonly title: string,
    private readonly stored: StoredTurns,
    private readonly summaries: Summaries,
    /** For a reader in slices: the unfinished turns that it has been given drafts of. */
    private readonly drafts?: Map<string, TurnAnalysis>,
  ) {}

  static open(given: string, options: FileOptions = {}): Transcript {
    const { follow, analysis, sliceMs, listing } = options;
    const path = resolve(given);
    const summaries = new Summaries(new Run(() => transcript.ids(), analysis));
    const drafts = sliceMs === undefined ? undefined : new Map<string, TurnAnalysis>();
    let transcript: Transcript;
    try {
      const stored =
        !isRecordedTurn(path) && statSync(path).isDirectory()
          ? new CaptureTurns(path, { follow, analysis, sliceMs, listing }, (id) => summaries.delete(id))
          : turnsOfFile(path, new SourceFile(path, options, forgetting(path, summaries)));
      return (transcript = new Transcript(basename(path), stored, summaries, drafts));
    } catch (error) {
      throw cannotRead(given, error);
    }
  }

  /** `onProgress` is called after each chunk and each quiet spell, with what there is so far. */
  static async fromStream(
    title: string,
    chunks: AsyncIterable<Uint8Array>,
    { analysis, quietMs }: FileOptions = {},
    onProgress?: (transcript: Transcript) => void,
  ): Promise<Transcript> {
    const summaries = new Summaries(new Run(() => transcript.ids(), analysis));
    const reader = new TurnReader(analysis, forgetting(title, summaries));
    const source = { reader, replacements: 0, progress: null, poll: () => false, finish: () => reader.end() };
    const transcript: Transcript = new Transcript(title, turnsOfFile(title, source), summaries);
    const pause = (): void => {
      try {
        reader.pause();
      } catch (error) {
        transcript.problem = cannotRead(title, error).message;
      }
      onProgress?.(transcript);
    };
    const quiet = quietMs === undefined ? undefined : setTimeout(pause, quietMs);
    try {
      for await (const chunk of chunks) {
        reader.push(chunk);
        quiet?.refresh();
        onProgress?.(transcript);
      }
      reader.end();
    } catch (error) {
      throw cannotRead(title, error);
    } finally {
      clearTimeout(quiet);
    }
    return transcript;
  }

  /** How often the file was emptied or swapped for another, so that its turns began anew. */
  get replacements(): number {
    return this.stored.replacements ?? 0;
  }

  get renumberings(): number {
    return this.stored.renumberings ?? this.replacements;
  }

  get turnCount(): number {
    return this.stored.count;
  }

  /** Reading in slices has more to do, so `poll` should be called again at once. */
  get isReading(): boolean {
    return this.stored.isReading();
  }

  /** The share that has been read of a turn's file or, with no turn, of the file that lists the turns. `null` for all. */
  progress(index?: number): number | null {
    return this.stored.progress(index);
  }

  turn(index: number): AnalysedTurn {
    const turn = this.ownTurn(index);
    this.checkPair(index);
    this.checkResults(index);
    // This turn's request may have brought the results of its parent.
    const parent = this.summaries.run.linked(this.idOf(index))?.parent?.id;
    if (parent !== undefined && this.summaries.run.wantsResults(parent))
      this.checkResults(indexOfTurn(this, parent, index - 1));
    return this.summaries.counted(this.idOf(index), turn, this.turnCount);
  }

  story(): Story {
    return this.summaries.run.story((index) => this.summary(index)?.findings ?? []);
  }

  /** One turn of the story. */
  tell(index: number): StoryTurn | undefined {
    return this.summaries.run.tell(this.idOf(index), index, this.summary(index)?.findings ?? []);
  }

  /** What the user asked first. `null` unless this is a saved conversation whose first turn has been read. */
  savedQuestion(): string | null {
    const first = this.turnCount > 0 ? this.summaries.run.linked(this.idOf(0)) : undefined;
    return first?.digest.isSent === false ? (this.tell(0)?.asked ?? null) : null;
  }

  results(index: number): (string | null)[] {
    return this.delivery(index).results.map((result) => result?.text ?? null);
  }

  /** The results of the calls that the agent got, and where among those each call is that the model wrote. */
  delivery(index: number): { places: (number | null)[]; results: (CallResult | null)[] } {
    const linked = this.summaries.run.linked(this.idOf(index));
    return { places: linked?.digest.places ?? [], results: linked ? resultsOf(linked) : [] };
  }

  private ids(): TurnId[] {
    return Array.from({ length: this.turnCount }, (_, index) => this.idOf(index));
  }

  /** Shows the rules that want it a turn beside its parent. False if none does. */
  private checkPair(index: number): boolean {
    const { run } = this.summaries;
    const parent = run.wantsPair(this.idOf(index));
    if (parent === undefined) return false;
    const side = (at: number): TurnPair['now'] => ({
      turn: this.analysis(at).result(),
      evidence: this.analysis(at).evidence,
    });
    try {
      const before = indexOfTurn(this, parent, index - 1);
      const pair = { before: side(before), now: side(index) };
      if (this.progress(before) === null && this.progress(index) === null)
        run.addPair(this.idOf(index), pair);
    } catch {
      run.addPair(this.idOf(index), null);
    }
    return true;
  }

  /** Shows the rules that want it a turn beside its results. False if none does. */
  private checkResults(index: number): boolean {
    const { run } = this.summaries;
    if (!run.wantsResults(this.idOf(index))) return false;
    try {
      const analysis = this.analysis(index);
      if (this.progress(index) === null) run.checkResults(this.idOf(index), analysis.ruleContext());
    } catch {
      run.checkResults(this.idOf(index), null);
    }
    return true;
  }

  /** With no word of other turns. */
  private ownTurn(index: number): AnalysedTurn {
    const entry = this.entry(index);
    try {
      // A file that the recorder has only just made has no record yet.
      const analysis = entry.analysis() ?? new TurnAnalysis();
      const turn = this.drafts ? analysis.draft() : analysis.result();
      if (analysis.ended) this.drafts?.delete(entry.id);
      else this.drafts?.set(entry.id, analysis);
      if (!this.summaries.has(entry.id) && this.progress(index) === null)
        this.summaries.add(entry.id, this.stored.entry(index - 1)?.id, turn, analysis.evidence);
      return turn;
    } catch (error) {
      throw cannotRead(entry.path, error);
    }
  }

  /** For work that needs the turn's evidence too. */
  analysis(index: number): TurnAnalysis {
    const entry = this.entry(index);
    try {
      return entry.analysis() ?? new TurnAnalysis();
    } catch (error) {
      throw cannotRead(entry.path, error);
    }
  }

  /** Whether the turn is as it was when it was last analysed. */
  isUnchanged(index: number): boolean {
    return this.summaries.has(this.entry(index).id);
  }

  hasEnded(index: number): boolean {
    return this.entry(index).ended ?? !(this.summary(index)?.live ?? isLive(this.turn(index)));
  }

  /** Stops following a file, and takes what it holds as the whole. */
  finish(): void {
    try {
      this.stored.finish?.();
    } catch (error) {
      throw cannotRead(this.title, error);
    }
  }

  summary(index: number): TurnSummary | null {
    const id = this.stored.entry(index)?.id ?? '';
    const summary = this.summaries.get(id);
    return summary ? this.summaries.counted(id, summary, this.turnCount) : null;
  }

  /** Analyses the newest turn that has no summary, and then the pairs and results that rules want. False when there is none, or while a file is being read. */
  summariseNext(): boolean {
    if (this.isReading) return false;
    const [last, count, losses] = [this.summarised, this.turnCount, this.summaries.losses];
    let index = last.count === count && last.losses === losses ? last.index : count - 1;
    while (index >= 0 && this.summaries.has(this.entry(index).id)) index--;
    this.summarised = { index, count, losses };
    if (index < 0) {
      for (; this.paired < count; this.paired++)
        if (this.checkPair(this.paired) || this.checkResults(this.paired)) return true;
      return false;
    }
    this.paired = 0;
    try {
      this.ownTurn(index);
    } catch (error) {
      this.summaries.addUnreadable(this.entry(index).id, error);
    }
    return true;
  }

  /** Why each turn that `summariseNext` passed over could not be read. */
  failures(): unknown[] {
    return this.ids().flatMap((id) => this.summaries.errorOf(id) ?? []);
  }

  /** Reads what was appended or added, and says whether anything was. A file that is gone keeps what it had. */
  poll(): boolean {
    try {
      const changed = this.stored.poll();
      if (changed) {
        this.problem = null;
        this.summarised.index = this.turnCount - 1;
      }
      return this.dropStaleDrafts() || changed;
    } catch (error) {
      this.problem = cannotRead(this.title, error).message;
      return false;
    }
  }

  fileOf(index: number): string {
    return this.entry(index).path;
  }

  idOf(index: number): TurnId {
    return this.entry(index).id;
  }

  /** Unlike an index, this stays right while other turns come and go. */
  locate(index: number): { file: string; turn: number } {
    const { path, position } = this.entry(index);
    return { file: path, turn: position };
  }

  /** Findings that were put off must come even if the stream has stalled. */
  private dropStaleDrafts(): boolean {
    const stale = [...(this.drafts ?? [])].filter(([, analysis]) => analysis.draftIsStale);
    for (const [key] of stale) {
      this.drafts?.delete(key);
      this.summaries.delete(key);
    }
    return stale.length > 0;
  }

  private entry(index: number): TurnEntry {
    const entry = this.stored.entry(index);
    if (entry === undefined) throw new Failure('bad-input', `${this.title} has no turn ${index + 1}.`);
    return entry;
  }
}
