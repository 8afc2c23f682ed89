import { plural, quote } from '../../base/quote';
import type { HistoryDigest } from '../../conversation/digest';
import { entriesAfter, entryAt, type Said } from '../../conversation/history';
import type { LinkedTurn } from '../../conversation/links';
import { resultsAfter } from '../../conversation/results';
import type { DraftFinding, Rule } from '../rule';

function* changedCalls(delivered: Said, history: HistoryDigest): Generator<DraftFinding> {
  const sentBack = history.lastSaid?.calls ?? [];
  const results = resultsAfter(history.lastSaidAt + 1, history);
  const { calls } = delivered;
  if (sentBack.length < calls.length) {
    const sharesId = new Set(calls.map(({ id }) => id)).size < calls.length;
    yield {
      severity: 'warning',
      kind: 'dropped-calls',
      statement: `The client sent back ${sentBack.length} of the ${plural(calls.length, 'call')} that it got`,
      evidence: sharesId ? ['Some of the calls shared an ID, and clients keep one call for each.'] : [],
    };
    return;
  }
  for (const [at, { name, values }] of calls.entries()) {
    const back = sentBack[at];
    // Clients add defaults, which does no harm.
    const changed = Object.keys(values).find((key) => values[key] !== back?.values[key]);
    if (back?.name === name && changed === undefined) continue;
    // An agent may keep a stand-in for a call that it refused.
    if (results.some(({ callId, refused }) => refused && callId === back?.id)) continue;
    const what =
      back?.name === name ? `another ${quote(changed ?? '')}` : `the name ${quote(back?.name ?? '')}`;
    yield {
      severity: 'warning',
      kind: 'changed-call',
      statement: `The client sent the call to ${quote(name)} back with ${what}`,
    };
    return;
  }
  if (results.length < calls.length)
    yield {
      severity: 'warning',
      kind: 'dropped-results',
      statement: `The client sent ${plural(results.length, 'result')} for ${plural(calls.length, 'call')}`,
    };
}

/** The place of the first message that is not as it was, or -1. */
function firstChange(before: HistoryDigest | null, now: HistoryDigest): number {
  let [at, entry] = [-1, now.last];
  for (const old of entriesAfter(0, before?.last ?? null)) {
    entry = entryAt(old.length, entry);
    if (entry?.hash === old.hash) break;
    at = old.length - 1;
  }
  return at;
}

function* changes({ parent, relation, digest: { history, isSent } }: LinkedTurn): Generator<DraftFinding> {
  if (parent === null || history === null) return;
  if (relation === 'compacted') {
    yield { severity: 'note', kind: 'compacted', statement: 'The client has shortened the conversation' };
    return;
  }
  const { reply, outcome, history: before } = parent.digest;
  const length = before?.length ?? 0;
  // With more replies than the parent's, the turns between were not recorded.
  if (!isSent || (outcome !== 'called' && outcome !== 'answered') || history.lastSaidAt > length) return;
  if (relation === 'rewritten') {
    const at = firstChange(before, history);
    if (at >= 0)
      yield {
        severity: 'note',
        kind: 'rewritten',
        statement: `The client has changed message ${at + 1} of the conversation`,
      };
  }
  // A side request may leave out the last reply.
  if (history.lastSaidAt < length && history.toolCount === 0) return;
  yield* changedCalls(reply, history.lastSaidAt < length ? { ...history, lastSaid: null } : history);
  if (reply.hasReasoning && reply.calls.length > 0 && history.lastSaid?.hasReasoning === false)
    yield {
      severity: 'note',
      kind: 'dropped-reasoning',
      statement: 'The client did not send back the reasoning before the last call',
    };
}

export const changedHistory: Rule = {
  id: 'changed-history',
  title: 'The client changed the history',
  advice: ['Have the client send each reply back as it came, with a result for every call.'],
  adviceByKind: {
    compacted: ['Nothing, unless the model has lost something that it needs.'],
    'dropped-reasoning': [
      'Models that think between calls do better with it. Look for such a setting in the agent.',
    ],
  },
  unprovable: true,
  *checkLink(turn) {
    for (const draft of changes(turn)) yield { ...draft, cause: 'client' };
  },
};
