/** What the timeline shows of the guard's work on a turn. */
import { parseTree } from 'jsonc-parser';
import { isObject, parseJson } from '../base/json';
import type { Call } from '../dialects/types';
import { mendOf } from '../rules/mends';
import type { AnalysedTurn, TurnSummary } from '../turn/types';
import { changedValues, holds, receivedCalls, stringAt } from './changed-values';
import { isHeadlineFault, spotOf } from './faults';
import type { BreakpointView, EditableValue, Finding, GuardView } from './model';
import { guardHeadline, guardSteps, offerText } from './wording/guard';

/** The turn is over, and the guard might have kept a fault from the agent. It never overrules the model's own choice of a value. */
export function isMendable({ live, findings }: TurnSummary): boolean {
  const hasMend = (finding: Finding): boolean =>
    mendOf(finding) !== undefined && !(mendOf(finding) === 'go-on' && finding.cause === 'model');
  return !live && findings.some((finding) => isHeadlineFault(finding) && hasMend(finding));
}

/** The string that the fault lies in, or else all of the call's arguments. */
function editable(call: Call, fault: Finding, json: string): Omit<EditableValue, 'call' | 'finding'> {
  const value = call.values.find((one) => holds(one, fault));
  const node = value && isObject(parseJson(json)) ? stringAt(parseTree(json), value) : undefined;
  const text: unknown = node?.value;
  // A text box would drop a carriage return.
  if (node === undefined || typeof text !== 'string' || text.includes('\r'))
    return { label: `${call.name}: arguments, as JSON`, text: json, around: null };
  const around: [string, string] = [json.slice(0, node.offset), json.slice(node.offset + node.length)];
  return { label: `${call.name}: ${fault.argument ?? 'value'}`, text, around };
}

/** The arguments of the call, once the user has typed this. */
export function editedArguments({ around }: EditableValue, typed: string): string {
  return around ? around[0] + JSON.stringify(typed) + around[1] : typed;
}

function describeBreakpoint(turn: AnalysedTurn): BreakpointView | null {
  const { breakpoint, attempts = [] } = turn.guard ?? {};
  if (!breakpoint) return null;
  const received = receivedCalls(turn);
  const faults = turn.findings.filter((finding) => isHeadlineFault(finding) && finding.call !== null);
  const values = faults.flatMap((fault) => {
    const [index, call] = [fault.call ?? -1, turn.calls[fault.call ?? -1]];
    if (call === undefined) return [];
    const json = received[index]?.arguments ?? JSON.stringify(call.arguments);
    return [{ call: index, finding: fault.id, ...editable(call, fault, json) }];
  });
  // After an edit the turn stops again, for the next faulty call.
  const changed = changedValues(turn);
  const open = faults.filter((fault) => !changed.some(({ call }) => call === fault.call));
  return {
    until: breakpoint.until,
    hasMend: breakpoint.offer !== undefined,
    offer: offerText(turn, breakpoint.offer),
    problem: attempts.at(-1)?.problem ?? null,
    spot: [...open, ...faults].map(spotOf).find(Boolean) ?? null,
    values,
  };
}

/** `null` where the guard was off, or the reply passed. */
export function describeGuard(turn: AnalysedTurn): GuardView | null {
  const { guard } = turn;
  if (guard === null || guard.outcome === 'passed') return null;
  return {
    outcome: guard.outcome,
    headline: guardHeadline(turn, guard),
    steps: guardSteps(guard),
    breakpoint: describeBreakpoint(turn),
  };
}
