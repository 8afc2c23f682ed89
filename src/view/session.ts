/** The host's side of one timeline. It does no work until the view asks, so a hidden view costs nothing. */
import type { AnalysedTurn } from '../turn/types';
import { errorMessage, Failure } from '../base/failure';
import { decode, decodeOrFail } from '../base/decode';
import { excerptOf } from './excerpt';
import { listExperiments } from './experiments';
import { describeTurn, readingLabel } from './overview';
import { FlowLayout } from './flow-layout';
import type { Overview, TextName, TextOutline } from './model';
import { withPaintedFindings } from './painted';
import { beatsAfter, stepFrom } from './playback';
import { HOST_COMMAND, QUERIES, TO_SESSION, type Ask, type QueryName, type ToView } from './protocol';
import { countHits, hitsNear, seekHit, type Hit } from './search';
import { parseSearch, type SearchTerm } from './search-syntax';
import { deltaRows, describeSides } from './sides';
import { ShownText, type TextPlaces } from './shown-text';
import { SurpriseProfile } from './surprise';
import { standsOut } from './text-rows';
import { describeGrammarInfo, marksOf, textOf } from './texts';
import { inspect, tableRows } from './tokens';
import { indexOfTurn, readableResults, TURN_GONE, type TurnId, type TurnSource } from './turn-source';

export type QueryAnswer<Name extends QueryName> = ReturnType<TimelineSession['answers'][Name]>;
type Answerers = { [Name in QueryName]: (ask: Ask<Name>) => unknown };

interface SeekAnswer {
  hit: (Hit & { turn: TurnId; index: number }) | null;
  /** The turn to go on from, where the slice ended first. */
  resume: { turn: TurnId; index: number } | null;
}

/** What has been derived from the turn on show. */
interface Derived {
  id: TurnId;
  /** For the last two widths, since queries at the old width still come after a resize. */
  flows: FlowLayout[];
  surprise: SurpriseProfile;
  texts: Partial<Record<TextName, ShownText>>;
}

function wanted(search: string | null): SearchTerm {
  const parsed = search === null ? { kind: 'finding' as const } : parseSearch(search);
  if (typeof parsed === 'string') throw new Failure('bad-input', parsed);
  return parsed;
}

export class TimelineSession {
  private ready = false;
  /** Kept until the view confirms it, because a message to a hidden view is lost. */
  private pendingReveal: ToView | null = null;
  private derived: Derived | null = null;
  /** Where the turn that was asked about last was found. */
  private lastIndex = 0;

  readonly answers = {
    overview: (ask) => this.overview(ask),
    turnAt: ({ index }) => this.idAt(index),
    story: () => this.source.story?.() ?? null,
    results: ({ turn }) => readableResults(this.source, this.indexOf(turn)),
    neighbour: ({ turn, direction }) => this.idAt(this.indexOf(turn) + direction),
    flow: ({ turn, columns, first, count }) => this.flow(turn, columns).rows(first, count),
    table: ({ turn, first, count }) => tableRows(withPaintedFindings(this.turn(turn)), first, count),
    inspect: ({ turn, spot }) => inspect(withPaintedFindings(this.turn(turn)), spot),
    locate: ({ turn, columns, spot }) => this.flow(turn, columns).rowOf(spot),
    move: ({ turn, columns, spot, rows, cells }) => this.flow(turn, columns).move(spot, rows, cells),
    outline: (ask) => this.outline(ask),
    textRows: ({ turn, name, token, columns, first, count, ...reading }) =>
      this.shownText(turn, name).rows(columns, reading, first, count, marksOf(this.turn(turn), name, token)),
    wholeText: ({ turn, name }) =>
      name === 'parsed'
        ? JSON.stringify(this.turn(turn).delivery().message, null, 2)
        : (textOf(this.turn(turn), name) ?? ''),
    grammar: ({ turn }) => describeGrammarInfo(this.turn(turn)),
    sides: ({ turn }) => describeSides(this.turn(turn)),
    deltas: ({ turn, first, count }) => deltaRows(this.turn(turn), first, count),
    experiments: ({ turn }) => listExperiments(this.turn(turn)),
    step: ({ turn, from, direction }) => stepFrom(this.turn(turn), from, direction),
    beats: ({ turn, after, count }) => beatsAfter(this.turn(turn), after, count),
    seek: (ask) => this.seek(ask),
    countHits: ({ search, first }) => countHits(this.source, wanted(search), first),
    hits: ({ turn, search, near }) => hitsNear(this.source, this.indexOf(turn), wanted(search), near),
    excerpt: ({ turn, from, to, form }) => excerptOf(this.turn(turn), [from, to], form),
  } satisfies Answerers;

  constructor(
    private readonly source: TurnSource,
    private readonly post: (message: ToView) => void,
  ) {}

  /** Takes any message from the view, and never throws. Commands are left to the host. */
  handle(message: unknown): void {
    if (decode(HOST_COMMAND, message)) return;
    let id: number | null = null;
    try {
      const sent = decodeOrFail(TO_SESSION, message);
      if (sent.type === 'query') {
        id = sent.id;
        this.post({ type: 'answer', id, answer: this.answer(sent.name, sent.ask) });
      } else if (sent.type === 'revealed') this.pendingReveal = null;
      else {
        this.ready = true;
        if (this.pendingReveal) this.post(this.pendingReveal);
        this.refresh();
      }
    } catch (error) {
      this.post({ type: 'error', id, message: errorMessage(error) });
    }
  }

  /** The source changed. Cheap, so call it as often as that happens. */
  refresh(): void {
    if (this.ready) this.post({ type: 'changed' });
  }

  /** Shows a turn. The newest turn with no place in it leaves the view following later turns. */
  reveal(turn: TurnId, token?: number, offset?: number): void {
    const follows = (token ?? offset) === undefined && turn === this.idAt(this.source.turnCount - 1);
    this.pendingReveal = { type: 'reveal', turn: follows ? null : turn, token: token ?? null, offset };
    if (this.ready) this.post(this.pendingReveal);
  }

  private answer(name: QueryName, ask: unknown): unknown {
    // The types cannot tell that the schema and the answer are of the same query.
    return this.answers[name](decodeOrFail<unknown>(QUERIES[name], ask) as never);
  }

  private overview(ask: Ask<'overview'>): Overview {
    const { source } = this;
    const { title, turnCount, renumberings = 0 } = source;
    const listing = source.progress?.() ?? null;
    const asked = ask.turn === null ? -1 : indexOfTurn(source, ask.turn, this.lastIndex);
    // The newest turn is not known until the file has been read, and flicking through the others helps nobody.
    const fallback = listing === null ? turnCount - 1 : 0;
    const index = asked < 0 ? fallback : asked;
    const id = this.idAt(index);
    const overview: Overview = {
      title,
      turnCount,
      renumberings,
      id,
      index: id === null ? null : index,
      previous: this.idAt(index - 1),
      next: this.idAt(index + 1),
      turn: null,
      problem: null,
      reading: listing,
    };
    if (id === null) return overview;
    try {
      const turn = source.turn(index);
      const { surprise } = this.derive(id);
      surprise.update(turn);
      const reading = source.progress?.(index) ?? null;
      const described = describeTurn(turn, this.flow(id, ask.columns, turn).rowCount, surprise);
      if (reading !== null) described.status = { kind: 'live', text: readingLabel(reading) };
      return { ...overview, reading, turn: described };
    } catch (error) {
      return { ...overview, problem: errorMessage(error) };
    }
  }

  private seek({ search, turn, last, ...seek }: Ask<'seek'>): SeekAnswer {
    const { source } = this;
    const [start, end] = seek.direction > 0 ? [0, source.turnCount - 1] : [source.turnCount - 1, 0];
    const stop = last === undefined ? end : this.indexOf(last);
    const first = turn === null ? start : this.indexOf(turn);
    const { hit, resume } = seekHit(source, wanted(search), { ...seek, turn: first });
    const goesOn = resume !== null && (resume - stop) * seek.direction <= 0;
    return {
      hit: hit && { ...hit, turn: source.idOf(hit.turn), index: hit.turn },
      resume: goesOn ? { turn: source.idOf(resume), index: resume } : null,
    };
  }

  private outline({ turn: id, name, token, columns, ...reading }: Ask<'outline'>): TextOutline & TextPlaces {
    const [turn, text] = [this.turn(id), this.shownText(id, name)];
    const mark = marksOf(turn, name, token).find(standsOut);
    const parent = name === 'prompt' ? this.parentOf(id) : -1;
    const facts = {
      length: textOf(turn, name)?.length ?? null,
      state: token !== null && token < turn.tokens.count ? turn.tokens.at(token).state : null,
    };
    text.compareWith(this.idAt(parent), () => this.promptAt(parent));
    return { ...facts, ...text.outline(columns, reading, parent, mark?.start) };
  }

  /** -1 for none. */
  private parentOf(id: TurnId): number {
    const parent = this.source.story?.().turns.find((turn) => turn.id === id)?.parent;
    return parent ? indexOfTurn(this.source, parent, this.lastIndex - 1) : -1;
  }

  private promptAt(index: number): string | null {
    try {
      return this.source.turn(index).prompt;
    } catch {
      // A parent that cannot be read must not hide this turn's prompt.
      return null;
    }
  }

  private shownText(id: TurnId, name: TextName): ShownText {
    const text = textOf(this.turn(id), name) ?? '';
    const { texts } = this.derive(id);
    const known = texts[name];
    return known?.text === text ? known : (texts[name] = new ShownText(text, name === 'prompt'));
  }

  private turn(id: TurnId): AnalysedTurn {
    return this.source.turn(this.indexOf(id));
  }

  private indexOf(id: TurnId): number {
    this.lastIndex = indexOfTurn(this.source, id, this.lastIndex);
    if (this.lastIndex < 0) throw new Failure('not-possible', TURN_GONE);
    return this.lastIndex;
  }

  private idAt(index: number): TurnId | null {
    return index >= 0 && index < this.source.turnCount ? this.source.idOf(index) : null;
  }

  private flow(id: TurnId, columns: number, turn = this.turn(id)): FlowLayout {
    const derived = this.derive(id);
    const known = derived.flows.find((flow) => flow.columns === columns);
    const painted = withPaintedFindings(turn);
    known?.update(painted);
    const flow = known ?? new FlowLayout(painted, columns);
    derived.flows = [flow, ...derived.flows.filter((other) => other !== flow).slice(0, 1)];
    return flow;
  }

  private derive(id: TurnId): Derived {
    if (this.derived?.id !== id) this.derived = { id, flows: [], surprise: new SurpriseProfile(), texts: {} };
    return this.derived;
  }
}
