/** The earlier calls that may have brought a fault about, and the request with them mended or dropped. */
import type { Message } from '../../apis/api';
import { apiAt, apiFor } from '../../apis/registry';
import { asArray, asObject, isObject, parseJson } from '../../base/json';
import { setMembers } from '../../base/json-edit';
import { ruleById } from '../../rules/registry';
import type { AnalysedTurn, Finding } from '../../turn/types';
import type { TrialRequest } from '../trials/request';

const SHORTEST_COPY = 3;

export function isInvalid({ calls }: Message): boolean {
  return calls.some(
    ({ name, arguments: text }) => name === '' || (text.trim() && !isObject(parseJson(text))),
  );
}

/** An earlier reply that has the same fault, or is the same call, for the model to copy. */
export function showsFault({ calls: own }: AnalysedTurn, finding: Finding, earlier: Message): boolean {
  if (earlier.role !== 'assistant') return false;
  const { emitted, stray, argument } = finding;
  const call = finding.call === null ? undefined : own[finding.call];
  const holds = (text: unknown): boolean =>
    typeof text === 'string' && emitted !== null && emitted.length >= SHORTEST_COPY && text.includes(emitted);
  return (
    holds(earlier.text) ||
    earlier.calls.some(({ name, arguments: text }) => {
      const values = asObject(parseJson(text)) ?? {};
      const value = values[argument ?? ''];
      return (
        Object.values(values).some(holds) ||
        (stray !== undefined && typeof value === 'string' && value.startsWith(stray)) ||
        (name === call?.name &&
          (ruleById(finding.rule)?.liesIn === 'name' ||
            JSON.stringify(values) === JSON.stringify(call.arguments)))
      );
    })
  );
}

function historyOf(request: TrialRequest): {
  items: readonly unknown[];
  read: (item: unknown) => readonly Message[];
  withItems: (items: unknown[]) => TrialRequest;
} {
  const { path, body } = request;
  const parsed = asObject(parseJson(body)) ?? {};
  const api = apiAt(path) ?? apiFor(parsed);
  const key = Array.isArray(parsed.messages) ? 'messages' : 'input';
  return {
    items: asArray(parsed[key]),
    read: (item) => api.readRequest({ [key]: [item] }).messages,
    withItems: (items) => ({ ...request, body: setMembers(body, parsed, { [key]: items }) }),
  };
}

/** The request with the finding's stray start taken off that argument of each earlier call. Nothing if none has it. */
export function withoutStray(request: TrialRequest, { stray, argument }: Finding): TrialRequest | undefined {
  if (!stray || argument === null) return undefined;
  const { items, read, withItems } = historyOf(request);
  const mend = (key: string, value: unknown): unknown => {
    if (typeof value !== 'string') return value;
    if (key === argument && value.startsWith(stray)) return value.slice(stray.length);
    const inner = key === 'arguments' ? asObject(parseJson(value)) : undefined;
    const mended = inner && JSON.stringify(inner, mend);
    return mended === undefined || mended === JSON.stringify(inner) ? value : mended;
  };
  const mended = items.map((item) =>
    read(item).some(({ calls }) => calls.length > 0) ? parseJson(JSON.stringify(item, mend)) : item,
  );
  return JSON.stringify(mended) === JSON.stringify(items) ? undefined : withItems(mended);
}

/** The results of a dropped call go with it, so the request stays valid. Nothing if no message is suspect. */
export function withoutMessages(
  request: TrialRequest,
  isSuspect: (message: Message) => boolean,
): { request: TrialRequest; dropped: number } | undefined {
  const { items, read, withItems } = historyOf(request);
  const ids = new Set<string>();
  let dropped = 0;
  let followsDropped = false;
  const kept = items.filter((item) => {
    const messages = read(item);
    const results = messages.filter(({ role }) => role === 'tool');
    // Ollama's results name no call.
    if (results.length > 0) return !results.some(({ callId }) => (callId ? ids.has(callId) : followsDropped));
    followsDropped = messages.some(isSuspect);
    if (!followsDropped) return true;
    dropped++;
    for (const { id } of messages.flatMap(({ calls }) => calls)) ids.add(id);
    return false;
  });
  return dropped > 0 ? { request: withItems(kept), dropped } : undefined;
}
