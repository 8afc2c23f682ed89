/** What a turn shows of the set-up that made it. Whatever it does not show is absent. */
import { ownLimit } from '../../apis/fields';
import { parsedBody } from '../../apis/request';
import type { JsonObject } from '../../base/json';
import type { ServerFlavor } from '../../trace/records';
import type { AnalysedTurn } from '../../turn/types';
import { SERVER_TERMS, type ServerTerms } from './servers';

export interface Setup {
  make: ServerFlavor;
  terms: ServerTerms;
  settings: JsonObject;
  request?: JsonObject;
  /** The most tokens that the request allows its reply. */
  limit?: number;
  contextSize?: number;
  template?: string;
  model?: string;
  dialect?: string;
  /** The server passed on a call in this turn, so it has a parser for the dialect. */
  parsesCalls: boolean;
  reasons: boolean;
  promptTokens?: number;
  /** The reply's tokens, or 0 where they are not known. */
  written: number;
}

const known = new WeakMap<object, Setup>();

export function setupOf(turn: Partial<AnalysedTurn> = {}): Setup {
  const { serverMake: make = 'unknown', settings = {}, server, dialect, message } = turn;
  const setup = known.get(turn);
  if (setup) return setup;
  const request = turn.request ? parsedBody(turn.request) : undefined;
  const made = {
    ...{ make, terms: SERVER_TERMS[make], settings, request, limit: request && ownLimit(request) },
    ...{
      template: server?.template,
      model: server?.model,
      dialect,
      contextSize: turn.context?.size ?? undefined,
    },
    parsesCalls: (message?.calls.length ?? 0) > 0,
    reasons: Boolean(message?.reasoning),
    promptTokens: turn.usage?.prompt,
    written: turn.tokens?.count ?? 0,
  };
  known.set(turn, made);
  return made;
}

/** Whether a template writes the model's earlier calls, in Jinja or in Go. `undefined` if that cannot be told. */
export function writesCalls(template: string | undefined): boolean | undefined {
  if (template === undefined) return undefined;
  if (/tool_calls|\.ToolCalls/.test(template)) return true;
  // Ollama shows a template with no tools for a model that its own code renders.
  return /\{%|\.Tools\b/.test(template) ? false : undefined;
}
