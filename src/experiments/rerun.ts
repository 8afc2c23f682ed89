/** A turn's request on another server, with the same seed. */
import { Failure } from '../base/failure';
import type { AnalysedTurn } from '../turn/types';
import { setMembers } from '../base/json-edit';
import { sendRequest } from '../exchange/send';
import type { Destination } from '../storage/captures/trace-file';
import { isFixedSeed } from '../turn/sampler';
import { asObject, parseJson } from '../base/json';
import { recoverTurn } from './tasks';
import type { TaskContext } from './asked-turn';

/** Gives the new trace. `model` names it on a router. */
export async function rerunTurn(
  { request, settings }: AnalysedTurn,
  out: Destination,
  context: TaskContext,
  model?: string,
): Promise<string> {
  const parsed = asObject(parseJson(request?.body ?? ''));
  if (request === null || parsed === undefined)
    throw new Failure('not-possible', 'The transcript does not hold the request, so it cannot be run again.');
  const fields = {
    ...(isFixedSeed(settings.seed) && { seed: settings.seed }),
    ...(model !== undefined && { model }),
  };
  context.onProgress?.('Waiting for the reply', null);
  const file = await sendRequest({
    ...context,
    path: request.path,
    body: setMembers(request.body, parsed, fields),
    out,
  });
  // Gaps that stay are marked as such, and the turns can be compared all the same.
  await recoverTurn(file, context).catch(() => undefined);
  context.signal.throwIfAborted();
  return file;
}
