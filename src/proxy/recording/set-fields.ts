/** `--set`: the one way in which the proxy changes what the agent asks for. */
import { describeFields, setFields, uncarriedFields } from '../../apis/fields';
import { Failure } from '../../base/failure';
import type { JsonObject } from '../../base/json';
import { quote } from '../../base/quote';
import type { TraceRecord } from '../../trace/records';
import { agentsRequest, originalRecord, type Outgoing } from './outgoing';

const UNSETTABLE = new Map([
  ['stream', 'the agent could not read a reply in a form that it did not ask for'],
  ['api_key', 'each trace would show it'],
]);

export function checkSettable(set: JsonObject): void {
  for (const [name, why] of UNSETTABLE)
    if (Object.hasOwn(set, name))
      throw new Failure('bad-input', `The proxy cannot set ${quote(name)}: ${why}.`);
}

const note = (code: string, message: string): TraceRecord => ({ type: 'note', code, message });

export function notSet(names: string[], why: string): TraceRecord[] {
  const list = names.map((name) => quote(name)).join(', ');
  return names.length > 0 ? [note('fields-not-set', `The proxy could not set ${list}: ${why}`)] : [];
}

export function withSetFields(outgoing: Outgoing, set: JsonObject): Outgoing {
  const { api, path, request, agent } = outgoing;
  if (Object.keys(set).length === 0) return outgoing;
  const records = [...outgoing.records];
  const left = request === undefined ? Object.keys(set) : uncarriedFields(api, set);
  const carried = Object.fromEntries(Object.entries(set).filter(([name]) => !left.includes(name)));
  const setsAny = Object.keys(carried).length > 0;
  if (setsAny) {
    if (!records.some(({ type }) => type === 'original')) records.unshift(originalRecord(outgoing));
    records.push(note('fields-set', `The proxy set ${describeFields(carried)} in this request.`));
  }
  const why = request === undefined ? 'the request is not a JSON object' : `${path} has no such field`;
  const advice = request && api.fromChat ? ' With --translate, it can be set in most requests.' : '';
  records.push(...notSet(left, `${why}.${advice}`));
  if (!setsAny) return { ...outgoing, records };
  const body = Buffer.from(setFields(api, outgoing.text, carried));
  return { ...agentsRequest({ api, path, body }, agent), records };
}
