import { firstWhere } from '../analysis/column';
import type { Rule } from './rule';
import { maskEvidence, quotePiece } from './shared/choice';

export const grammarViolation: Rule = {
  id: 'grammar-violation',
  *check({ turn: { tokens, grammar } }) {
    const index = firstWhere(tokens.count, (at) => tokens.at(at).state === 'violated');
    // A grammar that is only assumed from an earlier turn proves nothing about this one.
    if (index === tokens.count || grammar?.source === 'earlier-turn') return;
    const token = tokens.detail(index);
    const suspect =
      grammar?.source === 'attached'
        ? 'The grammar was attached by hand: check that it is the one that the server used.'
        : 'The server did not enforce its grammar here. ik_llama.cpp silently ignores one that it cannot parse.';
    yield {
      severity: 'error',
      cause: grammar?.source === 'attached' ? 'unknown' : 'grammar',
      message: `The server emitted ${quotePiece(token.piece)}, which its grammar forbids`,
      evidence: [...maskEvidence(token), suspect],
      token: index,
      range: { start: token.start, end: token.end },
    };
  },
};
