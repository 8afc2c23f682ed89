/** Lets a model that takes token IDs go on from a position, with no grammar. */
import type { JsonObject } from '../base/json';
import { dialectById } from '../dialects/registry';
import { type Piece, pieceBytes, pieceLabel } from '../trace/piece';
import type { AnalysedTurn } from '../turn/types';
import type { Model } from './backend';

export interface ChosenToken {
  id: number;
  piece: Piece | null;
}

export interface WrittenOn {
  /** With the chosen tokens' text, and without that of the end token. */
  text: string;
  end: string;
  /** The model ended its turn. */
  ended: boolean;
  generated: number;
}

const LONGEST_CHARACTER = 4;

export function endTexts({ server, dialect }: Pick<AnalysedTurn, 'server' | 'dialect'>): string[] {
  return [...(server?.eosToken ? [server.eosToken] : []), ...(dialectById(dialect)?.endOfTurn ?? [])];
}

/** After `ids` come the `chosen` tokens, which start at a character, and up to `length` of the model's own. */
export async function writeOn(
  model: Model,
  turn: Pick<AnalysedTurn, 'server' | 'dialect'>,
  [ids, chosen]: [readonly number[], readonly ChosenToken[]],
  settings: JsonObject,
  length: number,
): Promise<WrittenOn> {
  const taken = [...chosen];
  const spelled = (): string => Buffer.concat(taken.map(({ piece }) => pieceBytes(piece ?? ''))).toString();
  const all = (): number[] => [...ids, ...taken.map(({ id }) => id)];
  // Servers refuse to go on from inside a character.
  for (let step = 1; step < LONGEST_CHARACTER && spelled().endsWith('\uFFFD'); step++) {
    const [best] = await model.optionsAfter(all());
    if (best) taken.push(best);
  }
  const ends = endTexts(turn);
  let text = spelled();
  if (ends.includes(text)) return { text: '', end: text, ended: true, generated: 0 };
  const steps = await model.complete(all(), { ...settings, max_tokens: length, logprobs: 1 });
  let end = '';
  for (const step of steps) {
    const id = step.tokens.at(-1)?.id ?? null;
    const piece = step.text === '' && id !== null ? pieceLabel((await model.spell(id)) ?? '') : step.text;
    if (ends.includes(piece)) end = piece;
    else text += piece;
  }
  const generated = steps.findLast((step) => step.generated !== undefined)?.generated ?? steps.length;
  return { text, end, ended: end !== '' || generated < length, generated };
}
