import { plural, quote } from '../../base/quote';
import type { Said } from '../../conversation/digest';
import type { LinkedTurn } from '../../conversation/links';
import type { DraftFinding, Rule } from '../rule';

function* changedCalls(
  delivered: Said,
  { lastSaid: echo, results }: NonNullable<LinkedTurn['digest']['history']>,
): Generator<DraftFinding> {
  const sentBack = echo?.calls ?? [];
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

function* changes({ parent, relation, digest: { history, isSent } }: LinkedTurn): Generator<DraftFinding> {
  if (parent === null || history === null) return;
  if (relation === 'compacted') {
    yield { severity: 'note', kind: 'compacted', statement: 'The client has shortened the conversation' };
    return;
  }
  const { reply, outcome, history: before } = parent.digest;
  const length = before?.prefixes.length ?? 0;
  // With more replies than the parent's, the turns between were not recorded.
  if (!isSent || (outcome !== 'called' && outcome !== 'answered') || history.lastSaidAt > length) return;
  if (relation === 'rewritten') {
    const at = before?.prefixes.findIndex((hash, index) => hash !== history.prefixes[index]) ?? -1;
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
