/** A fault's chance under the turn's sampler, from the candidates along what happened and along the likeliest way. */
import type { WireToken } from '../../../apis/reply';
import type { JsonObject } from '../../../base/json';
import { type Piece, samePiece } from '../../../trace/piece';
import { distortingSettings, samplerOdds } from '../../../turn/sampler';
import type { AnalysedTurn } from '../../../turn/types';
import type { FaultAtToken } from './fault';
import { byteText } from '../../gap-fit';
import type { Odds } from './way-on';

/** Ollama's two engines differ in this, and it does not say which one runs a model. */
const SAMPLER_ORDERS = [
  ['top_k', 'top_p', 'min_p', 'temperature'],
  ['top_k', 'temperature', 'top_p', 'min_p'],
];
/** A fault is judged by its first few tokens. */
const LONGEST_WAY = 16;

/** A token, and from the likeliest down those that could have stood in its place. */
interface RankedToken {
  piece: Piece | null;
  options: { piece: Piece | null; p: number }[];
}

function oddsAlong(ways: RankedToken[][], written: string, fault: FaultAtToken, settings: JsonObject): Odds {
  const options = ways[0]?.[0]?.options ?? [];
  const shares = samplerOdds(
    options.map(({ p }) => p),
    settings,
  );
  if (options.length === 0 || shares === null) return { least: 0, most: 1 };
  const odds = { least: 0, most: 0 };
  for (const [rank, { piece }] of options.entries()) {
    const text = written + byteText(piece ?? '');
    const faulty = fault.judge(text);
    const onward = ways
      .filter(([first]) => first && samePiece(first.piece, piece))
      .map((way) => way.slice(1));
    const { least, most } =
      faulty === null
        ? oddsAlong(onward, text, fault, settings)
        : { least: Number(faulty), most: Number(faulty) };
    odds.least += least * (shares[rank] ?? 0);
    odds.most += most * (shares[rank] ?? 0);
  }
  return odds;
}

/** Penalties have no formula here. They are left aside, and then nothing bounds the odds from above. */
export function textOdds(
  { tokens }: AnalysedTurn,
  start: number,
  greedy: WireToken[],
  fault: FaultAtToken,
  settings: JsonObject,
): Odds {
  const happened = Array.from(
    { length: Math.min(LONGEST_WAY, tokens.count - start) },
    (_, at): RankedToken => {
      const { piece, p, rank, candidates } = tokens.detail(start + at);
      const unlisted = rank === null && candidates.length > 0 ? [{ piece, p: p ?? 0 }] : [];
      return { piece, options: [...candidates, ...unlisted] };
    },
  );
  const likeliest = greedy.slice(0, LONGEST_WAY).map(({ released, candidates }): RankedToken => ({
    piece: released,
    options: candidates.map(({ piece, logprob }) => ({ piece, p: Math.exp(logprob) })),
  }));
  const all = SAMPLER_ORDERS.map((samplers) =>
    oddsAlong([happened, likeliest], '', fault, { ...settings, samplers }),
  );
  return {
    least: Math.min(...all.map(({ least }) => least)),
    most: distortingSettings(settings).length > 0 ? 1 : Math.max(...all.map(({ most }) => most)),
  };
}
