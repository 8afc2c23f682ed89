import type { Dialect } from './dialect';
import { hermes } from './families/hermes';
import { kimiK2 } from './families/kimi-k2';

export const DIALECTS: readonly Dialect[] = [kimiK2, hermes];

/** The name for a turn whose calls are known only as the server parsed them. */
export const PARSED_ONLY = 'openai';

export function dialectById(id: string): Dialect | undefined {
  return DIALECTS.find((dialect) => dialect.id === id);
}

export function dialectOfChatFormat(format: string): Dialect | undefined {
  return DIALECTS.find((dialect) => dialect.chatFormat?.test(format));
}

/** The family whose signature comes first, since a later one may be quoted inside a call. */
export function dialectOfText(text: string): Dialect | undefined {
  let first: { dialect: Dialect; at: number } | undefined;
  for (const dialect of DIALECTS) {
    const at = text.search(dialect.signature);
    if (at !== -1 && (first === undefined || at < first.at)) first = { dialect, at };
  }
  return first?.dialect;
}
