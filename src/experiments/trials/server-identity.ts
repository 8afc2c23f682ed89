/** Tells one server from another, so that their trials are never counted together. */
import { createHash } from 'node:crypto';
import { asString, type JsonObject } from '../../base/json';
import { quote } from '../../base/quote';
import { SERVER_NAMES, type ServerRecord } from '../../trace/records';
import { NEUTRAL_SETTINGS, settingText } from '../../turn/sampler';

const PARTS = ['make', 'build', 'model', 'template', 'defaults'] as const;
const SAMPLER = ['temperature', 'top_k', 'top_p', 'min_p', ...Object.keys(NEUTRAL_SETTINGS)];

/** A part that is not known is left out. The template and the defaults are digests. */
export type ServerIdentity = Partial<Record<(typeof PARTS)[number], string>>;

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 12);
}

/** `answeredAs` is the model that a reply names, which is all that a plain server shows of itself. */
export function identityOf(server: ServerRecord | null, answeredAs?: string): ServerIdentity {
  if (server === null) return {};
  const { flavor, capabilities, build, model, template, defaults } = server;
  if (capabilities?.length === 0) return { make: 'a plain server', model: answeredAs };
  const make = SERVER_NAMES[flavor];
  if (make === null) return {};
  return {
    ...{ make, build, model, template: template && digest(template) },
    defaults: defaults && digest(settingText(SAMPLER.map((name) => defaults[name]))),
  };
}

export function serverName({ make, build, model }: JsonObject): string {
  return [make, build, model].map(asString).filter(Boolean).join(' ');
}

/** What is known to differ, as a clause. */
export function difference(before: JsonObject, now: ServerIdentity): string | undefined {
  const part = PARTS.find((name) => before[name] && now[name] && before[name] !== now[name]);
  if (part === 'template') return 'it has another chat template';
  if (part === 'defaults') return 'it has other sampler settings';
  return part && `it is ${quote(serverName(now), 120)}, and was ${quote(serverName(before), 120)}`;
}

export function elsewhereSentence(ofTurn: ServerIdentity, now: ServerIdentity): string | undefined {
  const how = difference(ofTurn, now);
  return how && `Warning: this is not the server that made the turn: ${how}.`;
}
