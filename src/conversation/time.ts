/** Where a turn's time went. */
import type { LinkedTurn } from './links';

/** In tokens: a loss counts from the first where it is a tenth of the prompt, and from the second anyway. */
const [LARGE_SHARE, LARGE] = [256, 2048];
/** How many requests are looked through for the last that ran while a call was open. */
const MOST_BETWEEN = 1000;

export const TIME_PARTS = ['reading', 'rereading', 'generating', 'tools', 'other'] as const;
export type TimePart = (typeof TIME_PARTS)[number];

/**
 * In milliseconds. `reading` is for the prompt's new text, and `rereading` for text that the server had read before.
 * `tools` is the agent's time after the reply's calls. `other` is the rest of the request: a queue, the loading of a
 * model, the guard's attempts, and all of it where the server tells nothing.
 */
export type TimeSpent = Record<TimePart, number>;

/** Tokens that the server had from the turn before, and read again all the same. */
export function lostTokens({ digest: { usage }, parent }: LinkedTurn): number {
  const before = parent?.digest.usage.prompt;
  if (parent === null || before === undefined || usage.prompt === undefined || usage.reused === undefined)
    return 0;
  const lost = Math.min(before + parent.digest.tokenCount, usage.prompt) - usage.reused;
  return lost >= LARGE || (lost >= LARGE_SHARE && lost >= usage.prompt / 10) ? lost : 0;
}

/** A compaction or a side request is meant to have another prompt than its parent. */
export function isMeantToDiffer({ relation, digest, parent }: LinkedTurn): boolean {
  return (
    relation === 'compacted' || (digest.history?.toolCount === 0 && parent?.digest.history?.toolCount !== 0)
  );
}

function endOf({ digest: { started, closed } }: LinkedTurn): number {
  return started === null || closed === null ? NaN : started + closed;
}

/** Until the results came back, less a subagent's share. Where the user spoke, the pause may have been theirs. */
function toolTime(turn: LinkedTurn): number {
  const [next] = turn.children;
  if (turn.digest.reply.calls.length === 0 || next === undefined || next.digest.history?.asked) return 0;
  let idleFrom = endOf(turn);
  let between = next.previous;
  for (let step = 0; between && between !== turn && step < MOST_BETWEEN; step++, between = between.previous)
    idleFrom = Math.max(idleFrom, endOf(between) || 0);
  return Math.max(0, (next.digest.started ?? NaN) - idleFrom) || 0;
}

/** `null` for a turn that is live, or was not timed. */
export function timeOf(turn: LinkedTurn): TimeSpent | null {
  const { milliseconds: ended, closed, firstOutput, usage, progress } = turn.digest;
  if (ended === null || closed === null) return null;
  // A turn that has progress and no output ended while the server was reading.
  const read = Math.min(usage.milliseconds ?? firstOutput ?? (progress ? ended : 0), ended);
  const written = usage.writingMilliseconds ?? (firstOutput === null ? 0 : ended - firstOutput);
  const generating = Math.max(0, Math.min(written, ended - read));
  const lost = isMeantToDiffer(turn) ? 0 : lostTokens(turn);
  const rereading = lost && (read * lost) / ((usage.prompt ?? 0) - (usage.reused ?? 0));
  return {
    reading: Math.round(read - rereading),
    rereading: Math.round(rereading),
    generating: Math.round(generating),
    tools: Math.round(toolTime(turn)),
    other: Math.round(Math.max(0, closed - read - generating)),
  };
}

export function totalOf(time: TimeSpent | null): number {
  return TIME_PARTS.reduce((sum, part) => sum + (time?.[part] ?? 0), 0);
}

/** `null` if none was timed. */
export function sumOfTimes(times: readonly (TimeSpent | null)[]): TimeSpent | null {
  const sum: TimeSpent = { reading: 0, rereading: 0, generating: 0, tools: 0, other: 0 };
  for (const time of times) for (const part of TIME_PARTS) sum[part] += time?.[part] ?? 0;
  return times.some(Boolean) ? sum : null;
}
