/** Puts what a rule would have tried into the words of the user's own set-up. */
import type { AnalysedTurn, Finding } from '../../turn/types';
import type { Rule } from '../rule';
import { setupOf } from './setup';
import { type AdviceStep, STEPS } from './steps';

const MAX_SENTENCES = 3;
const OF_SAMPLER: readonly AdviceStep[] = ['penalties-off', 'lower-temperature'];

const isNamed = (step: AdviceStep): step is keyof typeof STEPS => Object.hasOwn(STEPS, step);

/** With no turn, the words fit any server. Where every step is already so, another build is what is left. */
export function advise(steps: readonly AdviceStep[], turn?: Partial<AnalysedTurn>): string {
  const setup = setupOf(turn);
  const sentences = new Set(steps.flatMap((step) => (isNamed(step) ? STEPS[step](setup) : step) ?? []));
  return [...sentences].slice(0, MAX_SENTENCES).join(' ') || STEPS['other-build'](setup);
}

export function adviceOf(
  rule: Rule | undefined,
  { kind, cause }: Pick<Finding, 'kind' | 'cause'>,
  turn?: Partial<AnalysedTurn>,
): string | null {
  if (rule === undefined) return null;
  const steps = rule.adviceByKind?.[kind ?? ''] ?? rule.adviceByCause?.[cause] ?? rule.advice;
  // Another build or template would not stop the sampler from picking a token that the model did not want.
  const lacksSampler =
    cause === 'sampler' && !steps.some((step) => [...OF_SAMPLER, 'own-sampler'].includes(step));
  return advise(lacksSampler ? [...OF_SAMPLER, ...steps] : steps, turn);
}
