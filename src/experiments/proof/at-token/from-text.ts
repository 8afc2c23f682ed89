import type { TextModel } from '../../../backends/backend';
import { reachByText } from '../../../backends/text-position';
import { scalarSampler } from '../../../turn/sampler';
import type { AnalysedTurn } from '../../../turn/types';
import { textOdds } from './text-odds';
import type { WayOn } from './way-on';

/** For a model that takes only text. Throws unless the server gives the recorded probabilities at `token`. */
export async function fromText(model: TextModel, turn: AnalysedTurn, token: number): Promise<WayOn> {
  const position = await reachByText(model, turn, token);
  const { start, likeliest } = position;
  return {
    start,
    mayHaveGrammar: model.mayHaveGrammar,
    ownSampler: scalarSampler(turn.settings),
    favourite: { piece: likeliest[0]?.released ?? null },
    write: (settings, length) => position.run(settings, length),
    odds: (fault, settings) => Promise.resolve(textOdds(turn, start, likeliest, fault, settings)),
  };
}
