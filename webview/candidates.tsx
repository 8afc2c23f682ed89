/** What the model could have written at the selected position. Each is a way into a branch. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Action } from '../src/view/actions';
import { drawnText } from '../src/view/glyphs';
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
  branch: (() => void) | undefined;
}

function Candidate({ candidate, rank, judged, branch }: CandidateProps): JSX.Element {
  const { text, id, p, chosen, masked } = candidate;
  const name = text ? <code>{drawn(text)}</code> : <span class="unknown">no text, ID {id ?? UNKNOWN}</span>;
  return (
    <tr
      class={classes(chosen && 'chosen', masked && 'masked', branch && 'branchable')}
      title={`${text ? `${drawnText(text)}\n` : ''}${branch ? 'Continue from this token, ' : ''}ID ${id ?? UNKNOWN}`}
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

interface Props {
  store: Store;
  token: TokenInspection;
  isInCall: boolean;
}

/** What a click on a candidate does, and the line that says so. At a breakpoint it decides what the agent gets. */
function wayOn({
  store,
  token,
  isInCall,
}: Props): { hint: string; actionOf?: (candidate: CandidateView) => Action | null } | null {
  if (offerOf(store, 'decide')?.obstacle === null) {
    if (!isInCall) return { hint: 'Select a token of the call to go on from one of its candidates.' };
    return {
      hint: 'Click a candidate to go on from it. If the call is then sound, the agent gets it.',
      actionOf: (candidate) => ({
        name: 'decide',
        decision: { action: 'candidate', token: token.index, rank: token.candidates.indexOf(candidate) },
      }),
    };
  }
  const offer = offerOf(store, 'branch');
  if (offer?.obstacle !== null) return offer && { hint: `Cannot branch. ${offer.obstacle}` };
  return {
    hint: 'Click a candidate to continue from it with no grammar.',
    actionOf: ({ id }) => (id === null ? null : { name: 'branch', token: token.index, candidate: id }),
  };
}

export function Candidates(props: Props): JSX.Element {
  const [showAll, setShowAll] = useState(false);
  const { store } = props;
  const { candidates } = props.token;
  const judged = candidates.some(({ masked }) => masked !== null);
  const likely = likelyCandidates(candidates);
  const folded = candidates.length - likely.length;
  const way = wayOn(props);
  function branchOf(candidate: CandidateView): (() => void) | undefined {
    const action = way?.actionOf?.(candidate);
    return action ? () => store.act(action) : undefined;
  }
  return (
    <>
      <h3>Candidates</h3>
      {candidates.length === 0 ? (
        <p class="unknown">Unknown: none were recorded at this position.</p>
      ) : (
        <table class="candidates" aria-label="Candidates">
          <tbody>
            {(showAll ? candidates : likely).map((candidate, rank) => (
              <Candidate candidate={candidate} rank={rank} judged={judged} branch={branchOf(candidate)} />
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
      {candidates.length > 0 && way && <p class="quiet">{way.hint}</p>}
    </>
  );
}
