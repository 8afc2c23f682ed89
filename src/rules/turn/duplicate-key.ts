import { pathLabel } from '../../dialects/values';
import type { Rule } from '../rule';
import { problemFinding } from './call-problems';

export const duplicateKey: Rule = {
  id: 'duplicate-key',
  title: 'An argument comes twice',
  advice: ['Check which of the values the client kept.', 'other-build', 'lower-temperature'],
  *check(context) {
    for (const [index, call] of context.turn.calls.entries()) {
      for (const problem of call.problems.filter(({ kind }) => kind === 'duplicate-key')) {
        const draft = problemFinding(context, call, index, problem);
        const value = call.values.find(({ start }) => start >= problem.start);
        yield {
          ...draft,
          severity: 'warning',
          argument: value ? pathLabel(value.path) : null,
          evidence: [
            'Most clients keep the last value, and some refuse the call.',
            ...(draft.evidence ?? []),
          ],
        };
      }
    }
  },
};
