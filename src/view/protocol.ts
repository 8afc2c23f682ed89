/** The messages between the timeline and its host. The host owns the data, and the view asks for what it shows. */
import type { Story } from '../conversation/story';
import { asCount, asObject, asString } from '../base/json';
import { readAction, type Action, type ActionName, type HostState } from './actions';
import { readChoice, type Choice } from './choices';
import type { Excerpt, ExcerptForm } from './excerpt';
import type {
  DeltaRow,
  SidesInfo,
  ExperimentView,
  GrammarInfo,
  TextName,
  TextOutline,
  FlowRow,
  Inspection,
  Overview,
  Spot,
  TableRow,
  TurnChoice,
} from './model';
import type { Beat, Direction } from './playback';
import type { Hit, Seek, TurnHits } from './search';
import type { Reading, ShownRow, TextPlaces } from './shown-text';
import type { TurnId } from './turn-source';

/** Row numbers in Flow mean something only at a given width. */
export interface FlowScope {
  turn: TurnId;
  columns: number;
}

export interface TextScope extends FlowScope, Partial<Reading> {
  name: TextName;
  /** The token whose place is marked. */
  token: number | null;
}

export interface Page {
  first: number;
  count: number;
}

export interface SeekQuery extends Omit<Seek, 'turn'> {
  /** What the search box holds; `null` looks for findings. */
  search: string | null;
  /** `null` starts at the end of the capture that `direction` leads away from. */
  turn: TurnId | null;
  /** The turn past which there is no need to go on. */
  last?: TurnId;
}

export interface SeekAnswer {
  hit: (Hit & { turn: TurnId; index: number }) | null;
  /** The turn to go on from, where the slice ended first. */
  resume: { turn: TurnId; index: number } | null;
}

export interface Queries {
  /** A `turn` of `null`, or one that is gone, gives the newest. */
  overview: { ask: { turn: TurnId | null; columns: number }; answer: Overview };
  turns: { ask: Page; answer: TurnChoice[] };
  /** `null` for a turn that stands alone. It grows as turns are read in the background. */
  story: { ask: Record<string, never>; answer: Story | null };
  /** What each of a turn's calls gave. */
  results: { ask: { turn: TurnId }; answer: (string | null)[] };
  neighbour: { ask: { turn: TurnId; direction: Direction }; answer: TurnId | null };
  flow: { ask: FlowScope & Page; answer: FlowRow[] };
  table: { ask: { turn: TurnId } & Page; answer: TableRow[] };
  inspect: { ask: { turn: TurnId; spot: Spot }; answer: Inspection };
  /** The row of Flow that holds a spot. */
  locate: { ask: FlowScope & { spot: Spot }; answer: number };
  /** The spot that lies some rows or, if `rows` is 0, one cell away in Flow. */
  move: { ask: FlowScope & { spot: Spot; rows: number; cells: number }; answer: Spot | null };
  outline: { ask: TextScope; answer: TextOutline & TextPlaces };
  textRows: { ask: TextScope & Page; answer: ShownRow[] };
  wholeText: { ask: TextScope; answer: string };
  grammar: { ask: { turn: TurnId }; answer: GrammarInfo };
  sides: { ask: { turn: TurnId }; answer: SidesInfo };
  deltas: { ask: { turn: TurnId } & Page; answer: DeltaRow[] };
  experiments: { ask: { turn: TurnId }; answer: ExperimentView[] };
  step: { ask: { turn: TurnId; from: Spot | null; direction: Direction }; answer: Spot | null };
  beats: { ask: { turn: TurnId; after: Spot | null; count: number }; answer: Beat[] };
  seek: { ask: SeekQuery; answer: SeekAnswer };
  countHits: { ask: { search: string; first: number }; answer: (number | null)[] };
  hits: { ask: { search: string; turn: TurnId; near: Spot | null }; answer: TurnHits };
  excerpt: { ask: { turn: TurnId; from: Spot; to: Spot; form: ExcerptForm }; answer: Excerpt };
}

export type QueryName = keyof Queries;
export type Ask<Name extends QueryName> = Queries[Name]['ask'];
export type Answer<Name extends QueryName> = Queries[Name]['answer'];

/** What only the host can do. */
export type HostCommand = { type: 'command' } & (
  | { command: 'copy' | 'inform'; text: string }
  | { command: 'act'; turn: TurnId; action: Action }
  | { command: 'choose'; choice: Choice }
  /** An empty capture's next steps. They are also the names of the editor's commands. */
  | { command: 'copyAgentRecipe' | 'doctor' }
);

/** The actions that need nothing but the turn on show and the selection. */
export type PaletteAction = Exclude<ActionName, 'branch' | 'apply' | 'openRequest' | 'endTask'>;

export type FromView =
  | { type: 'ready' }
  | { type: 'revealed' }
  | { type: 'query'; id: number; name: QueryName; ask: Ask<QueryName> }
  | HostCommand;

export type ToView =
  /** The answer to `ready`, and sent again whenever earlier answers may be stale. */
  | { type: 'changed' }
  /** A `turn` of `null` is the newest, and those after it. */
  | { type: 'reveal'; turn: TurnId | null; token: number | null; offset?: number }
  /** Sent after `ready`, and on every change. A view that gets none is read-only. */
  | { type: 'host'; state: HostState }
  /** A command of the editor. Only the view knows which turn and finding it means. */
  | { type: 'invoke'; action: PaletteAction }
  | { type: 'answer'; id: number; answer: Answer<QueryName> }
  | { type: 'error'; id: number | null; message: string };

export function readHostCommand(message: unknown): HostCommand | undefined {
  const fields = asObject(message);
  if (fields?.type !== 'command') return undefined;
  const { type, command } = fields;
  const text = asString(fields.text);
  if ((command === 'copy' || command === 'inform') && text !== undefined) return { type, command, text };
  if (command === 'copyAgentRecipe' || command === 'doctor') return { type, command };
  const choice = readChoice(fields.choice);
  if (command === 'choose' && choice) return { type, command, choice };
  const [turn, action] = [asString(fields.turn), readAction(fields.action)];
  return command === 'act' && turn !== undefined && action ? { type, command, turn, action } : undefined;
}

export function asSpot(value: unknown): Spot | undefined {
  const fields = asObject(value);
  const spot = { token: asCount(fields?.token) ?? null, offset: asCount(fields?.offset) ?? null };
  return spot.token === null && spot.offset === null ? undefined : spot;
}
