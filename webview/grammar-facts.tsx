/** The grammar's part of the inspector. */
import type { JSX } from 'preact';
import type { GrammarState, TokenInspection } from '../src/view/model';
import { Fact } from './fact';
import { percent } from './format';
import { drawn, Path, Quoted } from './text';

const MAX_EXPECTED = 12;

const STATES: Record<GrammarState, string> = {
  waiting: 'the grammar is not constraining yet',
  active: 'the grammar limits the choice',
  complete: 'the grammar has been matched to its end',
  violated: 'the output has left the grammar',
  none: 'this turn has no grammar',
  unknown: '',
};

function Alternatives({ items }: { items: string[] }): JSX.Element {
  return (
    <>
      {items
        .slice(0, MAX_EXPECTED)
        .map((item, index) => [index > 0 && ' or ', <code>{drawn(item, true)}</code>])}
      {items.length > MAX_EXPECTED && ` or ${items.length - MAX_EXPECTED} more`}
    </>
  );
}

export function RefusedToken({ token: { refused } }: { token: TokenInspection }): JSX.Element | null {
  if (!refused) return null;
  return (
    <p class="refusal decisive" role="group" aria-label="Refused token">
      The server’s log says that {refused.text ? <Quoted text={refused.text} /> : 'another token'}
      {refused.id !== null && ` (ID ${refused.id})`} was sampled here first, and that the grammar refused it.
    </p>
  );
}

/** The rule that refused the likeliest masked candidate or, in a violation, the token itself. */
export function MaskingRule({ token }: { token: TokenInspection }): JSX.Element | null {
  const { refusal, refused, candidates, state } = token;
  if (!refusal) return null;
  const violated = state === 'violated';
  const masked = candidates.find((candidate) => candidate.masked);
  const favourite = masked !== undefined && masked === candidates[0];
  return (
    <div
      class={violated || favourite ? 'refusal decisive' : 'refusal'}
      role="group"
      aria-label="Masking rule"
    >
      <p>
        Rule <Quoted text={refusal.rule} />{' '}
        {violated || !masked ? (
          refused && !violated ? (
            'forbids the refused token.'
          ) : (
            'forbids this token.'
          )
        ) : (
          <>
            masked {favourite && 'the model’s favourite, '}
            {masked.text ? <Quoted text={masked.text} /> : `token ${masked.id ?? ''}`} ({percent(masked.p)}).
          </>
        )}
        {refusal.onlyCharacter !== undefined
          ? [' It wants ', <Quoted text={refusal.onlyCharacter} />, ' there, and nothing else.']
          : refusal.expected.length > 0 && [' It wants ', <Alternatives items={refusal.expected} />, '.']}
      </p>
      <pre>{drawn(refusal.definition, true)}</pre>
    </div>
  );
}

export function GrammarFacts({ token }: { token: TokenInspection }): JSX.Element {
  const { state, grammarPlace: place, maskedMass } = token;
  return (
    <>
      <h3>Grammar</h3>
      <dl class="facts">
        <Fact name="State">
          <span class={`state-${state}`}>{state}</span>
          {token.stateInferred && state !== 'unknown' && (
            <span class="tag" title="Carried over text that the server withheld">
              inferred
            </span>
          )}
          {STATES[state] && <span class="quiet"> · {STATES[state]}</span>}
        </Fact>
        {place && place.rulePath.length > 0 && (
          <Fact name="Rule path">
            <Path steps={place.rulePath} />
          </Fact>
        )}
        {place && place.expected.length > 0 && (
          <Fact name="Expected">
            <Alternatives items={place.expected} />
          </Fact>
        )}
        {maskedMass !== null && place && (
          <Fact name="Masked">{percent(Math.min(1, maskedMass))} of the probability</Fact>
        )}
      </dl>
    </>
  );
}
