/** The offers to recover tokens, for the turn and on a gap. */
import type { JSX } from 'preact';
import { isProvable } from '../src/view/actions';
import type { TokenInspection } from '../src/view/model';
import { ActionButton } from './action-button';
import { offerOf } from './actions';
import { Icon } from './icon';
import type { Store } from './store';
import { Sentence, TurnNote } from './text';
import type { TabProps } from './token-list';
import { plural } from '../src/base/quote';

const COST = 'Recovery asks the server again and uses its cache.';
const HINT = `${COST} It gives way at once to a request from your agent.`;

export function TurnRecovery({ store, shown: { turn } }: TabProps): JSX.Element | null {
  if (!offerOf(store, 'recover') || turn.status.kind === 'live') return null;
  const { cannotAsk, unknownTokens, withheldCount } = turn;
  if (cannotAsk !== null) {
    if (unknownTokens === 0 && !turn.findings.some(isProvable)) return null;
    return <TurnNote text={`Recovery, proofs and branches are not possible for this turn. ${cannotAsk}`} />;
  }
  if (unknownTokens === 0 || store.task?.action === 'recover') return null;
  // A finding gets its own button once its token is known. A proof recovers the tokens first.
  const unplaced = turn.findings.find(
    (finding) =>
      finding.under === null &&
      finding.token === null &&
      finding.range &&
      isProvable({ ...finding, token: 0 }),
  );
  const missing =
    withheldCount > 0
      ? `The server withheld ${plural(withheldCount, 'token')}.`
      : `The server left out the text or the probability of ${plural(unknownTokens, 'token')}.`;
  return (
    <p class="turn-note">
      <Icon name="note" label="note" />
      <span>
        {missing} {COST}{' '}
        <ActionButton store={store} action={{ name: 'recover' }} appearance="link" hint={HINT}>
          Recover tokens
        </ActionButton>
        {unplaced && [
          ' · ',
          <ActionButton
            store={store}
            action={{ name: 'prove', finding: unplaced.id }}
            appearance="link"
            hint={HINT}
          >
            Prove it
          </ActionButton>,
        ]}
      </span>
    </p>
  );
}

export function GapRecovery(props: { store: Store; gap: NonNullable<TokenInspection['gap']> }): JSX.Element {
  const { store, gap } = props;
  const offer = offerOf(store, 'recover');
  const told = 'The server counted these positions but did not send their tokens.';
  return (
    <div class="gap-recovery">
      <p class="quiet">
        <Sentence text={gap.reason === null ? told : `Not recovered. ${gap.reason}`} />
      </p>
      <ActionButton store={store} action={{ name: 'recover' }} hint={HINT}>
        {gap.reason === null ? 'Recover' : 'Try again'}
      </ActionButton>
      {offer && <p class="quiet">{offer.obstacle ?? HINT}</p>}
    </div>
  );
}
