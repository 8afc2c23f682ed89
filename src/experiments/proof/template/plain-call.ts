/**
 * A model that writes no sound call for a request hides that the template would lose any call. The user needs the fix
 * for that all the same, so it is tried on a request that plainly asks for one.
 */
import { asObject, parseJson } from '../../../base/json';
import { ownRequests } from '../../../report/own-request';
import type { TrialRunner } from '../../trials/runner';
import { isAnswered } from '../../trials/trial';
import { type Cure, CureSearch } from '../search';
import type { Suspect } from '../suspect';
import { ofTemplate } from './changes';

const ATTEMPTS = 3;
const NOTE =
  'Those counts are for a plain request for one call. The template loses every call, so the agent needs this fix, but it did not cure this reply.';

export async function cureOfPlainCall(runner: TrialRunner, suspect: Suspect): Promise<Cure | undefined> {
  const body = asObject(parseJson(suspect.request.body)) ?? {};
  const asking = ownRequests(suspect.turn, suspect.finding, body)?.inOutline;
  if (asking === undefined) return undefined;
  const request = { ...suspect.request, body: JSON.stringify(asking) };
  for (let seed = 1; seed <= ATTEMPTS; seed++) {
    runner.context.onProgress?.('Asking plainly for one call, to see whether the template loses it', null);
    const trial = await runner.run(request, { set: { seed }, detailed: true });
    if (!isAnswered(trial)) return undefined;
    const finding = trial.turn.findings.find(({ cause, call }) => cause === 'template' && call !== null);
    if (finding === undefined) continue;
    const plain = { ...suspect, turn: trial.turn, finding, request, isInTokens: false };
    const search = new CureSearch(runner, plain, await ofTemplate(plain, runner));
    await search.run();
    const [cure] = search.cures;
    return cure && { ...cure, change: { ...cure.change, note: NOTE } };
  }
  return undefined;
}
