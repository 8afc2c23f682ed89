/** Sets the faulty values of a turn's first reply beside those that the guard delivered, or offers. */
import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser';
import type { ClientCall, ClientMessage } from '../apis/message';
import type { ArgumentValue } from '../dialects/types';
import { pairCalls } from '../turn/calls';
import type { AnalysedTurn } from '../turn/types';
import { isHeadlineFault, spotOf } from './faults';
import type { Finding, Spot } from './model';

/** A value of the first reply, and what stands in its place. */
export interface ChangedValue {
  call: number;
  spot: Spot;
  wrote: string;
  now: string;
}

export function receivedCalls({ calls, message }: AnalysedTurn): (ClientCall | undefined)[] {
  return message ? pairCalls(calls, message) : [];
}

export function holds({ start, end }: ArgumentValue, { range }: Finding): boolean {
  return range !== null && start <= range.start && range.start <= end;
}

export function stringAt(tree: Node | undefined, { path }: ArgumentValue): Node | undefined {
  const node = tree && findNodeAtLocation(tree, [...path]);
  return node?.type === 'string' ? node : undefined;
}

/** The values that faults lie in, where the call that took their call's place has others. */
export function changedValues(turn: AnalysedTurn): ChangedValue[] {
  const { guard, calls, findings } = turn;
  const message = guard?.breakpoint?.offer ?? guard?.delivered;
  if (!message) return [];
  return calls.flatMap((call, index) => {
    const faults = findings.filter((finding) => finding.call === index && isHeadlineFault(finding));
    const successor = faults.length > 0 ? successorOf(turn, index, message) : undefined;
    const tree = successor && parseTree(successor.arguments);
    return call.values.flatMap((value) => {
      const fault = faults.find((finding) => holds(value, finding));
      const [spot, now] = [fault && spotOf(fault), fault && (stringAt(tree, value)?.value as unknown)];
      return spot && typeof now === 'string' && now !== value.text
        ? [{ call: index, spot, wrote: value.text, now }]
        : [];
    });
  });
}

/** A call that was written anew has another ID, so it is known only where no call came or went. */
function successorOf(turn: AnalysedTurn, index: number, { calls }: ClientMessage): ClientCall | undefined {
  const id = receivedCalls(turn)[index]?.id;
  const inPlace = calls.length === turn.calls.length ? calls[index] : undefined;
  const successor = calls.find((call) => call.id === id) ?? inPlace;
  return successor?.name === turn.calls[index]?.name ? successor : undefined;
}
