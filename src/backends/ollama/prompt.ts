import { asObject, asString, type JsonObject } from '../../base/json';
import { setMembers } from '../../base/json-edit';
import { askJson, type Upstream } from '../client';

/**
 * The prompt that Ollama makes of a request, with the messages left out that do not fit its context.
 * It loads the model as the request itself does, and generates nothing.
 */
export async function renderPrompt(
  { upstream, signal }: { upstream: Upstream; signal: AbortSignal },
  path: string,
  body: string,
  request: JsonObject,
): Promise<string | undefined> {
  if (request.raw === true) return asString(request.prompt);
  const question = setMembers(body, request, { stream: false, _debug_render_only: true });
  const answer = asObject(await askJson(upstream, path, signal, question));
  return asString(asObject(answer?._debug_info)?.rendered_template);
}
