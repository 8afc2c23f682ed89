/** Everything that is known about the selected token, and how it is known. */
import type { JSX } from 'preact';
import type { CandidateView, Inspection, TokenInspection } from '../src/view/model';
import { Fact } from './fact';
import { classes, counted, duration, percent, UNKNOWN } from './format';
import { GrammarFacts, MaskingRule } from './grammar-facts';
import { useAnswer } from './hooks';
import { Icon } from './icon';
import { drawn, drawnRuns, Path, Sentence, textOf } from './text';
import type { TabProps } from './token-list';
import { Button } from './toolkit';

/** `judged`: the grammar's verdict is known for others in the list, so saying nothing would read as allowed. */
function Candidate({ candidate, judged }: { candidate: CandidateView; judged: boolean }): JSX.Element {
  const { text, id, p, chosen, masked } = candidate;
  const verdict = [chosen && 'chosen', masked && 'masked'].filter(Boolean).join(', ');
  return (
    <tr class={classes(chosen && 'chosen', masked && 'masked')} title={`ID ${id ?? UNKNOWN}`}>
      <th scope="row">
        {text ? <code>{drawn(text)}</code> : <span class="unknown">no text, ID {id ?? UNKNOWN}</span>}
      </th>
      <td class="bar" aria-hidden>
        <span style={{ width: `${p * 100}%` }} />
      </td>
      <td class="number">{percent(p)}</td>
      <td class="verdict">
        {verdict ||
          (judged && masked === null && (
            <span class="unknown" title="Whether the grammar masked it is unknown">
              {UNKNOWN}
            </span>
          ))}
      </td>
    </tr>
  );
}

function Candidates({ token }: { token: TokenInspection }): JSX.Element {
  const { candidates } = token;
  const judged = candidates.some(({ masked }) => masked !== null);
  return (
    <>
      <h3>Candidates</h3>
      {candidates.length === 0 ? (
        <p class="unknown">Unknown: none were recorded at this position.</p>
      ) : (
        <table class="candidates" aria-label="Candidates">
          <tbody>
            {candidates.map((candidate) => (
              <Candidate candidate={candidate} judged={judged} />
            ))}
          </tbody>
        </table>
      )}
      {candidates.length > 0 && !judged && (
        <p class="quiet">Whether the grammar masked any of these is unknown.</p>
      )}
    </>
  );
}

function rankOf({ rank, candidates }: TokenInspection): string | number {
  return rank ?? (candidates.length > 0 ? `not in the top ${candidates.length}` : UNKNOWN);
}

function timeOf({ time, delay }: TokenInspection): string {
  return delay === null ? duration(time) : `${duration(time)} (+${duration(delay)})`;
}

function originOf({ origin, gap }: TokenInspection): string {
  if (!gap || gap.count === 1) return origin;
  return `${origin}: ${counted(gap.count, 'token')}, #${gap.first} to #${gap.first + gap.count - 1}`;
}

function Subject({ inspection }: { inspection: Inspection }): JSX.Element {
  const { token, runs, inferred } = inspection;
  const piece = token?.piece ?? null;
  const spelledOtherwise = piece !== null && piece !== '' && piece !== textOf(runs);
  return (
    <p class="subject">
      {runs.length > 0 && <code class={classes(inferred && 'inferred')}>{drawnRuns(runs)}</code>}
      {runs.length > 0 && inferred && <span class="tag">inferred</span>}
      {spelledOtherwise && <code class="stand-in">{drawn(piece)}</code>}
      {runs.length === 0 && !spelledOtherwise && (
        <span class="unknown">{piece === null ? 'text unknown' : 'no text'}</span>
      )}
    </p>
  );
}

function Details({
  inspection,
  onCopy,
}: {
  inspection: Inspection;
  onCopy: (text: string) => void;
}): JSX.Element {
  const { token, place, tool, inferred } = inspection;
  return (
    <>
      <div class="inspector-title">
        <h2>{token ? `Token #${token.index}` : 'Text'}</h2>
        <Subject inspection={inspection} />
        <Button
          appearance="icon"
          label="Copy as JSON"
          onClick={() => onCopy(JSON.stringify(inspection, null, 2))}
        >
          <Icon name="copy" />
        </Button>
      </div>
      {token && (
        <dl class="figures">
          <Fact name="ID">{token.id ?? UNKNOWN}</Fact>
          <Fact name="Probability">{percent(token.p)}</Fact>
          <Fact name="Rank">{rankOf(token)}</Fact>
          <Fact name="Time">{timeOf(token)}</Fact>
        </dl>
      )}
      <dl class="facts">
        <Fact name="Place">
          {place.length > 0 ? <Path steps={place} /> : UNKNOWN}
          {place.length > 0 && inferred && <span class="tag">inferred</span>}
        </Fact>
        {tool !== null && <Fact name="Tool">{drawn(tool, true)}</Fact>}
        {token && <Fact name="Origin">{originOf(token)}</Fact>}
      </dl>
      {token?.gap && (
        <p class="quiet">
          <Sentence
            text={token.gap.reason ?? 'The server counted these positions but did not send their tokens.'}
          />
        </p>
      )}
      {!token && (
        <p class="quiet">No tokens were recorded for this text, so IDs and probabilities are unknown.</p>
      )}
      {token && <MaskingRule token={token} />}
      {token && <Candidates token={token} />}
      {token && <GrammarFacts token={token} />}
    </>
  );
}

export function Inspector({ store, shown }: TabProps): JSX.Element {
  const { selection } = store.state;
  const inspection = useAnswer(
    () => (selection ? store.connection.ask('inspect', { turn: shown.index, spot: selection }) : undefined),
    [shown, selection],
  );
  return (
    <aside
      id="inspector"
      class="inspector"
      aria-label="Inspector"
      tabIndex={0}
      onKeyDown={({ key }) => key === 'Escape' && document.querySelector<HTMLElement>('.token-list')?.focus()}
    >
      {inspection && selection && <Details inspection={inspection} onCopy={(text) => store.copy(text)} />}
      {!selection && <p class="empty">Select a token to see its candidates and its grammar state.</p>}
    </aside>
  );
}
