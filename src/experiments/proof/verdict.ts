/** Names a fault's cause, from the trials and from what going on from its token has shown. */
import type { ExperimentRecord } from '../../trace/records';
import type { AnalysedTurn, Cause } from '../../turn/types';
import { countText } from '../../view/wording/rates';
import { fieldsSetBy } from '../trials/effect';
import type { Suspect } from './suspect';
import type { Cure, CureSearch } from './search';

export type Verdict = Required<Pick<ExperimentRecord, 'cause' | 'summary'>>;

export const unknown = (summary: string): Verdict => ({ cause: 'unknown', summary });

const sets = ({ change }: Cure, name: string): boolean => name in fieldsSetBy(change.hooks ?? []);

/** At temperature 0 a sampler only takes the best that is left. To drop a penalty is a cure of its own. */
const dropsPenalty = (cure: Cure): boolean => cure.change.layer === 'sampler' && !sets(cure, 'temperature');

/** Of cures in several layers, the one that names the cause, if any does. */
function decidingCure(cures: readonly Cure[]): Cure | undefined {
  const [limit, penalty] = [cures.find((cure) => sets(cure, 'max_tokens')), cures.find(dropsPenalty)];
  // A limit that the reply ran into is the fault itself. Other changes only happen to make the reply shorter.
  if (!limit || !penalty) return limit;
  // But a penalty can talk a model out of its call, and room to finish the talk does not bring the call back.
  const calls = ({ arm }: Cure): boolean => arm.example?.called === true;
  return calls(penalty) && !calls(limit) ? penalty : undefined;
}

/** Whether a token before `end` was not the model's favourite. One that holds over half of the probability is. */
function leftFavourite({ tokens }: AnalysedTurn, end: number): boolean {
  for (let at = 0; at < end; at++)
    if ((tokens.at(at).p ?? 1) <= 0.5 && tokens.detail(at).rank !== 1) return true;
  return false;
}

/** `rightWithoutGrammar`: with no grammar and nothing else changed, the call came out right. */
export function verdictOf(
  { turn, finding }: Suspect,
  { baseline, cures: all, arms }: CureSearch,
  { cause = 'unknown', summary }: Pick<ExperimentRecord, 'cause' | 'summary'>,
  rightWithoutGrammar = false,
): Verdict {
  const cures = all.filter(({ change }) => !change.isLastResort);
  const after = (more: string): string => `${summary} ${more}`.trim();
  const ofSampler = arms.filter(({ change }) => change.layer === 'sampler' && !change.isGuess);
  const allFailed =
    ofSampler.length > 0 && ofSampler.every((arm) => !arm.untried && arm.faults + arm.others > 0);
  if (cause === 'sampler' && allFailed && !cures.some(dropsPenalty))
    return unknown(after('Yet no change to the sampler alone made the call right.'));
  // A model is not at fault for going wrong after a broken history or a corrupt cache, or after the sampler has led it astray.
  const excusesModel =
    cause === 'model' && cures.some(({ change }) => ['client', 'sampler', 'server'].includes(change.layer));
  const isSamplerUntried = ofSampler.some(({ untried }) => untried);
  if (cause === 'model' && isSamplerUntried && leftFavourite(turn, finding.token ?? 0))
    return unknown(
      after('But earlier tokens were not its first choice, and a change to the sampler could not be tried.'),
    );
  const rival = cures.find(dropsPenalty);
  if (cause === 'grammar' && rival)
    return unknown(
      `The call is right with no grammar, and also with ${rival.change.label}, so no one layer is to blame.`,
    );
  if (cause !== 'unknown' && !excusesModel) return { cause, summary };

  const seen = baseline.example?.seenIn;
  const shown =
    seen === 'parser'
      ? "Read without the server's parser, the model's text is right."
      : "The request holds what the server's prompt lacks.";
  if (seen) return { cause: seen, summary: `${shown} It came again in ${countText(baseline)}.` };
  const layers = new Set<Cause>(cures.map(({ change }) => change.layer));
  if (layers.size > 0 && rightWithoutGrammar && finding.cause === 'grammar') layers.add('grammar');
  const cure = layers.size === 1 ? cures[0] : decidingCure(cures);
  // The penalty that could not be tried may be what talked the model out of its call.
  if (cure && !cure.arm.example?.called && isSamplerUntried)
    return unknown(
      after(
        `${cure.change.label} ends the fault but brings no call, and a change to the sampler could not be tried.`,
      ),
    );
  if (cure)
    return {
      cause: cure.change.layer,
      summary: `One change alone makes the reply right. ${cure.change.label}: the fault came in ${countText(cure.arm)}, against ${countText(cure.against)}.`,
    };
  if (layers.size > 1)
    return unknown(
      after(`A change to the ${[...layers].join(' or the ')} cures it, so no one layer is to blame.`),
    );
  return unknown(
    after(
      baseline.faults === 0
        ? `The same request had the fault in ${countText(baseline)}, so trials cannot tell.`
        : `The same request had the fault in ${countText(baseline)}, and no change to one layer was shown to cure it.`,
    ),
  );
}
