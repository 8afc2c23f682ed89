/** What the model could have written at the selected position. Each is a way into a branch. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { CandidateView, TokenInspection } from '../src/view/model';
import { likelyCandidates, verdictOn } from '../src/view/wording/tokens';
import { offerOf } from './actions';
import { drawWords } from './document';
import { classes, percent, UNKNOWN } from './format';
import { Icon } from './icon';
import type { Store } from './store';
import { drawn } from './text';

interface CandidateProps {
  candidate: CandidateView;
  rank: number;
  /** The grammar's verdict is known for others in the list, so saying nothing would read as allowed. */
  judged: boolean;
  onBranch: ((id: number) => void) | null;
}

function Candidate({ candidate, rank, judged, onBranch }: CandidateProps): JSX.Element {
  const { text, id, p, chosen, masked } = candidate;
  const branch = onBranch && id !== null ? (): void => onBranch(id) : undefined;
  const name = text ? <code>{drawn(text)}</code> : <span class="unknown">no text, ID {id ?? UNKNOWN}</span>;
  return (
    <tr
      class={classes(chosen && 'chosen', masked && 'masked', branch && 'branchable')}
      title={`${branch ? 'Continue from this token, ' : ''}ID ${id ?? UNKNOWN}`}
      onClick={branch}
    >
      <th scope="row">
        {branch ? (
          <button>
            <Icon name="branch" label="Branch from" />
            <span>{name}</span>
          </button>
        ) : (
          name
        )}
      </th>
      <td class="bar" aria-hidden>
        <span style={{ width: `${p * 100}%` }} />
      </td>
      <td class="number">{percent(p)}</td>
      <td class="verdict">
        {drawWords(verdictOn(candidate, rank))}
        {judged && masked === null && !chosen && (
          <span class="unknown" title="Whether the grammar masked it is unknown">
            {UNKNOWN}
          </span>
        )}
      </td>
    </tr>
  );
}

export function Candidates({ store, token }: { store: Store; token: TokenInspection }): JSX.Element {
  const [showAll, setShowAll] = useState(false);
  const { candidates } = token;
  const judged = candidates.some(({ masked }) => masked !== null);
  const likely = likelyCandidates(candidates);
  const folded = candidates.length - likely.length;
  const offer = offerOf(store, 'branch');
  const branch = (candidate: number): void => store.act({ name: 'branch', token: token.index, candidate });
  const onBranch = offer?.obstacle === null ? branch : null;
  return (
    <>
      <h3>Candidates</h3>
      {candidates.length === 0 ? (
        <p class="unknown">Unknown: none were recorded at this position.</p>
      ) : (
        <table class="candidates" aria-label="Candidates">
          <tbody>
            {(showAll ? candidates : likely).map((candidate, rank) => (
              <Candidate candidate={candidate} rank={rank} judged={judged} onBranch={onBranch} />
            ))}
          </tbody>
        </table>
      )}
      {folded > 0 && (
        <button class="link" aria-expanded={showAll} onClick={() => setShowAll(!showAll)}>
          <Icon name={showAll ? 'chevron-down' : 'chevron-right'} />
          {folded} more under 0.1%
        </button>
      )}
      {candidates.length > 0 && !judged && (
        <p class="quiet">Whether the grammar masked any of these is unknown.</p>
      )}
      {candidates.length > 0 && offer && (
        <p class="quiet">
          {offer.obstacle === null
            ? 'Click a candidate to continue from it with no grammar.'
            : `Cannot branch. ${offer.obstacle}`}
        </p>
      )}
    </>
  );
}
