/** Links the checks that fail for one reason to the first of them. */
import { isFault } from '../../turn/summary';
import type { Finding } from '../../turn/types';
import { isSameFault } from '../trials/judge';
import { CHECK_IDS, type CheckId, OF_REPLIES, type Results } from './checks';
import type { TreatmentStep } from './treat';

/** For each check that follows from another, that other one. `steps` show it by experiment: one change cured both. */
export function sharedCauses(results: Results, steps: readonly TreatmentStep[]): Map<CheckId, CheckId> {
  const faultsOf = (id: CheckId): Finding[] => results[id]?.findings.filter(isFault) ?? [];
  const roots = new Map<CheckId, CheckId>();
  const directCause = (id: CheckId): CheckId | undefined => {
    const step = steps.find(({ cured }) => cured.includes(id));
    if (step && step.target !== id) return step.target;
    const [fault] = faultsOf(id);
    if (fault === undefined || !OF_REPLIES.includes(id)) return undefined;
    if (fault.cause === 'grammar' && faultsOf('grammar').length > 0) return 'grammar';
    return OF_REPLIES.slice(0, OF_REPLIES.indexOf(id)).find((earlier) =>
      faultsOf(earlier).some((other) => isSameFault(fault, other)),
    );
  };
  const rootOf = (id: CheckId, seen: CheckId[] = []): CheckId => {
    const cause = directCause(id);
    return cause === undefined || seen.includes(cause) ? id : rootOf(cause, [...seen, id]);
  };
  for (const id of CHECK_IDS)
    if (results[id]?.status !== 'passed' && rootOf(id) !== id) roots.set(id, rootOf(id));
  return roots;
}
