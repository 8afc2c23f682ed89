/** What the view can ask its host to do to a turn, and what the host tells it in return. */
import type { Gauge } from '../conversation/gauge';
import * as v from 'valibot';
import { count, text } from '../trace/fields';
import { FIX_SCHEMA } from '../trace/fix';
import { DECISION_SCHEMA } from '../trace/guard-records';
import type { Choices } from './choices';
import { type Fix, isApplicable } from './fixes';
import type { TurnId } from './turn-source';

export type { Decision } from '../trace/guard-records';
export { NO_REQUEST } from '../turn/askable';

export interface ActionTraits {
  /** The fields that it takes. */
  input?: v.ObjectEntries;
  asksServer?: boolean;
  /** What it needs of the turn: its request, or also token IDs to continue from. */
  needs?: 'request' | 'tokens';
  /** It starts no task on the turn, so one that is running does not hinder it. */
  noTask?: boolean;
  /** Its line under "More actions". */
  menuTitle?: string;
  /** Shown while it runs. */
  runningTitle?: string;
  /** The tab that shows its result, in place of a line to say that it is done. */
  resultTab?: string;
}

const finding = v.optional(text);

/** The editor runs an action that `asksServer` as the experiment of the same name. */
const ACTIONS = {
  recover: { asksServer: true, needs: 'tokens', runningTitle: 'Recovering tokens' },
  /** With no finding it is the gravest that can be proven. */
  prove: {
    input: { finding },
    asksServer: true,
    needs: 'request',
    runningTitle: 'Proving the cause',
    resultTab: 'experiments',
  },
  branch: {
    input: { token: count, candidate: count },
    asksServer: true,
    needs: 'tokens',
    runningTitle: 'Branching',
    resultTab: 'experiments',
  },
  attachGrammar: { runningTitle: 'Attaching the grammar', resultTab: 'grammar' },
  repeat: { needs: 'request', menuTitle: 'Repeat…', runningTitle: 'Repeating', resultTab: 'experiments' },
  /** With no finding it keeps the first error or warning. */
  shrink: {
    input: { finding },
    asksServer: true,
    needs: 'request',
    menuTitle: 'Shrink the request',
    runningTitle: 'Shrinking the request',
    resultTab: 'experiments',
  },
  /** Has the proxy set a remedy's fields. */
  apply: { input: { fix: v.pipe(FIX_SCHEMA, v.check(isApplicable)) }, noTask: true },
  /** Answers the breakpoint at which the turn waits. */
  decide: { input: { decision: DECISION_SCHEMA }, noTask: true },
  openRequest: { input: { request: text }, noTask: true },
  openTemplate: { input: { template: text }, noTask: true },
  compare: { noTask: true, menuTitle: 'Compare with…' },
  runElsewhere: { needs: 'request', noTask: true, menuTitle: 'Run on another server…' },
  /** With no finding it is about the first error or warning. */
  exportReport: { input: { finding }, noTask: true },
  /** Cancels the turn's task or, once that is over, forgets its outcome. */
  endTask: {},
} as const satisfies Record<string, ActionTraits>;

type ActionTable = typeof ACTIONS;
type InputOf<Traits> = Traits extends { input: infer Input extends v.ObjectEntries }
  ? v.InferOutput<v.ObjectSchema<Input, undefined>>
  : unknown;

export type ActionName = keyof ActionTable;
export type Action = { [Name in ActionName]: { name: Name } & InputOf<ActionTable[Name]> }[ActionName];
export type ActionOf<Name extends ActionName> = Extract<Action, { name: Name }>;
export type ServerAction = ActionOf<
  { [Name in ActionName]: ActionTable[Name] extends { asksServer: true } ? Name : never }[ActionName]
>;

export const ACTION_NAMES = Object.keys(ACTIONS) as ActionName[];
export const traitsOf = (name: ActionName): ActionTraits => ACTIONS[name];
export const asksServer = (action: Action): action is ServerAction =>
  traitsOf(action.name).asksServer === true;

export const ACTION_SCHEMA = v.variant(
  'name',
  ACTION_NAMES.map((name) => v.object({ ...traitsOf(name).input, name: v.literal(name) })),
) as v.GenericSchema<unknown, Action>;

/** An action that takes time. A turn has at most one. */
export interface TaskState {
  action: ActionName;
  phase: 'running' | 'done' | 'failed' | 'gave-way';
  message: string;
  fraction: number | null;
}

export interface HostState {
  /** The view offers only these, so a host with none is read-only. */
  actions: ActionName[];
  tasks: (TaskState & { turn: TurnId })[];
  choices?: Choices;
  /** The proxy that records into this capture. */
  proxy?: { address: string; paused: boolean; agent?: string; gauge?: Gauge };
  /** The fields that the running proxy sets on each request. */
  applied?: Fix[];
  /** The turns that the running proxy holds at a breakpoint. */
  waiting?: TurnId[];
  /** The kept turns. Absent unless this is a capture, whose turns can be kept and deleted. */
  kept?: TurnId[];
}
