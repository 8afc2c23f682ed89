/** A report stores what the grammar said of its tokens, since it may hold no more of the grammar than a rule. */
import type { VerdictsRecord } from '../trace/export-records';
import { firstWhere } from '../turn/column';
import type { AnalysedTurn, Note, Token, TokenTable } from '../turn/types';

const ONLY_THE_RULE: Note = {
  code: 'grammar-excerpt',
  message:
    'Of the grammar, the report holds only the rule at the fault. The states and masks are as they were exported.',
};

function tableWith(tokens: TokenTable, { states, tokens: judged }: VerdictsRecord): TokenTable {
  const byIndex = new Map(judged.map((verdict) => [verdict.index, verdict]));
  const withState = <T extends Token>(token: T): T => {
    const next = firstWhere(states.length, (at) => (states[at]?.from ?? 0) > token.index);
    return { ...token, state: states[next - 1]?.state ?? token.state };
  };
  return {
    count: tokens.count,
    indexAt: (offset) => tokens.indexAt(offset),
    at: (index) => withState(tokens.at(index)),
    detail(index) {
      const token = withState(tokens.detail(index));
      const verdict = byIndex.get(index);
      if (verdict === undefined) return token;
      const { masked, place = null, refusal = null, maskedMass = null } = verdict;
      const candidates = token.candidates.map((candidate, rank) => ({
        ...candidate,
        masked: masked[rank] ?? null,
      }));
      return { ...token, candidates, place, refusal, maskedMass };
    },
  };
}

export function withVerdicts(
  { tokens, grammar, notes }: AnalysedTurn,
  verdicts: VerdictsRecord,
): Pick<AnalysedTurn, 'tokens' | 'grammar' | 'notes'> {
  const excerpt = grammar ? undefined : verdicts.grammar;
  // Those say that the state is unknown.
  const others = notes.filter(({ code }) => !code.startsWith('grammar'));
  return {
    tokens: tableWith(tokens, verdicts),
    grammar: excerpt ? { type: 'grammar', triggers: [], ...excerpt } : grammar,
    notes: excerpt ? [...others, ONLY_THE_RULE] : others,
  };
}
