/** A copy that the sampler broke off. Probabilities show it even where the result could be a name of its own. */
import { parseRequest } from '../../../apis/conversation';
import type { TextRange } from '../../../dialects/types';
import { explainChoice } from '../../causes/choice';
import type { RuleContext } from '../../rule';
import { mentionsOf } from './mentions';
import type { Original } from './originals';

/** No usual sampler picks a token this unlikely over a favourite this sure. */
const UNLIKELY = 0.03;
const SURE = 0.9;
const SHORTEST_START = 4;

/** `range` is where the turn's text spells the name. */
export function strayedFrom(context: RuleContext, name: string, range: TextRange): Original | null {
  const { tokens, text } = context.turn;
  const mentions = mentionsOf(parseRequest(context.evidence.requestBody));
  const [first, last] = [tokens.indexAt(range.start), tokens.indexAt(range.end)];
  if (first === null || last === null) return null;
  for (let index = first + 1; index <= last; index++) {
    const { p, start } = tokens.at(index);
    const choice = p !== null && p < UNLIKELY ? explainChoice(context, index) : null;
    const wanted = choice?.favourite.piece;
    if (choice?.kind !== 'sampled' || choice.favourite.p < SURE || typeof wanted !== 'string') continue;
    const opening = text.slice(range.start, start) + wanted.replace(/["\s][^]*/, '');
    const meant = opening.length < SHORTEST_START ? null : mentions.nameStartingWith(opening);
    if (meant !== null && meant !== name && !mentions.anywhere(name))
      return { meant, slip: 'strayed', inLastPart: false };
  }
  return null;
}
