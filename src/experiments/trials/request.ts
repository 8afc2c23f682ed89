import { withOptions } from '../../apis/fields';
import { apiAt, apiFor } from '../../apis/registry';
import { Failure } from '../../base/failure';
import { asObject, type JsonObject, parseJson } from '../../base/json';
import type { HookSpec } from '../../trace/fix';
import type { AnalysedTurn } from '../../turn/types';
import { failureKey } from './judge';
import { identityOf, type ServerIdentity } from './server-identity';
import { type ServerSpeed, paceOf } from './silence';

export interface TrialRequest {
  path: string;
  /** JSON as text, since a template shows the order of its keys. */
  body: string;
  /** They run in every trial of it, before the trial's own. */
  hooks?: readonly HookSpec[];
  /** A sound call that comes as text is right, since a fix delivers it. */
  allowsText?: boolean;
  /** Of the turn that it was taken from. */
  recorded?: { server: ServerIdentity; pace?: ServerSpeed; failure?: string; wasChanged?: boolean };
}

/** The request that made the turn: with what the proxy was told to change, and nothing that it added to see tokens. */
export function requestOf(turn: AnalysedTurn): TrialRequest {
  const { request } = turn;
  const body = asObject(parseJson(request?.body ?? ''));
  if (request === null || body === undefined)
    throw new Failure('not-possible', 'The transcript does not hold the request, so it cannot be run again.');
  const recorded = { server: identityOf(turn.server), pace: paceOf(turn), failure: failureKey(turn) };
  return { path: (apiAt(request.path) ?? apiFor(body)).paths[0], body: request.body, recorded };
}

/** The request as the agent sent it, without the fixes that were applied at the time. */
export function agentRequestOf(turn: AnalysedTurn): TrialRequest {
  const sent = requestOf(turn);
  const { original } = turn;
  const path = apiAt(original?.path ?? '')?.paths[0];
  if (!original || path === undefined || !sent.recorded) return sent;
  const wasTranslated = path !== sent.path;
  const wasChanged = original.hooks?.some(({ hook }) => hook !== 'translate') ?? !wasTranslated;
  // Translating changes no prompt, and some faults show only in the tokens that it gets.
  const hooks = wasTranslated ? [{ hook: 'translate' } as const] : [];
  return { path, body: original.body, hooks, recorded: { ...sent.recorded, wasChanged } };
}

/** With Ollama's `options` among them. */
export function fieldsOf(body: string): JsonObject {
  return withOptions(asObject(parseJson(body)) ?? {});
}

/** The least that can be asked of the same model. A server that fails this fails whatever it is asked. */
export function plainRequest({ path, body }: TrialRequest): TrialRequest {
  const { model, options } = fieldsOf(body);
  const messages = [{ role: 'user', content: 'Hello' }];
  return path.startsWith('/api/')
    ? { path: '/api/chat', body: JSON.stringify({ model, options, messages }) }
    : { path: '/v1/chat/completions', body: JSON.stringify({ model, messages }) };
}
