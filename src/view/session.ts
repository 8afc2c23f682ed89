/** The host's side of one timeline. It does no work until the view asks, so a hidden view costs nothing. */
import type { AnalysedTurn } from '../turn/types';
import { errorMessage, Failure } from '../base/failure';
import { asArray, asCount, asNumber, asObject, asOneOf, asString, type JsonObject } from '../base/json';
import { EXCERPT_FORMS, excerptOf } from './excerpt';
import { listExperiments } from './experiments';
import { describeChoice, describeTurn, readingLabel } from './overview';
import { FlowLayout } from './flow-layout';
import type { Overview, Spot, TextName } from './model';
import { withPaintedFindings } from './painted';
import { beatsAfter, stepFrom, type Direction } from './playback';
import { asSpot, type Answer, type QueryName, type ToView } from './protocol';
import { countHits, hitsNear, seekHit } from './search';
import { parseSearch, type Wanted } from './search-syntax';
import { deltaRows, describeSides } from './sides';
import { ShownText, type Reading } from './shown-text';
import { SurpriseProfile } from './surprise';
import { standsOut } from './text-rows';
import { describeGrammarInfo, marksOf, TEXT_NAMES, textOf } from './texts';
import { inspect, tableRows } from './tokens';
import { indexOfTurn, TURN_GONE, type TurnId, type TurnSource } from './turn-source';

const MAX_PAGE = 512;
const MIN_COLUMNS = 16;
const MAX_COLUMNS = 1000;

/** What has been derived from the turn on show. */
interface Derived {
  id: TurnId;
  /** For the last two widths, since queries at the old width still come after a resize. */
  flows: FlowLayout[];
  surprise: SurpriseProfile;
  texts: Partial<Record<TextName, ShownText>>;
}

function need<T>(value: T | undefined, name: string): T {
  if (value === undefined) throw new Failure('internal', `The timeline's query has no valid "${name}".`);
  return value;
}

const count = (ask: JsonObject, name: string): number => need(asCount(ask[name]), name);
const step = (ask: JsonObject, name: string): number => Math.trunc(need(asNumber(ask[name]), name));
const turnIn = (ask: JsonObject): TurnId => need(asString(ask.turn), 'turn');
const spot = (ask: JsonObject): Spot => need(asSpot(ask.spot), 'spot');
const pageSize = (ask: JsonObject): number => Math.min(count(ask, 'count'), MAX_PAGE);
const width = (ask: JsonObject): number =>
  Math.min(Math.max(count(ask, 'columns'), MIN_COLUMNS), MAX_COLUMNS);
const textName = (ask: JsonObject): TextName => need(asOneOf(ask.name, TEXT_NAMES), 'name');
const direction = (ask: JsonObject): Direction => (step(ask, 'direction') < 0 ? -1 : 1);

function readingIn(ask: JsonObject): Reading {
  const toggled = asArray(ask.toggled).flatMap((part) => asCount(part) ?? []);
  return { toggled, search: asString(ask.search) ?? '', match: Math.trunc(asNumber(ask.match) ?? 0) };
}

function wanted({ search }: JsonObject): Wanted {
  const parsed =
    search === null ? { kind: 'finding' as const } : parseSearch(need(asString(search), 'search'));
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

  private readonly answers: { [Name in QueryName]: (ask: JsonObject) => Answer<Name> } = {
    overview: (ask) => this.overview(ask),
    turns: (ask) => {
      const first = count(ask, 'first');
      const length = Math.max(0, Math.min(pageSize(ask), this.source.turnCount - first));
      return Array.from({ length }, (_, row) => describeChoice(this.source, first + row));
    },
    story: () => this.source.story?.() ?? null,
    results: (ask) => this.source.results?.(this.indexOf(turnIn(ask))) ?? [],
    neighbour: (ask) => this.idAt(this.indexOf(turnIn(ask)) + direction(ask)),
    flow: (ask) => this.flow(ask).rows(count(ask, 'first'), pageSize(ask)),
    table: (ask) => tableRows(withPaintedFindings(this.turn(ask)), count(ask, 'first'), pageSize(ask)),
    inspect: (ask) => inspect(withPaintedFindings(this.turn(ask)), spot(ask)),
    locate: (ask) => this.flow(ask).rowOf(spot(ask)),
    move: (ask) => this.flow(ask).move(spot(ask), step(ask, 'rows'), step(ask, 'cells')),
    outline: (ask) => this.outline(ask),
    textRows: (ask) => {
      const marks = marksOf(this.turn(ask), textName(ask), asCount(ask.token));
      return this.shownText(ask).rows(width(ask), readingIn(ask), count(ask, 'first'), pageSize(ask), marks);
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
    seek: (ask) => this.seek(ask),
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
    private readonly source: TurnSource,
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

  /** Shows a turn. The newest turn with no place in it leaves the view following later turns. */
  reveal(turn: TurnId, token?: number, offset?: number): void {
    const follows = (token ?? offset) === undefined && turn === this.idAt(this.source.turnCount - 1);
    this.pendingReveal = { type: 'reveal', turn: follows ? null : turn, token: token ?? null, offset };
    if (this.ready) this.post(this.pendingReveal);
  }

  private reply({ type, id, name, ask }: JsonObject): ToView {
    try {
      if (type !== 'query' || typeof name !== 'string' || !Object.hasOwn(this.answers, name)) {
        throw new Failure('internal', 'The timeline sent a message that its host does not know.');
      }
      const answer = this.answers[name as QueryName](need(asObject(ask), 'ask'));
      return { type: 'answer', id: need(asCount(id), 'id'), answer };
    } catch (error) {
      return { type: 'error', id: asCount(id) ?? null, message: errorMessage(error) };
    }
  }

  private overview(ask: JsonObject): Overview {
    const { source } = this;
    const { title, turnCount, renumberings = 0 } = source;
    const listing = source.progress?.() ?? null;
    const asked = typeof ask.turn === 'string' ? indexOfTurn(source, ask.turn, this.lastIndex) : -1;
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
      const described = describeTurn(turn, this.layOut(id, turn, ask).rowCount, surprise);
      if (reading !== null) described.status = { kind: 'live', text: readingLabel(reading) };
      return { ...overview, reading, turn: described };
    } catch (error) {
      return { ...overview, problem: errorMessage(error) };
    }
  }

  private seek(ask: JsonObject): Answer<'seek'> {
    const { source } = this;
    const heading = direction(ask);
    const [start, end] = heading > 0 ? [0, source.turnCount - 1] : [source.turnCount - 1, 0];
    const last = typeof ask.last === 'string' ? this.indexOf(ask.last) : end;
    const { hit, resume } = seekHit(source, wanted(ask), {
      turn: ask.turn === null ? start : this.indexOf(turnIn(ask)),
      from: asSpot(ask.from) ?? null,
      direction: heading,
      inclusive: ask.inclusive === true,
    });
    const goesOn = resume !== null && (resume - last) * heading <= 0;
    return {
      hit: hit && { ...hit, turn: source.idOf(hit.turn), index: hit.turn },
      resume: goesOn ? { turn: source.idOf(resume), index: resume } : null,
    };
  }

  private outline(ask: JsonObject): Answer<'outline'> {
    const [turn, name, token] = [this.turn(ask), textName(ask), asCount(ask.token)];
    const text = this.shownText(ask);
    const mark = marksOf(turn, name, token).find(standsOut);
    const parent = name === 'prompt' ? this.parentOf(turnIn(ask)) : -1;
    const facts = {
      length: textOf(turn, name)?.length ?? null,
      state: token !== undefined && token < turn.tokens.count ? turn.tokens.at(token).state : null,
    };
    text.compareWith(this.idAt(parent), () => this.promptAt(parent));
    return { ...facts, ...text.outline(width(ask), readingIn(ask), parent, mark?.start) };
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

  private shownText(ask: JsonObject): ShownText {
    const name = textName(ask);
    const text = textOf(this.turn(ask), name) ?? '';
    const { texts } = this.derive(turnIn(ask));
    const known = texts[name];
    return known?.text === text ? known : (texts[name] = new ShownText(text, name === 'prompt'));
  }

  private turn(ask: JsonObject): AnalysedTurn {
    return this.source.turn(this.indexOf(turnIn(ask)));
  }

  private indexOf(id: TurnId): number {
    this.lastIndex = indexOfTurn(this.source, id, this.lastIndex);
    if (this.lastIndex < 0) throw new Failure('not-possible', TURN_GONE);
    return this.lastIndex;
  }

  private idAt(index: number): TurnId | null {
    return index >= 0 && index < this.source.turnCount ? this.source.idOf(index) : null;
  }

  private flow(ask: JsonObject): FlowLayout {
    return this.layOut(turnIn(ask), this.turn(ask), ask);
  }

  private layOut(id: TurnId, turn: AnalysedTurn, ask: JsonObject): FlowLayout {
    const columns = width(ask);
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
