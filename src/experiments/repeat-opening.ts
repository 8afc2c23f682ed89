/**
 * Even an unstreamed chat reply leaves out the first pieces of a split character. `/completion` lists every ID, but
 * cannot have the tool grammar, so it repeats a turn only up to the first call, where a lazy grammar is still asleep.
 */
import { isRepeatable } from '../turn/sampler';
import { isFailure } from '../base/failure';
import { capabilitiesOf } from '../trace/capabilities';
import { asArray, asCount, asObject } from '../base/json';
import type { TokenRecord } from '../trace/records';
import { ownSampler } from './continue';
import type { AskedTurn } from './asked-turn';

function unconstrainedLength({ turn, evidence }: AskedTurn): number {
  const { tool_choice: choice = 'auto', grammar, json_schema, response_format } = evidence.requestBody ?? {};
  if ((choice !== 'auto' && choice !== 'none') || [grammar, json_schema, response_format].some(Boolean))
    return 0;
  const { tokens, calls } = turn;
  let length = calls[0] ? (tokens.indexAt(calls[0].start) ?? 0) : tokens.count;
  // The last token has to be a known one that ends a character.
  while (
    length > 0 &&
    (tokens.at(length - 1).id === null || tokens.at(length - 1).start === tokens.at(length - 1).end)
  )
    length--;
  return length;
}

export async function repeatOpening(asked: AskedTurn): Promise<TokenRecord[]> {
  const { turn, model, evidence } = asked;
  const length = unconstrainedLength(asked);
  if (
    !capabilitiesOf(turn.server).has('token-list') ||
    !isRepeatable(turn.settings) ||
    asked.idsBefore(length).length === length
  )
    return [];
  const { model: name, lora } = evidence.requestBody ?? {};
  const fields = {
    model: name,
    lora,
    prompt: await model.promptIds(),
    n_predict: length,
    return_tokens: true,
  };
  const reply = await model
    .post('/completion', JSON.stringify({ ...ownSampler(asked), ...fields }))
    .catch((error: unknown) => {
      if (isFailure(error, 'server-refused')) return undefined;
      throw error;
    });
  const ids = asArray(asObject(reply)?.tokens).map(asCount);
  if (ids.length !== length || ids.some((id, index) => (turn.tokens.at(index).id ?? id) !== id)) return [];
  return ids.flatMap((id, index): TokenRecord[] =>
    turn.tokens.at(index).id === null ? [{ type: 'token', index, origin: 'recovered', id }] : [],
  );
}
