/** An unstreamed reply does not say how many pieces each split character had, so the sizes are searched too. */
import type { TokenRecord } from '../trace/records';
import { searchGap, type Filling, type Gap } from './gap-search';
import { foundRecord, observedRecord } from './records';
import type { AskedTurn } from './asked-turn';

async function searchSizes(asked: AskedTurn, ids: number[], gap: Gap): Promise<Filling> {
  const { turn, evidence } = asked;
  const left = turn.tokens.count - ids.length;
  if (gap.end === turn.tokens.count) return searchGap(asked, ids, gap, left);
  const most = Math.min(left, evidence.log.bytesBefore(evidence.log.rowAt(gap.end)));
  return searchGap(asked, ids, gap, 1, most);
}

/** Gives every position its record, since the observed tokens move too; or why it could not. */
export async function searchUnnumbered(asked: AskedTurn, gaps: Gap[]): Promise<TokenRecord[] | string> {
  const { tokens } = asked.turn;
  const records: TokenRecord[] = [];
  const ids: number[] = [];
  let from = 0;
  for (const gap of [...gaps, { first: tokens.count, end: tokens.count }]) {
    for (; from < gap.first; from++) {
      const token = tokens.detail(from);
      records.push(observedRecord(ids.push(token.id ?? 0) - 1, token));
    }
    from = gap.end;
    if (gap.first === gap.end || ids.length >= tokens.count) continue;
    asked.context.onProgress?.('Recovering split characters', from / tokens.count);
    const filling = await searchSizes(asked, ids, gap);
    if ('failure' in filling) return filling.failure;
    for (const token of filling.tokens) records.push(foundRecord(ids.push(token.id) - 1, token));
  }
  return records.length === tokens.count ? records : 'The fillings do not add up to the length of the reply';
}
