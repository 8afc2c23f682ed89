/** Asks the chat route in place of one that shows no tokens, where the agent cannot tell the difference. */
import type { Api } from '../apis/api';
import { CHAT } from '../apis/chat';
import { chatBody } from '../apis/chat-body';
import { asksForSeveral, hasMedia } from '../apis/request';
import type { JsonObject } from '../base/json';
import { capabilitiesOf } from '../trace/capabilities';
import type { ServerRecord } from '../trace/records';
import { changedBy, type Hook, type HookContext, type Outgoing, withNote } from '../exchange/hook';
import { TranslatingReceiver } from './translating-receiver';

/** Why a request of an API that can be translated must go on as it came; nothing if it need not. */
export function whyNotTranslated(
  api: Api,
  request: JsonObject,
  server: ServerRecord,
  resumable: boolean,
): string | undefined {
  if (!capabilitiesOf(server).has('streamed-probabilities'))
    return 'the server is not known to be llama-server';
  const obstacle =
    (hasMedia(request) ? 'an image or another part that is not text' : undefined) ??
    (asksForSeveral(request) ? 'several choices' : undefined) ??
    (resumable ? 'a stream that can be resumed' : undefined) ??
    api.obstacle?.(request);
  return obstacle && `it has ${obstacle}`;
}

export async function translated(outgoing: Outgoing, context: HookContext): Promise<Outgoing> {
  const { api, path, text, request, notes } = outgoing;
  const wasTried = notes.some((note) => note.type === 'note' && note.code === 'not-translated');
  if (api.toChat === undefined || api.writer === undefined || request === undefined || wasTried)
    return outgoing;
  const { server } = (await context.server(outgoing)).facts;
  const why = whyNotTranslated(api, request, server, context.resumable);
  if (why !== undefined)
    return withNote(outgoing, 'not-translated', `The request was passed on untranslated, as ${why}.`);
  // The first event of the agent's stream holds the prompt's size, which only timings give that early.
  const chat = chatBody(api, text, server, request.stream === true ? { timings_per_token: true } : {});
  const writer = api.writer(request);
  return withNote(
    {
      ...changedBy({ hook: 'translate' }, outgoing, chat),
      api: CHAT,
      path: CHAT.paths[0],
      receiver: new TranslatingReceiver(outgoing.receiver, writer),
      responseId: writer.responseId,
    },
    'translated',
    `The agent asked on ${path}. The proxy asked the chat route, and translated the reply.`,
  );
}

export const translate: Hook = async (outgoing, send, context) => send(await translated(outgoing, context));
