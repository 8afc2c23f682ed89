/**
 * Recent builds feed an eager grammar the end of the prompt, which opens the assistant's turn. The fork does so
 * without showing that text, and without it the first token would seem to break the grammar.
 */
import { Failure } from '../../base/failure';
import { asArray, asObject, asString, isObject, type JsonObject } from '../../base/json';
import type { GrammarRecord } from '../../trace/records';
import { sharedEnds } from '../../base/shared-ends';
import { askJson, forModel } from '../client';
import type { VocabularySource } from './control-tokens';

export function lacksGenerationPrompt(
  grammar: GrammarRecord,
  settings: JsonObject,
  request: JsonObject,
): boolean {
  const fromTemplate =
    request.messages !== undefined && grammar.text !== '' && grammar.text !== request.grammar;
  const isRecent = asString(settings.chat_format)?.startsWith('peg') === true;
  return isRecent && fromTemplate && !grammar.lazy && grammar.generationPrompt === undefined;
}

/** Templating media would make the server fetch and decode them again. */
function textOnly(message: JsonObject): JsonObject {
  if (!Array.isArray(message.content)) return message;
  return { ...message, content: asArray(message.content).filter((part) => asObject(part)?.type === 'text') };
}

/** What `add_generation_prompt` adds to the template's output. */
export async function askGenerationPrompt(
  request: JsonObject,
  { upstream, model, signal }: VocabularySource,
): Promise<string> {
  const messages = asArray(request.messages).filter(isObject).map(textOnly);
  // The server keeps a prefilled answer from the template.
  if (messages.at(-1)?.role === 'assistant') messages.pop();
  const render = async (add: boolean): Promise<string> => {
    const body = JSON.stringify({ ...request, messages, add_generation_prompt: add });
    const answer = await askJson(upstream, forModel('/apply-template', model), signal, body);
    const prompt = asString(asObject(answer)?.prompt);
    if (prompt === undefined) throw new Failure('server-refused', 'The server gave no prompt.');
    return prompt;
  };
  const [closed, opened] = await Promise.all([render(false), render(true)]);
  return opened.slice(sharedEnds(closed, opened).head);
}
