/** Whether a change takes effect. One that does not was not tried. */
import type { Api } from '../../apis/api';
import { describeFields, uncarriedFields, whyUncarried } from '../../apis/fields';
import type { DetectedServer } from '../../backends/registry';
import { asNumber, type JsonObject } from '../../base/json';
import { quote } from '../../base/quote';
import type { HookSpec } from '../../trace/fix';
import type { ServerRecord } from '../../trace/records';
import { settingText } from '../../turn/sampler';
import { lastingSettings } from '../continue';

/** Servers keep their settings in single precision. */
const ROUNDING = 1e-4;

export function fieldsSetBy(hooks: readonly HookSpec[]): JsonObject {
  const fields = {};
  for (const spec of hooks) {
    if (spec.hook === 'set' && !spec.unlessSent) Object.assign(fields, spec.fields);
    if (spec.hook === 'raise-limit') Object.assign(fields, { max_tokens: spec.tokens });
  }
  return fields;
}

/** Before the request is sent on this API's route. */
export function whyNotSent(fields: JsonObject, api: Api, server: ServerRecord): string | undefined {
  const uncarried = uncarriedFields(api, fields, server);
  const named = uncarried.map((name) => quote(name)).join(' and ');
  if (uncarried.length > 0) return `${named} did not take effect: ${whyUncarried(api, uncarried, server)}`;
  // It would last into the trials that are meant to be without it.
  const [lasting] = lastingSettings({ server }, fields);
  return lasting && `This server may keep ${quote(lasting)} for later requests, so it is not sent.`;
}

/** From the settings that the server says it used. A negative number leaves the choice to the server. */
export function whyNotUsed(
  fields: JsonObject,
  used: JsonObject,
  { backend, facts }: DetectedServer,
): string | undefined {
  const [name] =
    Object.entries(fields).find(
      ([key, asked]) =>
        typeof asked === 'number' &&
        asked >= 0 &&
        Math.abs((asNumber(used[key]) ?? asked) - asked) > ROUNDING,
    ) ?? [];
  if (name === undefined) return undefined;
  const flag = backend.flags?.(facts.server, { [name]: fields[name] });
  return (
    `${describeFields({ [name]: fields[name] })} did not take effect: this server ignores that field, and used ${settingText(used[name])}. ` +
    "Take it out of a gateway's filters, such as llama-swap's `stripParams` and `setParams`" +
    (flag ? `, or start llama-server with ${quote(flag)}.` : '.')
  );
}

/** Newer builds take no speculative setting from a request, and do not list one. */
export function whyStillDrafted(fields: JsonObject, { drafted }: { drafted: boolean }): string | undefined {
  return drafted && fields['speculative.n_max'] === 0
    ? 'This server ignores that field. Start it without speculative decoding, and prove the fault again.'
    : undefined;
}
