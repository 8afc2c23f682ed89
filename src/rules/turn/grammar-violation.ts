import { quote } from '../../base/quote';
import type { AnalysedTurn } from '../../turn/types';
import { firstWhere } from '../../turn/column';
import type { Rule } from '../rule';
import { maskEvidence, quotePiece } from '../causes/choice';

/** Builds up to b9222 refuse a grammar that repeats anything more often, and go on with none. */
const MOST_REPETITIONS = 2000;

function overlongRule(grammar: string): string | undefined {
  const isOverlong = (line: string): boolean =>
    [...line.matchAll(/\{(?:\d*,)?(\d{4,})\}/g)].some(([, count]) => Number(count) > MOST_REPETITIONS);
  return /\d{4}\}/.test(grammar) ? grammar.split('\n').find(isOverlong) : undefined;
}

const isMisfit = ({ notes }: AnalysedTurn): boolean => notes.some(({ code }) => code === 'grammar-misfit');

export const grammarViolation: Rule = {
  id: 'grammar-violation',
  title: 'A token breaks the grammar',
  advice: ['other-build', "Check that this grammar is the turn's own."],
  adviceByKind: {
    refused: [
      'Take the large `maxLength` or `maxItems` out of that tool, or switch the tool off.',
      'other-build',
    ],
  },
  consequences: ['server-error', 'malformed-call', 'invalid-json'],
  *skipped({ turn }) {
    if (overlongRule(turn.grammar?.text ?? '') !== undefined)
      yield {
        code: 'grammar-may-be-refused',
        message:
          'The grammar repeats something over 2,000 times. Some builds refuse such a grammar and use none, which only their log says.',
      };
    else if (isMisfit(turn) || turn.notes.some(({ code }) => code === 'grammar-unusable'))
      yield { code: 'grammar', message: 'Not every token could be checked against the grammar.' };
  },
  *check({ turn }) {
    const { tokens, grammar } = turn;
    const index = firstWhere(tokens.count, (at) => tokens.at(at).state === 'violated');
    const overlong = index < tokens.count || isMisfit(turn) ? overlongRule(grammar?.text ?? '') : undefined;
    if (overlong !== undefined && grammar?.source !== 'attached') {
      yield {
        severity: 'warning',
        cause: 'grammar',
        kind: 'refused',
        statement: 'The server seems to have refused its own grammar, and to have run with none',
        evidence: [
          'The tokens do not fit the grammar.',
          `A rule repeats more often than many builds allow: ${quote(overlong, 160)}`,
        ],
      };
      return;
    }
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
