/** What the view can ask its host to do to a turn, and what the host tells it in return. */
import { asCount, asObject, asOneOf, asString, type JsonObject } from '../base/json';
import type { Choices } from './choices';
import { is } from 'valibot';
import { FIX_SCHEMA } from '../trace/fix';
import { type Fix, isApplicable } from './fixes';
import type { TurnId } from './turn-source';

export { NO_REQUEST } from '../turn/askable';
export { isProvable } from '../turn/summary';

export interface ActionTraits {
  /** Its input, from the fields that the view sent; `undefined` if they are not whole. */
  read?(fields: JsonObject): object | undefined;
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

const readFinding = (fields: JsonObject): { finding?: string } => ({ finding: asString(fields.finding) });

function readBranch(fields: JsonObject): { token: number; candidate: number } | undefined {
  const [token, candidate] = [asCount(fields.token), asCount(fields.candidate)];
  return token === undefined || candidate === undefined ? undefined : { token, candidate };
}

function readFix({ fix }: JsonObject): { fix: Fix } | undefined {
  return is(FIX_SCHEMA, fix) && isApplicable(fix) ? { fix } : undefined;
}

function readRequest(fields: JsonObject): { request: string } | undefined {
  const request = asString(fields.request);
  return request === undefined ? undefined : { request };
}

/** The editor runs an action that `asksServer` as the experiment of the same name. */
const ACTIONS = {
  recover: { asksServer: true, needs: 'tokens', runningTitle: 'Recovering tokens' },
  /** With no finding it is the gravest that can be proven. */
  prove: {
    read: readFinding,
    asksServer: true,
    needs: 'request',
    runningTitle: 'Proving the cause',
    resultTab: 'experiments',
  },
  branch: {
    read: readBranch,
    asksServer: true,
    needs: 'tokens',
    runningTitle: 'Branching',
    resultTab: 'experiments',
  },
  attachGrammar: { runningTitle: 'Attaching the grammar', resultTab: 'grammar' },
  repeat: { needs: 'request', menuTitle: 'Repeat…', runningTitle: 'Repeating', resultTab: 'experiments' },
  /** With no finding it keeps the first error or warning. */
  shrink: {
    read: readFinding,
    asksServer: true,
    needs: 'request',
    menuTitle: 'Shrink the request',
    runningTitle: 'Shrinking the request',
    resultTab: 'experiments',
  },
  /** Has the proxy set a remedy's fields. */
  apply: { read: readFix, noTask: true },
  openRequest: { read: readRequest, noTask: true },
  compare: { noTask: true, menuTitle: 'Compare with…' },
  runElsewhere: { needs: 'request', noTask: true, menuTitle: 'Run on another server…' },
  /** With no finding it is about the first error or warning. */
  exportReport: { read: readFinding, noTask: true },
  /** Cancels the turn's task or, once that is over, forgets its outcome. */
  endTask: {},
} as const satisfies Record<string, ActionTraits>;

type Table = typeof ACTIONS;
type InputOf<Traits> = Traits extends { read(fields: JsonObject): infer Input }
  ? NonNullable<Input>
  : unknown;

export type ActionName = keyof Table;
export type Action = { [Name in ActionName]: { name: Name } & InputOf<Table[Name]> }[ActionName];
export type ActionOf<Name extends ActionName> = Extract<Action, { name: Name }>;
export type ServerAction = ActionOf<
  { [Name in ActionName]: Table[Name] extends { asksServer: true } ? Name : never }[ActionName]
>;

export const ACTION_NAMES = Object.keys(ACTIONS) as ActionName[];
export const traitsOf = (name: ActionName): ActionTraits => ACTIONS[name];
export const asksServer = (action: Action): action is ServerAction =>
  traitsOf(action.name).asksServer === true;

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
  proxy?: { address: string; paused: boolean };
  /** The fields that the running proxy sets on each request. */
  applied?: Fix[];
}

export function readAction(value: unknown): Action | undefined {
  const fields = asObject(value) ?? {};
  const name = asOneOf(fields.name, ACTION_NAMES);
  if (name === undefined) return undefined;
  const traits = traitsOf(name);
  const input = traits.read ? traits.read(fields) : {};
  return input && ({ ...input, name } as Action);
}
