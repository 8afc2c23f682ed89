/** Runs a text-only turn again on the chat route, which shows tokens. */
import { isDeepStrictEqual } from 'node:util';
import type { ClientMessage } from '../../apis/message';
import { isFailure } from '../../base/failure';
import { asObject, parseJson } from '../../base/json';
import { setMembers } from '../../base/json-edit';
import type { TraceRecord } from '../../trace/records';
import { isRepeatable } from '../../turn/sampler';
import { AskedTurn } from '../asked-turn';
import { lastingSettings } from '../continue';
import { OpenTurn } from '../turn-file';

const SHOW_TOKENS = { stream: false, n_probs: 10, return_tokens: true, verbose: true };
const PATH = '/v1/chat/completions';

/** A streamed and an unstreamed reply differ in call IDs, and in the whitespace that the parser keeps. */
function gist(message: ClientMessage | null, withReasoning: boolean): unknown {
  const calls = message?.calls.map((call) => [call.name, parseJson(call.arguments) ?? call.arguments]);
  return [withReasoning && message?.reasoning.trim(), message?.content.trim(), calls];
}

/** `null` unless the request has a seed or no temperature, and gives the same message in as many tokens. */
export async function chatTwin(asked: AskedTurn): Promise<AskedTurn | null> {
  const { turn, model, open, context } = asked;
  const request = asObject(parseJson(asked.body)) ?? {};
  const settings = { ...turn.settings, seed: request.seed ?? turn.server?.defaults?.seed };
  if (!isRepeatable(settings) || lastingSettings(turn, request).length > 0) return null;
  context.onProgress?.('Repeating the request on the chat route', null);
  const body = setMembers(asked.body, request, SHOW_TOKENS);
  const json = await model.post(PATH, body).catch((error: unknown) => {
    if (isFailure(error, 'server-refused')) return undefined;
    throw error;
  });
  if (json === undefined) return null;

  const twin = new OpenTurn(open.options);
  const records: TraceRecord[] = [
    { type: 'request', path: PATH, body },
    ...open.records.filter(({ type }) => ['server', 'settings', 'grammar', 'piece'].includes(type)),
    { type: 'frame', json },
    { type: 'end', reason: 'complete' },
  ];
  for (const record of records) twin.read(record);
  const again = twin.analysis.result();
  // Older builds leave the reasoning out of these routes.
  const withReasoning = Boolean(turn.message?.reasoning);
  const isSame =
    again.tokens.count === turn.tokens.count &&
    isDeepStrictEqual(gist(again.message, withReasoning), gist(turn.message, withReasoning));
  return isSame && twin.analysis.evidence.log.hasObserved ? new AskedTurn(twin, context, model) : null;
}
