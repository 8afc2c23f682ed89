/** Everything that is known about the selected token, and how it is known. */
import type { JSX } from 'preact';
import type { Inspection, TokenInspection } from '../src/view/model';
import { Candidates } from './candidates';
import { Fact } from './fact';
import { classes, duration, percent, UNKNOWN } from './format';
import { GrammarFacts, MaskingRule, RefusedToken } from './grammar-facts';
import { useAnswer } from './hooks';
import { IconButton } from './icon';
import { GapNote } from './recovery';
import type { Store } from './store';
import { drawn, drawnRuns, Path, textOf } from './text';
import type { TabProps } from './token-list';
import { plural } from '../src/base/quote';

function rankOf({ rank, candidates }: TokenInspection): string | number {
  return rank ?? (candidates.length > 0 ? `not in the top ${candidates.length}` : UNKNOWN);
}

function timeOf({ time, delay }: TokenInspection): string {
  return delay === null ? duration(time) : `${duration(time)} (+${duration(delay)})`;
}

function originOf({ origin, gap }: TokenInspection): string {
  if (origin === 'likely') return 'likely: the server sent only text';
  if (!gap || gap.count === 1) return origin;
  return `${origin}: ${plural(gap.count, 'token')}, #${gap.first} to #${gap.first + gap.count - 1}`;
}

function focusTokens(): void {
  document.querySelector<HTMLElement>('.token-list')?.focus();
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
        <span class="unknown">
          {piece === null ? 'text unknown' : token?.redacted ? 'redacted' : 'no text'}
        </span>
      )}
    </p>
  );
}

function Details({ inspection, store }: { inspection: Inspection; store: Store }): JSX.Element {
  const { token, place, tool, inferred } = inspection;
  return (
    <>
      <div class="inspector-title">
        <h2>{token ? `Token #${token.index}` : 'Text'}</h2>
        <Subject inspection={inspection} />
        <IconButton
          icon="copy"
          label="Copy as JSON"
          onClick={() => store.copy(JSON.stringify(inspection, null, 2))}
        />
        <IconButton
          icon="close"
          label="Close the inspector"
          onClick={() => {
            focusTokens();
            store.deselect();
          }}
        />
      </div>
      {token?.redacted && (
        <p class="quiet redacted">
          This token may have held private text, so the report has no ID, probability or candidates for it.
        </p>
      )}
      {token?.gap && <GapNote gap={token.gap} />}
      {token && !token.redacted && <Candidates store={store} token={token} isInCall={tool !== null} />}
      {token && <RefusedToken token={token} />}
      {token && <MaskingRule token={token} />}
      {token && !token.redacted && (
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
      {!token && (
        <p class="quiet">No tokens were recorded for this text, so IDs and probabilities are unknown.</p>
      )}
      {token && <GrammarFacts token={token} />}
    </>
  );
}

export function Inspector({ store, shown }: TabProps): JSX.Element {
  const { selection } = store.state;
  const inspection = useAnswer(
    () => (selection ? store.connection.ask('inspect', { turn: shown.id, spot: selection }) : undefined),
    [shown, selection],
  );
  return (
    <aside
      id="inspector"
      class="inspector"
      aria-label="Inspector"
      tabIndex={0}
      onKeyDown={({ key }) => key === 'Escape' && focusTokens()}
    >
      {inspection && selection && <Details inspection={inspection} store={store} />}
    </aside>
  );
}
