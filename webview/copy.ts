/** Copies the selection, and says what the copy lacks. */
import type { ExcerptForm } from '../src/view/excerpt';
import type { Store } from './store';
import { formatCount, plural } from '../src/base/quote';

const UNKNOWN_TOKENS: Record<ExcerptForm, string> = {
  text: 'withheld, with inferred text',
  ids: 'unknown, as ?',
  dump: 'unknown, left out as ...',
};

export function copyObstacle({ state, shown }: Store, form: ExcerptForm): string | null {
  if (!state.selection || !shown) return 'Nothing is selected.';
  return form !== 'text' && shown.turn.byWords ? 'This turn has no token IDs.' : null;
}

export async function copySelection(store: Store, form: ExcerptForm): Promise<void> {
  const { selection: to, rangeStart, shown: turn } = store.state;
  if (!to || turn === null) {
    store.notify('Nothing is selected.');
    return;
  }
  const excerpt = await store.connection.ask('excerpt', { turn, from: rangeStart ?? to, to, form });
  if (!excerpt) return;
  const { text, tokenCount, unknown } = excerpt;
  if (text === '') {
    store.notify(`Nothing copied: the selection has no known ${form === 'text' ? 'text' : 'IDs'}.`);
    return;
  }
  store.copy(text);
  const amount = tokenCount > 0 ? plural(tokenCount, 'token') : plural(text.length, 'character');
  store.notify(`Copied ${amount}${unknown > 0 ? ` (${formatCount(unknown)} ${UNKNOWN_TOKENS[form]})` : ''}.`);
}

export function selectAll(store: Store): void {
  const { tokenCount = 0, textLength = 0 } = store.shown?.turn ?? {};
  if (tokenCount + textLength === 0) return;
  const hasTokens = tokenCount > 0;
  store.select({ token: hasTokens ? 0 : null, offset: 0 }, null);
  store.extend({ token: hasTokens ? tokenCount - 1 : null, offset: Math.max(0, textLength - 1) }, null);
}
