/** Sets request fields, by whatever route carries them to the server. */
import {
  describeFields,
  ownLimit,
  setFields,
  uncarriedFields,
  whyUncarried,
  withOptions,
} from '../apis/fields';
import { Failure } from '../base/failure';
import { asArray, asObject, type JsonObject } from '../base/json';
import { quote } from '../base/quote';
import type { HookSpec } from '../trace/fix';
import type { NoteRecord } from '../trace/records';
import { changedBy, type Hook, type HookContext, type Outgoing, withNote } from '../exchange/hook';
import { translated } from './translate';

const UNSETTABLE = new Map([
  ['stream', 'the agent could not read a reply in a form that it did not ask for'],
  ['api_key', 'each trace would show it'],
]);

export function checkSettable(names: readonly string[]): void {
  for (const [name, why] of UNSETTABLE)
    if (names.includes(name)) throw new Failure('bad-input', `The proxy cannot set ${quote(name)}: ${why}.`);
}

export function notSetNotes(names: string[], why: string): NoteRecord[] {
  const message = `The proxy could not set ${names.map((name) => quote(name)).join(', ')}: ${why}`;
  return names.length > 0 ? [{ type: 'note', code: 'fields-not-set', message }] : [];
}

async function withFields(
  given: Outgoing,
  fields: JsonObject,
  context: HookContext,
  specOf: (carried: JsonObject) => HookSpec,
): Promise<Outgoing> {
  const unset = (outgoing: Outgoing, names: string[], why: string): Outgoing => ({
    ...outgoing,
    notes: [...outgoing.notes, ...notSetNotes(names, why)],
  });
  if (given.request === undefined)
    return unset(given, Object.keys(fields), 'the request is not a JSON object.');
  const { server } = (await context.server(given)).facts;
  const isCarried = uncarriedFields(given.api, fields, server).length === 0;
  let outgoing = isCarried ? given : await translated(given, context);
  const { api, text } = outgoing;
  const left = uncarriedFields(api, fields, server);
  const carried = Object.fromEntries(Object.entries(fields).filter(([name]) => !left.includes(name)));
  if (Object.keys(carried).length > 0) {
    outgoing = changedBy(specOf(carried), outgoing, setFields(api, text, carried));
    outgoing = withNote(outgoing, 'fields-set', `The proxy set ${describeFields(carried)} in this request.`);
  }
  return unset(outgoing, left, whyUncarried(api, left, server));
}

export function setting(spec: Extract<HookSpec, { hook: 'set' }>): Hook {
  return async (outgoing, send, context) => {
    const sent = withOptions(outgoing.request ?? {});
    const fields = Object.entries(spec.fields).filter(
      ([name]) => !spec.unlessSent || (sent[name] ?? null) === null,
    );
    return send(
      await withFields(outgoing, Object.fromEntries(fields), context, (carried) => ({
        ...spec,
        fields: carried,
      })),
    );
  };
}

/** A request that offers no tools gets no call, and its reply may hold any text. */
export function stoppingAfterCall(spec: Extract<HookSpec, { hook: 'one-call' }>): Hook {
  return async (outgoing, send, context) => {
    const { request = {} } = outgoing;
    if (asArray(request.tools).length === 0) return send(outgoing);
    const own = [request.stop ?? request.stop_sequences ?? asObject(request.options)?.stop ?? []].flat();
    return send(
      await withFields(outgoing, { stop: [...new Set([...own, ...spec.stop])] }, context, () => spec),
    );
  };
}

export function raisingLimit(spec: Extract<HookSpec, { hook: 'raise-limit' }>): Hook {
  return async (outgoing, send, context) => {
    const limit = ownLimit(outgoing.request ?? {}) ?? (spec.overServer ? 0 : Infinity);
    if (limit >= spec.tokens) return send(outgoing);
    return send(await withFields(outgoing, { max_tokens: spec.tokens }, context, () => spec));
  };
}
