/** At temperature 0 a server emits the likeliest token that its grammar allows, so every likelier one is masked. */
import type { AnalysedTurn } from '../../../src/turn/types';

export class Tally {
  turns = 0;
  /** Requests that the server failed. */
  failed = 0;
  positions = 0;
  /** Positions at which the server masked something, and Tokenscope gave every verdict rightly. */
  masked = 0;
  /** The same, counting once per turn a position that recurs with the same token and place. */
  distinct = 0;
  /** Positions for which Tokenscope gave no verdict on some candidate that counts. */
  undecided = 0;
  readonly disagreements: string[] = [];

  judge(turn: AnalysedTurn, request: object): void {
    this.turns++;
    const seen = new Set<string>();
    for (let index = 0; index < turn.tokens.count; index++) {
      const { candidates, rank, id, place, state, start, piece } = turn.tokens.detail(index);
      if (candidates.length === 0 && state !== 'violated') continue;
      const judged = candidates.slice(0, rank ?? Infinity);
      const wrong = judged.find(({ chosen, masked }) => masked === chosen);
      this.positions++;
      if (wrong || state === 'violated') {
        const before = turn.text.slice(0, start);
        this.disagreements.push(JSON.stringify({ index, state, before, piece, wrong, place, request }));
        return;
      }
      if (judged.some(({ masked }) => masked === null)) this.undecided++;
      else if (rank !== 1) {
        this.masked++;
        seen.add(JSON.stringify([index > 0 && turn.tokens.at(index - 1).id, id, place?.ranges]));
      }
    }
    this.distinct += seen.size;
  }
}
