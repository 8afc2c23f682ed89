/** The APIs that are recorded. */
import { messagesAsChat, responsesAsChat } from '../../backends/as-chat';
import type { JsonObject } from '../../base/json';
import type { NoteRecord } from '../../trace/records';
import { requestPath } from '../../apis/request';
import { additionsTo, openAiPlan, resultEdits, seedFor } from './additions';
import { UNCHANGED, type Endpoint } from './endpoint';
import { CUT, editJson } from '../../base/json-edit';

const isDone = (data: string): boolean => data === '[DONE]';

function textOnly(path: string): NoteRecord {
  const message =
    `llama-server sends no token IDs or probabilities on ${path}, so there is only text here. ` +
    'Have the agent use /v1/chat/completions to see them.';
  return { type: 'note', code: 'text-only', message };
}

export const CHAT_COMPLETIONS: Endpoint = {
  paths: ['/v1/chat/completions', '/chat/completions'],
  kind: 'chat',
  hasVerbose: true,
  plan: (request, context) => openAiPlan(request, context, CUT),
  isLastEvent: isDone,
};

const TEXT_COMPLETIONS: Endpoint = {
  paths: ['/v1/completions'],
  kind: 'raw',
  hasVerbose: true,
  plan: (request, context) => openAiPlan(request, context, 'null'),
  isLastEvent: isDone,
};

const COMPLETION: Endpoint = {
  paths: ['/completion', '/completions'],
  kind: 'raw',
  plan(request, context) {
    const additions = additionsTo(request, context, 'native');
    const edits = resultEdits(additions.added);
    return { ...additions, restore: (json) => editJson(json, edits) };
  },
  isLastEvent: (data) => /"stop"\s*:\s*true/.test(data),
};

const MESSAGES: Endpoint = {
  paths: ['/v1/messages'],
  kind: 'converted',
  asChat: messagesAsChat,
  // The server drops every member that Anthropic's API does not have.
  plan: () => ({ ...UNCHANGED, notes: [textOnly('/v1/messages')] }),
  isLastEvent: (data) => /"type"\s*:\s*"message_stop"/.test(data),
};

const RESPONSES: Endpoint = {
  paths: ['/v1/responses', '/responses'],
  kind: 'converted',
  asChat: responsesAsChat,
  plan: (request, { server }) => ({
    ...UNCHANGED,
    added: server.flavor === 'mainline' ? seedFor(request, server) : {},
    notes: [textOnly('/v1/responses')],
  }),
  isLastEvent: (data) => /"type"\s*:\s*"response\.(completed|incomplete|failed)"/.test(data),
};

const ENDPOINTS = [CHAT_COMPLETIONS, TEXT_COMPLETIONS, COMPLETION, MESSAGES, RESPONSES];

export function endpointAt(path: string): Endpoint | undefined {
  return ENDPOINTS.find((endpoint) => endpoint.paths.includes(path));
}

/** The API that a request was written for. */
export function endpointFor(request: JsonObject): Endpoint {
  return endpointAt(requestPath(request)) ?? CHAT_COMPLETIONS;
}
