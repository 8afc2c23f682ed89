import { isOrdinary } from './stand-ins';

export type SecretKind = 'key' | 'password' | 'private key' | 'e-mail' | 'home' | 'user' | 'host' | 'custom';

export interface Secret {
  kind: SecretKind;
  text: string;
  /** For an ordinary word or phrase: it is replaced only after one of these texts. */
  lead?: string[];
  /** The source of the user's pattern that found it. */
  pattern?: string;
}

const MAX_LEAD = 40;

export function isCredential({ kind }: Secret): boolean {
  return kind === 'key' || kind === 'password' || kind === 'private key';
}

export function isName({ kind }: Secret): boolean {
  return kind === 'user' || kind === 'host' || kind === 'home';
}

/** `value` stands at `start` in `text`, and what gives it away begins at `from`. */
export function credentialAt(
  kind: SecretKind,
  text: string,
  from: number,
  start: number,
  value: string,
): Secret {
  if (!isOrdinary(value) || from === start) return { kind, text: value };
  return { kind, text: value, lead: [text.slice(Math.max(from, start - MAX_LEAD), start)] };
}
