/** A run as it is told: what the user asked, each call with its result, its time and its faults. Plain data. */
import { plural, shorten } from '../base/quote';
import type { Cause, ContextUse, Finding, Outcome, Severity } from '../turn/types';
import type { CallResult } from './history';
import type { LinkedTurn } from './links';
import { outputLines } from './readable';
import { resultsOf } from './results';
import { timeOf, type TimeSpent } from './time';

const LONGEST_LINE = 200;

export interface StoryCall {
  name: string;
  /** Its main argument, in one line. */
  argument: string;
  /** The result's first line, or of a failure the one that tells most; `null` where no result is known. */
  result: string | null;
  /** `null` where the agent does not say. */
  failed: boolean | null;
  exitCode: number | null;
}

/** A headline that is an error or a warning. */
export interface StoryFault {
  id: string;
  /** The `key` of its group. */
  group: string;
  severity: Severity;
  cause: Cause;
  message: string;
  /** Its place among the turn's `calls`. */
  call: number | null;
  token: number | null;
  /** The guard kept it from the agent. */
  mended: boolean;
}

export interface StoryTurn {
  id: string;
  /** Its place in the transcript, from 0. */
  index: number;
  /** The ID of its conversation's first turn. */
  conversation: string;
  parent: string | null;
  /** For a subagent's first turn: the turn that gave it its task. */
  spawnedBy: string | null;
  /** Such as `title`, for a request beside the conversation. */
  side: string | null;
  isRetry: boolean;
  isCompacted: boolean;
  /** What the user said just before it. */
  asked: string | null;
  calls: StoryCall[];
  /** The calls that the user refused at a breakpoint, which the agent never got. */
  refused: Pick<StoryCall, 'name' | 'argument'>[];
  answer: string;
  /** `null` while it is live. */
  outcome: Outcome | null;
  milliseconds: number | null;
  /** `null` while it is live, and where it was not timed. */
  time: TimeSpent | null;
  context: ContextUse;
  /** In tokens; `milliseconds` is the time that the rest of the prompt took. */
  cache: { prompt: number; reused: number; milliseconds: number | null } | null;
  faults: StoryFault[];
}

export interface FaultGroup {
  key: string;
  /** Such as "Stray `.`: 9 of 41 calls". */
  label: string;
  severity: Severity;
  /** The guard kept every one from the agent. */
  mended: boolean;
  /** The IDs of the turns that have it. */
  turns: string[];
}

export interface Story {
  /** In time order, without those that are unread. */
  turns: StoryTurn[];
  unread: number;
  /** The commonest first. */
  groups: FaultGroup[];
  /** The sum over the turns; `null` if none was timed. */
  time: TimeSpent | null;
}

function firstLine(text: string): string {
  return shorten(/\S.*/.exec(text)?.[0].trim() ?? '', LONGEST_LINE);
}

/** The words only choose a line to show. */
export function tellingLine({ output, failed }: CallResult): string {
  const lines = outputLines(output);
  const complaint = failed
    ? lines.find((line) => /error\b|err!|fail|not found|no such|denied/i.test(line))
    : undefined;
  return firstLine(complaint ?? lines[0] ?? '');
}

function groupKey({ rule, stray }: Pick<Finding, 'rule' | 'stray'>): string {
  return stray === undefined ? rule : `${rule} ${stray}`;
}

export function tellTurn(
  linked: LinkedTurn,
  index: number,
  side: string | null,
  findings: readonly Finding[],
): StoryTurn {
  const { id, conversation, parent, spawnedBy, relation, digest } = linked;
  const isRetry = linked.retryOf !== null;
  const { history, reply, places, outcome, milliseconds, usage } = digest;
  const results = resultsOf(linked);
  const { prompt, reused } = usage;
  return {
    ...{ id, index, conversation, side, isRetry, outcome, milliseconds },
    parent: parent?.id ?? null,
    spawnedBy: spawnedBy?.id ?? null,
    isCompacted: relation === 'compacted',
    asked: history?.asked && !isRetry ? firstLine(history.asked) : null,
    calls: reply.calls.map(({ name, argument }, at) => {
      const result = results[at] ?? null;
      const { failed = null, exitCode = null } = result ?? {};
      return { name, argument, result: result && tellingLine(result), failed, exitCode };
    }),
    refused: digest.refused.map(({ name, argument }) => ({ name, argument })),
    answer: firstLine(reply.text),
    time: timeOf(linked),
    context: digest.context,
    cache:
      prompt === undefined || reused === undefined
        ? null
        : { prompt, reused, milliseconds: usage.milliseconds ?? null },
    faults: findings
      .filter(({ under, severity }) => under === null && severity !== 'note')
      .map((finding) => {
        const { id, severity, cause, message, call, token, mended = false } = finding;
        return {
          id,
          group: groupKey(finding),
          severity,
          cause,
          message,
          call: places[call ?? -1] ?? null,
          token,
          mended,
        };
      }),
  };
}

/** `nameOf` gives a group's name by its key. */
export function groupFaults(turns: readonly StoryTurn[], nameOf: (key: string) => string): FaultGroup[] {
  const groups = new Map<string, { turn: StoryTurn; fault: StoryFault }[]>();
  for (const turn of turns)
    for (const fault of turn.faults) {
      const members = groups.get(fault.group) ?? [];
      groups.set(fault.group, members);
      members.push({ turn, fault });
    }
  const callCount = turns.reduce((sum, { calls }) => sum + calls.length, 0);
  return [...groups]
    .map(([key, members]): FaultGroup => {
      const ids = new Set(members.map(({ turn }) => turn.id));
      const places = new Set(members.map(({ turn, fault }) => `${turn.id} ${fault.call ?? ''}`));
      const inCalls = members.every(({ turn, fault: { call } }) => call !== null && call < turn.calls.length);
      const share = inCalls
        ? `${places.size} of ${plural(callCount, 'call')}`
        : `${ids.size} of ${plural(turns.length, 'turn')}`;
      const mends = members.filter(({ fault }) => fault.mended).length;
      const mended = mends === members.length;
      return {
        key,
        label: `${nameOf(key)}: ${share}${mended ? ', mended' : mends > 0 ? `, ${mends} mended` : ''}`,
        severity: members.some(({ fault }) => fault.severity === 'error') ? 'error' : 'warning',
        mended,
        turns: [...ids],
      };
    })
    .sort((a, b) => b.turns.length - a.turns.length);
}
