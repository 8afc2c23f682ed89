/** Carries what an interrupted recovery has learnt over to its next attempt, which may run in another thread. */
import type { Completion, RecoveryJob } from './completer';

type ResumableWork<Kept> = (
  job: RecoveryJob & { kept?: Kept },
  signal: AbortSignal,
) => Promise<{ summary: string } | { kept: Kept }>;

export function resuming<Kept>(attempt: ResumableWork<Kept>): Completion['recover'] {
  const keptFor = new WeakMap<RecoveryJob, Kept>();
  return async (job, signal) => {
    const outcome = await attempt({ ...job, kept: keptFor.get(job) }, signal);
    if ('summary' in outcome) return outcome.summary;
    keptFor.set(job, outcome.kept);
    throw signal.reason;
  };
}
