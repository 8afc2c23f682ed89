import { firstEndingAfter } from '../../turn/column';
import type { AnalysedTurn, Token } from '../../turn/types';
import { pathLabel } from '../../dialects/values';
import { END_TOKEN_TEXTS } from '../../grammar/end-tokens';
import { percent, quote } from '../../base/quote';
import type { GrammarSource } from '../../trace/records';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { explainChoice, type Choice } from '../causes/choice';

const MOST = 0.5;

/** For a grammar that the server may not have used. */
const DOUBTS: Partial<Record<GrammarSource, string>> = {
  attached: 'This rests on the attached grammar, which may not be the one that the server used.',
  'earlier-turn': 'This rests on the grammar of an earlier turn with the same tools.',
};

function touchedValue({ spans }: AnalysedTurn, token: Token): Pick<DraftFinding, 'call' | 'argument'> | null {
  for (let at = firstEndingAfter(spans, token.start); ; at++) {
    const span = spans[at];
    if (span === undefined || span.start >= token.end) return null;
    if (span.kind === 'value') return { call: span.call, argument: pathLabel(span.path) };
  }
}

function blocksEnd({ turn, reading }: RuleContext, { favourite }: Choice): boolean {
  const { piece } = favourite;
  return (
    typeof piece === 'string' &&
    (END_TOKEN_TEXTS.has(piece) ||
      piece === turn.server?.eosToken ||
      (reading.dialect?.endOfTurn.includes(piece) ?? false))
  );
}

function overrides({ kind, token, favourite }: Choice): boolean {
  return kind === 'overridden' ? favourite.p > MOST : kind === 'masked' && (token.maskedMass ?? 0) > MOST;
}

export const grammarOverride: Rule = {
  id: 'grammar-override',
  title: "The model's choice was overridden",
  advice: ['own-template', 'other-build'],
  adviceByCause: {
    sampler: ['penalties-off', 'lower-temperature'],
    unknown: ['Prove the finding, to learn what overrode the model.', 'penalties-off', 'own-template'],
  },
  findsForcedTokens: true,
  *skipped({ turn, evidence }) {
    if (!evidence.mayHaveGrammar || turn.calls.length === 0) return;
    if (!evidence.log.hasProbabilities)
      yield {
        code: 'probabilities',
        message: 'There are no probabilities, so tokens were not checked for having been forced.',
      };
    else if (turn.grammar === null)
      yield {
        code: 'grammar',
        message: 'The grammar is not known, so the tokens were not checked against it.',
      };
  },
  *check(context) {
    const { turn } = context;
    let blocked = false;
    for (const index of context.contested) {
      const token = turn.tokens.at(index);
      // From a violation on, the grammar is not what chose the tokens.
      if (token.state === 'violated') return;
      if (token.p === null || token.p > MOST || token.state === 'waiting' || token.state === 'none') continue;
      // A grammar that is not shown is only suspected where tool grammars apply.
      const call = turn.spans[firstEndingAfter(turn.spans, token.start)];
      if (token.state === 'unknown' && (call?.kind === 'reasoning' || call?.kind === 'content')) continue;
      const choice = explainChoice(context, index);
      if (choice === null || !overrides(choice)) continue;
      const value = touchedValue(turn, token);
      const ending = blocksEnd(context, choice);
      // A model that is not allowed to end goes on wanting to.
      if (ending && blocked) continue;
      blocked ||= ending;
      const where = value ? ` in ${quote(value.argument ?? '')}` : '';
      const mass = choice.token.maskedMass;
      // A favourite below half does not explain the finding by itself.
      const total = mass && choice.favourite.p <= MOST ? `${percent(mass)} masked in all` : undefined;
      const doubt = choice.kind === 'masked' && turn.grammar ? DOUBTS[turn.grammar.source] : undefined;
      yield {
        severity: value || ending ? 'warning' : 'note',
        cause: choice.cause,
        kind: ending ? 'end-blocked' : 'token-forced',
        statement: ending ? ['The turn was not allowed to end: ', choice.facts] : [choice.facts, where],
        remark: total,
        evidence: [
          ...(mass ? [`Masked candidates held ${percent(mass)} of the probability.`] : []),
          ...choice.evidence,
          ...(doubt ? [doubt] : []),
        ],
        token: index,
        call: call?.call ?? null,
        ...value,
      };
    }
  },
};
