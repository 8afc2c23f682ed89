/** The offer to recover a turn's tokens, and what is said of those that are missing. */
import type { JSX } from 'preact';
import { NO_REQUEST } from '../src/view/actions';
import { canProve } from '../src/view/faults';
import type { TokenInspection, TurnOverview } from '../src/view/model';
import { ActionButton } from './action-button';
import { offerOf } from './actions';
import type { Store } from './store';
import { Sentence } from './text';
import type { TabProps } from './token-list';
import { plural } from '../src/base/quote';

const COST = 'Recovery asks the server again and uses its cache.';
const GIVES_WAY = 'It gives way at once to a request from your agent.';

function mayRecover(store: Store, turn: TurnOverview): boolean {
  return offerOf(store, 'recover') !== null && turn.status.kind !== 'live';
}

/** What the server left out, or why it cannot be asked. */
export function recoveryNote(store: Store, turn: TurnOverview): string | null {
  const { cannotAsk, unknownTokens, withheldCount, findings } = turn;
  if (!mayRecover(store, turn)) return null;
  if (cannotAsk !== null && (unknownTokens > 0 || findings.some(canProve)))
    return `${cannotAsk === NO_REQUEST ? 'Recovery, proofs' : 'Recovery'} and branches are not possible for this turn. ${cannotAsk}`;
  if (unknownTokens === 0) return null;
  return withheldCount > 0
    ? `The server withheld ${plural(withheldCount, 'token')}. ${COST}`
    : `The server left out the text or the probability of ${plural(unknownTokens, 'token')}. ${COST}`;
}

/** It stays after a recovery that failed or gave way, so that one can try again. */
export function RecoverLink({ store, shown: { turn } }: TabProps): JSX.Element | null {
  if (!mayRecover(store, turn) || turn.cannotAsk !== null || turn.unknownTokens === 0) return null;
  const hint = `${recoveryNote(store, turn) ?? ''} ${GIVES_WAY}`;
  return (
    <ActionButton store={store} action={{ name: 'recover' }} appearance="link" hint={hint}>
      Recover tokens
    </ActionButton>
  );
}

export function GapNote({ gap }: { gap: NonNullable<TokenInspection['gap']> }): JSX.Element {
  const told = 'The server counted these positions but did not send their tokens.';
  return (
    <p class="quiet">
      <Sentence text={gap.reason === null ? told : `Not recovered. ${gap.reason}`} />
    </p>
  );
}
