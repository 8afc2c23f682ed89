/** Gives tokens to a turn of `/v1/messages` or `/v1/responses`, whose reply has only text and a count. */
import { detectServer } from '../../backends/registry';
import { Failure } from '../../base/failure';
import { asString } from '../../base/json';
import type { AskedTurn } from '../asked-turn';
import { observedRecord } from '../records';
import { chatTwin } from './chat-twin';
import { likelyTokens } from './likely-tokens';

/** Any model can be made to write the text, and the turn has no probabilities by which to know its own. */
async function confirmModel({ turn: { server }, evidence, context }: AskedTurn): Promise<void> {
  const name = asString(evidence.requestBody?.model);
  const now = (await detectServer(context.upstream, name, context.signal)).facts.server;
  const differs = (key: 'model' | 'template'): boolean =>
    server?.[key] !== undefined && now[key] !== undefined && server[key] !== now[key];
  if (differs('model') || differs('template'))
    throw new Failure(
      'not-possible',
      'The server has another model or template than the turn. Ask the server that made the turn.',
    );
}

/** `recoverChat` fills the gaps of a chat turn. Gives why the turn still has no tokens, or `null`. */
export async function recoverText(
  asked: AskedTurn,
  recoverChat: (twin: AskedTurn) => Promise<{ remaining: number }>,
): Promise<string | null> {
  await confirmModel(asked);
  const twin = await chatTwin(asked);
  if (twin !== null && (await recoverChat(twin)).remaining === 0) {
    const { tokens, grammar } = twin.turn;
    if (grammar !== null && asked.turn.grammar === null) asked.open.add(grammar);
    for (let index = 0; index < tokens.count; index++)
      asked.open.add({ ...observedRecord(index, tokens.detail(index)), origin: 'recovered' });
    return null;
  }
  asked.context.onProgress?.('Finding the tokens of the text', null);
  const found = await likelyTokens(asked);
  if (typeof found === 'string')
    return `${found} Start the proxy with --translate to see such a turn's tokens as they come.`;
  asked.open.add(found);
  return null;
}
