/** The turns of one proxy, for a test to await. None is analysed until one is asked for. */
import { basename } from 'node:path';
import { errorMessage, Failure } from '../../base/failure';
import { quote } from '../../base/quote';
import type { ProxyTurn } from '../../proxy/proxy';
import { Transcript } from '../../storage/reading/transcript';
import { turnId } from '../../storage/reading/turn-id';
import type { AnalysisOptions } from '../../turn/options';
import { indexOfTurn, TURN_GONE, type TurnId } from '../../view/turn-source';
import type { CheckedTurn } from '../api';
import { readChecked } from '../check-json';

const NOT_THROUGH_PROXY = "A call is recorded only if it goes to the proxy's url, not the server's.";

const indexesOf = ({ turnCount }: Transcript): number[] => [...Array(turnCount).keys()];

export class RecordedTurns {
  private readonly unfinished = new Set<ProxyTurn>();
  /** The files of those that have ended. Earlier runs in the same folder must not sway this one's findings. */
  private readonly names: string[] = [];
  /** Why a turn is missing, or not whole. */
  private loss?: string;
  private transcript?: Transcript;
  private readonly responseIds = new Map<TurnId, string | null>();
  private readonly given = new Set<TurnId>();

  constructor(
    private readonly folder: string,
    private readonly analysis: AnalysisOptions,
  ) {}

  add(turn: ProxyTurn): void {
    this.unfinished.add(turn);
    void turn.ended.then(() => {
      const { path, problem } = turn.sink;
      this.unfinished.delete(turn);
      if (path !== undefined) this.names.push(basename(path));
      this.loss ??= problem;
    });
  }

  /** It waits for no other turn, however slow. */
  async one(responseId: string, tokens: boolean): Promise<CheckedTurn> {
    // After this the files hold all that any client has got.
    await Promise.all([...this.unfinished].map(({ sink }) => sink.flush()));
    const id = this.choose(responseId);
    await [...this.unfinished].find(({ sink }) => sink.path !== undefined && turnId(sink.path) === id)?.ended;
    const transcript = this.read();
    const index = indexOfTurn(transcript, id);
    if (index < 0) throw new Failure('gone', this.loss ?? TURN_GONE);
    return readChecked(transcript, index, tokens)();
  }

  async all(tokens: boolean): Promise<CheckedTurn[]> {
    await Promise.all([...this.unfinished].map(({ ended }) => ended));
    // A list with a turn missing could pass for clean.
    if (this.loss !== undefined) throw new Failure('disk', this.loss);
    const transcript = this.read();
    const ended = new Set(this.names.map((name) => turnId(name)));
    return indexesOf(transcript)
      .filter((index) => ended.has(transcript.idOf(index)))
      .map((index) => readChecked(transcript, index, tokens)());
  }

  /** Ollama has only a thousand IDs, so one can come again. A turn that was given out before is then not the one. */
  private choose(responseId: string): TurnId {
    const transcript = this.read();
    const matching = indexesOf(transcript)
      .filter((index) => this.responseIdAt(transcript, index) === responseId)
      .map((index) => transcript.idOf(index));
    const fresh = matching.filter((id) => !this.given.has(id));
    const id = fresh[0] ?? matching.at(-1);
    if (id === undefined) {
      const why = this.loss ?? transcript.failures().map(errorMessage).at(-1) ?? NOT_THROUGH_PROXY;
      throw new Failure(
        'bad-input',
        `No turn of this proxy has the response ID ${quote(responseId)}. ${why}`,
      );
    }
    if (fresh.length > 1)
      throw new Failure(
        'not-possible',
        `The server gave ${fresh.length} responses the ID ${quote(responseId)}. Use turns() to tell them apart.`,
      );
    this.given.add(id);
    return id;
  }

  private responseIdAt(transcript: Transcript, index: number): string | null {
    const id = transcript.idOf(index);
    const known = this.responseIds.get(id);
    if (known !== undefined) return known;
    try {
      const { responseId, end } = transcript.turn(index);
      if (responseId !== null || end !== null) this.responseIds.set(id, responseId);
      return responseId;
    } catch {
      // A turn that was removed, or cannot be read, must not hide the others.
      return null;
    }
  }

  private read(): Transcript {
    const transcript = this.open();
    while (transcript.summariseNext());
    return transcript;
  }

  open(): Transcript {
    const listing = (): string[] => [
      ...this.names,
      ...[...this.unfinished].flatMap(({ sink }) => (sink.path === undefined ? [] : [basename(sink.path)])),
    ];
    const transcript = (this.transcript ??= Transcript.open(this.folder, {
      analysis: this.analysis,
      listing,
    }));
    transcript.poll();
    return transcript;
  }
}
