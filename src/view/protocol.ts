/** The messages between the timeline and its host. The host owns the data, and the view asks for what it shows. */
import * as v from 'valibot';
import { count, flag, number, text } from '../trace/fields';
import { ACTION_SCHEMA, type ActionName, type HostState } from './actions';
import { CHOICE_SCHEMA } from './choices';
import { EXCERPT_FORMS } from './excerpt';
import { TEXT_NAMES } from './texts';
import type { TurnId } from './turn-source';

export const SPOT_SCHEMA = v.object({ token: v.nullish(count, null), offset: v.nullish(count, null) });

const turn = text;
const spot = SPOT_SCHEMA;
const step = v.pipe(number, v.integer());
const direction = v.picklist([1, -1]);
const pageSize = v.pipe(count, v.toMaxValue(512));
/** Row numbers mean something only at a given width. */
const columns = v.pipe(count, v.toMinValue(16), v.toMaxValue(1000));
const page = { first: count, count: pageSize };
const longText = {
  turn,
  columns,
  name: v.picklist(TEXT_NAMES),
  /** The token whose place is marked. */
  token: v.nullish(count, null),
  toggled: v.optional(v.array(count), []),
  search: v.optional(text, ''),
  match: v.optional(step, 0),
};

/** What the view can ask. `TimelineSession` has the answers. */
export const QUERIES = {
  /** A `turn` of `null`, or one that is gone, gives the newest. */
  overview: v.object({ turn: v.nullable(turn), columns }),
  /** The ID of a turn. */
  turnAt: v.object({ index: count }),
  /** `null` for a turn that stands alone. It grows as turns are read in the background. */
  story: v.object({}),
  /** What each of a turn's calls gave. */
  results: v.object({ turn }),
  neighbour: v.object({ turn, direction }),
  flow: v.object({ turn, columns, ...page }),
  table: v.object({ turn, ...page }),
  inspect: v.object({ turn, spot }),
  /** The row of Flow that holds a spot. */
  locate: v.object({ turn, columns, spot }),
  /** The spot that lies some rows or, if `rows` is 0, one cell away in Flow. */
  move: v.object({ turn, columns, spot, rows: step, cells: step }),
  outline: v.object(longText),
  textRows: v.object({ ...longText, ...page }),
  wholeText: v.object({ turn, name: longText.name }),
  grammar: v.object({ turn }),
  sides: v.object({ turn }),
  deltas: v.object({ turn, ...page }),
  experiments: v.object({ turn }),
  step: v.object({ turn, from: v.nullable(spot), direction }),
  beats: v.object({ turn, after: v.nullable(spot), count: pageSize }),
  seek: v.object({
    /** What the search box holds; `null` looks for findings. */
    search: v.nullable(text),
    /** `null` starts at the end of the capture that `direction` leads away from. */
    turn: v.nullable(turn),
    /** The turn past which there is no need to go on. */
    last: v.optional(turn),
    from: v.nullable(spot),
    direction,
    inclusive: flag,
  }),
  countHits: v.object({ search: text, first: count }),
  hits: v.object({ search: text, turn, near: v.nullable(spot) }),
  excerpt: v.object({ turn, from: spot, to: spot, form: v.picklist(EXCERPT_FORMS) }),
};

export type QueryName = keyof typeof QUERIES;
export type Ask<Name extends QueryName> = v.InferOutput<(typeof QUERIES)[Name]>;
export type Page = Pick<Ask<'table'>, 'first' | 'count'>;

export const TO_SESSION = v.variant('type', [
  v.object({ type: v.picklist(['ready', 'revealed']) }),
  v.object({
    type: v.literal('query'),
    id: count,
    name: v.picklist(Object.keys(QUERIES) as QueryName[]),
    ask: v.unknown(),
  }),
]);

const type = v.literal('command');

/** What can be done to a capture's turn on the disk. They are also the names of the editor's commands. */
const STORAGE_COMMANDS = ['keepTurn', 'unkeepTurn', 'saveTurn', 'reveal', 'deleteTurn'] as const;
export type StorageCommand = (typeof STORAGE_COMMANDS)[number];

/** What only the host can do. */
export const HOST_COMMAND = v.variant('command', [
  v.object({ type, command: v.picklist(['copy', 'inform']), text }),
  v.object({ type, command: v.literal('act'), turn, action: ACTION_SCHEMA }),
  v.object({ type, command: v.literal('choose'), choice: CHOICE_SCHEMA }),
  v.object({ type, command: v.picklist(STORAGE_COMMANDS), turn }),
  // An empty capture's next steps. They are also the names of the editor's commands.
  v.object({ type, command: v.picklist(['copyAgentRecipe', 'doctor']) }),
]);

export type HostCommand = v.InferOutput<typeof HOST_COMMAND>;
export type FromView = v.InferOutput<typeof TO_SESSION> | HostCommand;

/** The actions that need nothing but the turn on show and the selection. */
export type PaletteAction = Exclude<
  ActionName,
  'branch' | 'apply' | 'decide' | 'openRequest' | 'openTemplate' | 'endTask'
>;

export type ToView =
  /** The answer to `ready`, and sent again whenever earlier answers may be stale. */
  | { type: 'changed' }
  /** A `turn` of `null` is the newest, and those after it. */
  | { type: 'reveal'; turn: TurnId | null; token: number | null; offset?: number }
  /** Sent after `ready`, and on every change. A view that gets none is read-only. */
  | { type: 'host'; state: HostState }
  /** A command of the editor. Only the view knows which turn and finding it means. */
  | { type: 'invoke'; action: PaletteAction }
  | { type: 'answer'; id: number; answer: unknown }
  | { type: 'error'; id: number | null; message: string };
