/** What the view can ask its host to do to a turn, and what the host tells it in return. */
import { asCount, asObject, asString, type JsonObject } from '../base/json';
import type { Choices } from './choices';
import type { TurnId } from './turn-source';

export { NO_REQUEST } from '../turn/askable';
export { isProvable } from '../turn/summary';

export type Action =
  | { name: 'recover' }
  /** With no finding it is the gravest that can be proven. */
  | { name: 'prove'; finding?: string }
  | { name: 'branch'; token: number; candidate: number }
  | { name: 'attachGrammar' }
  | { name: 'compare' }
  | { name: 'runElsewhere' }
  /** With no finding it is about the first error or warning. */
  | { name: 'exportReport'; finding?: string }
  /** Cancels the turn's task or, once that is over, forgets its outcome. */
  | { name: 'endTask' };

export type ActionName = Action['name'];
export type ActionOf<Name extends ActionName> = Extract<Action, { name: Name }>;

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
}

const READERS: { [Name in ActionName]: (fields: JsonObject) => ActionOf<Name> | undefined } = {
  recover: () => ({ name: 'recover' }),
  prove: (fields) => ({ name: 'prove', finding: asString(fields.finding) }),
  branch(fields) {
    const [token, candidate] = [asCount(fields.token), asCount(fields.candidate)];
    return token === undefined || candidate === undefined ? undefined : { name: 'branch', token, candidate };
  },
  attachGrammar: () => ({ name: 'attachGrammar' }),
  compare: () => ({ name: 'compare' }),
  runElsewhere: () => ({ name: 'runElsewhere' }),
  exportReport: (fields) => ({ name: 'exportReport', finding: asString(fields.finding) }),
  endTask: () => ({ name: 'endTask' }),
};

export function readAction(value: unknown): Action | undefined {
  const fields = asObject(value) ?? {};
  const name = asString(fields.name) ?? '';
  return Object.hasOwn(READERS, name) ? READERS[name as ActionName](fields) : undefined;
}
