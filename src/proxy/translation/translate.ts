/** Asks the chat route in place of one that shows no tokens, where the agent cannot tell the difference. */
import type { Api } from '../../apis/api';
import { chatBody } from '../../apis/chat-body';
import { asksForSeveral, hasMedia } from '../../apis/request';
import type { JsonObject } from '../../base/json';
import { capabilitiesOf } from '../../trace/capabilities';
import type { NoteRecord, ServerRecord } from '../../trace/records';

/** The body for the chat route, or a note on why the request goes on as it came. */
export function translate(
  api: Api,
  text: string,
  request: JsonObject,
  server: ServerRecord,
  resumable: boolean,
): string | NoteRecord {
  const obstacle =
    (hasMedia(request) ? 'an image or another part that is not text' : undefined) ??
    (asksForSeveral(request) ? 'several choices' : undefined) ??
    (resumable ? 'a stream that can be resumed' : undefined) ??
    api.fromChat?.obstacle(request);
  const why = capabilitiesOf(server).has('streamed-probabilities')
    ? obstacle && `it has ${obstacle}`
    : 'the server is not known to be llama-server';
  // The first event of the agent's stream holds the prompt's size, which only timings give that early.
  if (why === undefined)
    return chatBody(api, text, request.stream === true ? { timings_per_token: true } : {});
  return {
    type: 'note',
    code: 'not-translated',
    message: `The request was passed on untranslated, as ${why}.`,
  };
}
