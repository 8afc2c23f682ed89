import { requestRecord } from '../../apis/request';
import type { JsonObject } from '../../base/json';
import type { RequestRecord, TraceRecord } from '../../trace/records';

/** What stands around the messages in a request. `before` ends in `[` and `after` starts with `]`. */
export interface Envelope {
  before: string;
  after: string;
  /** What those two say. */
  fields: JsonObject;
  /** A message to put first. */
  first?: { text: string; value: unknown };
}

/** A list of messages that shares its start with every list that it was made from. */
export interface History {
  earlier: History | undefined;
  last: unknown;
  /** Joined with `+`, which copies nothing. */
  text: string;
}

const sharing = new WeakSet<TraceRecord>();

/** Whether the record is a request that costs little memory as it is, and much as a copy. */
export function sharesHistory(record: TraceRecord): boolean {
  return record.type === 'request' && sharing.has(record);
}

export function extended(earlier: History | undefined, last: unknown, text = JSON.stringify(last)): History {
  return { earlier, last, text: earlier ? earlier.text + ',' + text : text };
}

/** Turns are mostly read in order, so the next list is this one and a few messages more. */
let listed: { history: History | undefined; messages: unknown[] } = { history: undefined, messages: [] };

function listOf(history: History | undefined): readonly unknown[] {
  const added: unknown[] = [];
  let at = history;
  for (; at && at !== listed.history; at = at.earlier) added.push(at.last);
  listed = { history, messages: at ? listed.messages : [] };
  for (const message of added.reverse()) listed.messages.push(message);
  return listed.messages;
}

export function requestOf(
  history: History | undefined,
  { before, after, fields, first }: Envelope,
): RequestRecord {
  const lead = first ? first.text + (history ? ',' : '') : '';
  const record = requestRecord(before + lead + (history?.text ?? '') + after, {
    ...fields,
    // Made when asked for, since a list for each turn would take quadratic memory.
    get messages(): unknown[] {
      return (first ? [first.value] : ([] as unknown[])).concat(listOf(history));
    },
  });
  sharing.add(record);
  return record;
}
