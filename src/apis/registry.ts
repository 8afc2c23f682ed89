import type { JsonObject } from '../base/json';
import type { Api } from './api';
import { CHAT } from './chat';
import { COMPLETION } from './completion';
import { MESSAGES } from './messages';
import { OLLAMA_CHAT, OLLAMA_GENERATE } from './ollama';
import { RESPONSES } from './responses';
import { TEXT_COMPLETION } from './text-completion';
import { once } from './threads';

/** The first that claims a request gets it, so a prompt goes to the raw API that has IDs on every build. */
export const APIS: readonly Api[] = [
  OLLAMA_CHAT,
  OLLAMA_GENERATE,
  MESSAGES,
  CHAT,
  TEXT_COMPLETION,
  COMPLETION,
  RESPONSES,
];

export function apiAt(path: string): Api | undefined {
  return APIS.find((api) => api.paths.includes(path));
}

/** The API that a request was written for. */
export const apiFor = once((body: JsonObject): Api => APIS.find((api) => api.isRequest(body)) ?? CHAT);
