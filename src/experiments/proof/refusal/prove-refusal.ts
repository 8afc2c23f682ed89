/** The proof of a request that the server refused. It needs no whole reply but the last. */
import { capitalised } from '../../../base/quote';
import type { ExperimentRecord } from '../../../trace/records';
import { isFault } from '../../../turn/summary';
import { hooksText } from '../../../view/fixes';
import { isAnswered } from '../../trials/trial';
import type { TrialRunner } from '../../trials/runner';
import { FEWEST_TO_BLAME } from '../../trials/statistics';
import type { Suspect } from '../suspect';
import type { CountedCure } from '../remedies';
import { SHOWN_LENGTH } from '../search';
import { findCulprit } from './culprit';
import { RefusalProbe } from './probe';

export interface ProvenRefusal {
  /** Names the part that is refused. */
  summary: string;
  cure?: CountedCure;
  runs: ExperimentRecord['runs'];
}

async function isAlways(holds: () => Promise<boolean>): Promise<boolean> {
  for (let trial = 0; trial < FEWEST_TO_BLAME; trial++) if (!(await holds())) return false;
  return true;
}

/** Nothing where the turn was not refused, or not for any one part of its request. */
export async function proveRefusal(
  runner: TrialRunner,
  { request, turn, finding }: Suspect,
): Promise<ProvenRefusal | undefined> {
  // Any part that is left out makes a request that is too long fit. Where all tools are refused, none is at fault.
  const isOfWhole = finding.kind === 'context' || finding.kind === 'no-tools';
  const isRefusal = request.recorded?.failure !== undefined && turn.text === '' && !isOfWhole;
  const whole = isRefusal ? RefusalProbe.of(runner, request) : undefined;
  if (whole === undefined || !(await isAlways(() => whole.isRefused()))) return undefined;
  const { name, hooks } = (await findCulprit(await whole.shortened())) ?? {};
  if (name === undefined) return undefined;
  const summary = `The server refuses the request for ${name}.`;
  if (hooks === undefined || !(await isAlways(() => whole.isTaken(hooks)))) return { summary, runs: [] };

  const reply = await runner.run(request, { hooks, detailed: true });
  if (!isAnswered(reply)) return { summary, runs: [] };
  const fault = reply.turn.findings.find(isFault);
  const note = fault && `The reply then has a fault of its own, to prove next. ${fault.message}`;
  const label = capitalised(hooksText(hooks));
  const against = { faults: FEWEST_TO_BLAME, trials: FEWEST_TO_BLAME };
  const arm = { ...against, faults: 0, others: 0 };
  return {
    summary,
    cure: { change: { layer: finding.cause, label, hooks, note }, arm, against },
    runs: [
      { label: 'The same request again', text: '', faulty: true, ...against },
      { label, text: reply.turn.text.slice(-SHOWN_LENGTH).toWellFormed(), faulty: false, ...arm },
    ],
  };
}
