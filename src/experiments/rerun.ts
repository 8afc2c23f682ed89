/** A turn's request on another server, with the same seed. */
import type { AnalysedTurn } from '../analysis/types';
import { setMembers } from '../trace/json-edit';
import { sendRequest } from '../capture/send';
import type { Destination } from '../capture/trace-file';
import { isFixedSeed } from '../analysis/sampler';
import { asObject, parseJson } from '../trace/json';
import { recoverTurn } from './tasks';
import type { Work } from './work';

/** Gives the new trace. `model` names it on a router. */
export async function rerunTurn(
  { request, settings }: AnalysedTurn,
  out: Destination,
  work: Work,
  model?: string,
): Promise<string> {
  const parsed = asObject(parseJson(request?.body ?? ''));
  if (request === null || parsed === undefined)
    throw new Error('The transcript does not hold the request, so it cannot be run again.');
  const fields = {
    ...(isFixedSeed(settings.seed) && { seed: settings.seed }),
    ...(model !== undefined && { model }),
  };
  work.onProgress?.('Waiting for the reply', null);
  const file = await sendRequest({ ...work, body: setMembers(request.body, parsed, fields), out });
  // Gaps that stay are marked as such, and the turns can be compared all the same.
  await recoverTurn(file, work).catch(() => undefined);
  work.signal.throwIfAborted();
  return file;
}
