/** The host's side of one timeline. It does no work until the view asks, so a hidden view costs nothing. */
import type { AnalysedTurn, TurnSource } from '../turn/types';
import { errorMessage } from '../base/failure';
import { asCount, asNumber, asObject, asOneOf, asString, type JsonObject } from '../base/json';
import { EXCERPT_FORMS, excerptOf } from './excerpt';
import { listExperiments } from './experiments';
import { FlowLayout } from './flow-layout';
import type { Overview, Spot, TextName, TextOutline } from './model';
import { describeChoice, describeTurn, readingLabel } from './overview';
import { beatsAfter, stepFrom, type Direction } from './playback';
import { asSpot, type Answer, type QueryName, type ToView } from './protocol';
import { countHits, hitsNear, seekHit } from './search';
import { parseSearch, type Wanted } from './search-syntax';
import { deltaRows, describeSides } from './sides';
import { SurpriseProfile } from './surprise';
import { standsOut, TextRows } from './text-rows';
import { describeGrammarInfo, marksOf, TEXT_NAMES, textOf } from './texts';
import { inspect, tableRows } from './tokens';

const MAX_PAGE = 512;
const MIN_COLUMNS = 16;
const MAX_COLUMNS = 1000;

export interface TimelineSource extends TurnSource {
  /** For a source that reads in slices: see `Transcript.progress`. */
  progress?(index?: number): number | null;
}

/** What has been derived from the turn on show. */
interface Derived {
  index: number;
  /** For the last two widths, since queries at the old width still come after a resize. */
  flows: FlowLayout[];
  surprise: SurpriseProfile;
  texts: Partial<Record<TextName, TextRows>>;
}

function need<T>(value: T | undefined, name: string): T {
  if (value === undefined) throw new Error(`The timeline's query has no valid "${name}".`);
  return value;
}

const count = (ask: JsonObject, name: string): number => need(asCount(ask[name]), name);
const step = (ask: JsonObject, name: string): number => Math.trunc(need(asNumber(ask[name]), name));
const spot = (ask: JsonObject): Spot => need(asSpot(ask.spot), 'spot');
const pageSize = (ask: JsonObject): number => Math.min(count(ask, 'count'), MAX_PAGE);
const width = (ask: JsonObject): number =>
  Math.min(Math.max(count(ask, 'columns'), MIN_COLUMNS), MAX_COLUMNS);
const textName = (ask: JsonObject): TextName => need(asOneOf(ask.name, TEXT_NAMES), 'name');
const direction = (ask: JsonObject): Direction => (step(ask, 'direction') < 0 ? -1 : 1);

function wanted({ search }: JsonObject): Wanted {
  const parsed =
    search === null ? { kind: 'finding' as const } : parseSearch(need(asString(search), 'search'));
  if (typeof parsed === 'string') throw new Error(parsed);
  return parsed;
}

export class TimelineSession {
  private ready = false;
  /** Kept until the view confirms it, because a message to a hidden view is lost. */
  private pendingReveal: ToView | null = null;
  private derived: Derived | null = null;

  private readonly answers: { [Name in QueryName]: (ask: JsonObject) => Answer<Name> } = {
    overview: (ask) => this.overview(ask),
    turns: (ask) => {
      const first = count(ask, 'first');
      const length = Math.max(0, Math.min(pageSize(ask), this.source.turnCount - first));
      return Array.from({ length }, (_, row) => describeChoice(this.source, first + row));
    },
    flow: (ask) => this.flow(ask).rows(count(ask, 'first'), pageSize(ask)),
    table: (ask) => tableRows(this.turn(ask), count(ask, 'first'), pageSize(ask)),
    inspect: (ask) => inspect(this.turn(ask), spot(ask)),
    locate: (ask) => this.flow(ask).rowOf(spot(ask)),
    move: (ask) => this.flow(ask).move(spot(ask), step(ask, 'rows'), step(ask, 'cells')),
    outline: (ask) => this.outline(ask),
    textRows: (ask) => {
      const marks = marksOf(this.turn(ask), textName(ask), asCount(ask.token));
      return this.wrapped(ask).rows(count(ask, 'first'), pageSize(ask), marks);
    },
    wholeText: (ask) =>
      textName(ask) === 'parsed'
        ? JSON.stringify(this.turn(ask).delivery().message, null, 2)
        : (textOf(this.turn(ask), textName(ask)) ?? ''),
    grammar: (ask) => describeGrammarInfo(this.turn(ask)),
    sides: (ask) => describeSides(this.turn(ask)),
    deltas: (ask) => deltaRows(this.turn(ask), count(ask, 'first'), pageSize(ask)),
    experiments: (ask) => listExperiments(this.turn(ask)),
    step: (ask) => stepFrom(this.turn(ask), asSpot(ask.from) ?? null, direction(ask)),
    beats: (ask) => beatsAfter(this.turn(ask), asSpot(ask.after) ?? null, pageSize(ask)),
    seek: (ask) =>
      seekHit(this.source, wanted(ask), {
        turn: count(ask, 'turn'),
        from: asSpot(ask.from) ?? null,
        direction: direction(ask),
        inclusive: ask.inclusive === true,
      }),
    countHits: (ask) => countHits(this.source, wanted(ask), count(ask, 'first')),
    hits: (ask) => hitsNear(this.turn(ask), wanted(ask), asSpot(ask.near) ?? null),
    excerpt: (ask) =>
      excerptOf(
        this.turn(ask),
        [need(asSpot(ask.from), 'from'), need(asSpot(ask.to), 'to')],
        need(asOneOf(ask.form, EXCERPT_FORMS), 'form'),
      ),
  };

  constructor(
    private readonly source: TimelineSource,
    private readonly post: (message: ToView) => void,
  ) {}

  /** Takes any message from the view, and never throws. Commands are left to the host. */
  handle(message: unknown): void {
    const fields = asObject(message) ?? {};
    if (fields.type === 'ready') {
      this.ready = true;
      if (this.pendingReveal) this.post(this.pendingReveal);
      this.refresh();
    } else if (fields.type === 'revealed') this.pendingReveal = null;
    else if (fields.type !== 'command') this.post(this.reply(fields));
  }

  /** The source changed. Cheap, so call it as often as that happens. */
  refresh(): void {
    if (this.ready) this.post({ type: 'changed' });
  }

  /** Shows a turn. The newest turn with no token leaves the view following later turns. */
  reveal(turn: number, token?: number): void {
    const follows = token === undefined && turn === this.source.turnCount - 1;
    this.pendingReveal = { type: 'reveal', turn: follows ? null : turn, token: token ?? null };
    if (this.ready) this.post(this.pendingReveal);
  }

  private reply({ type, id, name, ask }: JsonObject): ToView {
    try {
      if (type !== 'query' || typeof name !== 'string' || !Object.hasOwn(this.answers, name)) {
        throw new Error('The timeline sent a message that its host does not know.');
      }
      const answer = this.answers[name as QueryName](need(asObject(ask), 'ask'));
      return { type: 'answer', id: need(asCount(id), 'id'), answer };
    } catch (error) {
      return { type: 'error', id: asCount(id) ?? null, message: errorMessage(error) };
    }
  }

  private overview(ask: JsonObject): Overview {
    const { title, turnCount } = this.source;
    const listing = this.source.progress?.() ?? null;
    const empty: Overview = { title, turnCount, index: null, turn: null, problem: null, reading: listing };
    if (turnCount === 0) return empty;
    // The newest turn is not known until the file has been read, and flicking through the others helps nobody.
    const index = Math.min(asCount(ask.turn) ?? (listing === null ? Infinity : 0), turnCount - 1);
    try {
      const turn = this.source.turn(index);
      const { surprise } = this.derive(index);
      surprise.update(turn);
      const reading = this.source.progress?.(index) ?? null;
      const described = describeTurn(turn, this.layOut(index, turn, ask).rowCount, surprise);
      if (reading !== null) described.status = { kind: 'live', text: readingLabel(reading) };
      return { ...empty, index, reading, turn: described };
    } catch (error) {
      return { ...empty, index, problem: errorMessage(error) };
    }
  }

  private outline(ask: JsonObject): TextOutline {
    const [turn, name, token] = [this.turn(ask), textName(ask), asCount(ask.token)];
    const rows = this.wrapped(ask);
    const mark = marksOf(turn, name, token).find(standsOut);
    return {
      length: textOf(turn, name)?.length ?? null,
      lineCount: rows.lineCount,
      rowCount: rows.rowCount,
      markedRow: mark ? rows.rowOf(mark.start) : null,
      state: token !== undefined && token < turn.tokens.count ? turn.tokens.at(token).state : null,
    };
  }

  private wrapped(ask: JsonObject): TextRows {
    const text = textOf(this.turn(ask), textName(ask)) ?? '';
    const { texts } = this.derive(count(ask, 'turn'));
    const known = texts[textName(ask)];
    if (known?.text === text && known.columns === width(ask)) return known;
    return (texts[textName(ask)] = new TextRows(text, width(ask)));
  }

  private turn(ask: JsonObject): AnalysedTurn {
    const index = count(ask, 'turn');
    if (index >= this.source.turnCount) throw new Error(`There is no turn ${index + 1}.`);
    return this.source.turn(index);
  }

  private flow(ask: JsonObject): FlowLayout {
    return this.layOut(count(ask, 'turn'), this.turn(ask), ask);
  }

  private layOut(index: number, turn: AnalysedTurn, ask: JsonObject): FlowLayout {
    const columns = width(ask);
    const derived = this.derive(index);
    const known = derived.flows.find((flow) => flow.columns === columns);
    known?.update(turn);
    const flow = known ?? new FlowLayout(turn, columns);
    derived.flows = [flow, ...derived.flows.filter((other) => other !== flow).slice(0, 1)];
    return flow;
  }

  private derive(index: number): Derived {
    if (this.derived?.index !== index)
      this.derived = { index, flows: [], surprise: new SurpriseProfile(), texts: {} };
    return this.derived;
  }
}
