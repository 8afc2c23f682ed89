import { firstWhere } from '../../turn/column';
import type { Rule } from '../rule';
import { maskEvidence, quotePiece } from '../causes/choice';

export const grammarViolation: Rule = {
  id: 'grammar-violation',
  title: 'A token breaks the grammar',
  advice: "Check that this grammar is the turn's own, and that its trigger matches the call's opening.",
  consequences: ['server-error', 'malformed-call', 'invalid-json'],
  *check({ turn: { tokens, grammar } }) {
    const index = firstWhere(tokens.count, (at) => tokens.at(at).state === 'violated');
    // No token is `violated` on the strength of implied text, a gap or an earlier turn's grammar.
    if (index === tokens.count) return;
    const token = tokens.detail(index);
    const attached = grammar?.source === 'attached';
    const suspect = attached
      ? 'The server may never have had this grammar: check that it is the one that the server used.'
      : 'The server did not enforce its grammar here. ik_llama.cpp silently ignores one that it cannot parse.';
    yield {
      severity: 'error',
      cause: attached ? 'unknown' : 'grammar',
      kind: 'forbidden-token',
      statement: `The server emitted ${quotePiece(token.piece)}, which ${attached ? 'the attached' : 'its'} grammar forbids`,
      evidence: [...maskEvidence(token), suspect],
      token: index,
      range: { start: token.start, end: token.end },
    };
  },
};
