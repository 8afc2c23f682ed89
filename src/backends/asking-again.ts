/** How a turn is put to its server again, and how to know that the server answers as it did. */
import { chatBody } from '../apis/chat-body';
import { apiAt } from '../apis/registry';
import { CUT, editJson } from '../base/json-edit';
import { withStampOf } from '../turn/spelled-prompt';
import type { AnalysedTurn } from '../turn/types';

export const COMPARED_CANDIDATES = 3;

/** Up to the noise of batching. A token that is no longer listed has no `logprob`. */
export function isSameChance(recorded: number, logprob = -Infinity): boolean {
  const now = Math.exp(logprob);
  return Math.abs(recorded - now) <= 0.05 + 0.25 * Math.max(recorded, now);
}

/** The request as the server runs it: a chat request, or a raw one. */
export function askedBody({ request, prompt, server }: AnalysedTurn): string {
  const api = apiAt(request?.path ?? '');
  const body = request?.body ?? '{}';
  const chat = api?.toChat ? withStampOf(prompt, chatBody(api, body, server, request?.added)) : body;
  // `/apply-template` checks the whole request, and refuses `logprobs` on a stream with tools.
  return editJson(chat, { logprobs: CUT, top_logprobs: CUT });
}
