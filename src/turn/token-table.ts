import type { GrammarState } from '../grammar/types';
import { samePiece } from '../trace/piece';
import { firstWhere } from './column';
import type { GrammarWalk } from './grammar-walk';
import { WITHHELD, type TokenLog } from './token-log';
import type { TurnText } from './turn-text';
import type { Candidate, Token, TokenDetail, TokenTable } from './types';

/** Servers compute in 32 bits, so further digits are noise: 0.02 would print as 0.019999999. */
function probability(logprob: number): number {
  const p = Math.min(1, Math.exp(logprob));
  return p < 1e-3 ? Number(p.toPrecision(4)) : Math.round(p * 1e6) / 1e6;
}

/** Makes token objects on demand from the columns. */
export class ColumnTokenTable implements TokenTable {
  readonly count: number;

  /** `walk` is the state of every token where there is no grammar to walk. */
  constructor(
    private readonly log: TokenLog,
    private readonly text: TurnText,
    private readonly walk: GrammarWalk | GrammarState,
  ) {
    this.count = text.count;
  }

  at(index: number): Token {
    const { log, text, walk } = this;
    const row = log.rowAt(index);
    const withheld = row === WITHHELD;
    const { id, piece } = log.entry(row);
    const logprob = withheld ? NaN : log.logprob(row);
    const recovered = log.onlyLikely ? 'likely' : 'recovered';
    const time = withheld ? NaN : log.time(row);
    return {
      index,
      origin: withheld ? 'withheld' : log.isRecovered(row) ? recovered : 'observed',
      id,
      piece,
      p: Number.isNaN(logprob) ? null : probability(logprob),
      time: Number.isNaN(time) ? null : time,
      start: text.starts.get(index),
      end: text.ends.get(index),
      state: typeof walk === 'string' ? walk : walk.state(index),
      gap: withheld ? text.gapAt(index) : null,
      ...(log.redactedRows.has(row) && { redacted: true }),
    };
  }

  detail(index: number): TokenDetail {
    const token = this.at(index);
    const row = this.log.rowAt(index);
    const walk = typeof this.walk === 'string' ? null : this.walk;
    const position = walk?.position(index) ?? null;
    const listed = row === WITHHELD ? [] : this.log.candidates(row).sort((a, b) => b.logprob - a.logprob);
    const logged = this.log.refusals.get(index);
    const resampled = logged === undefined ? undefined : this.log.vocabulary.entry(logged);
    const candidates = listed.map(({ reference, logprob }): Candidate => {
      const { id, piece } = this.log.vocabulary.entry(reference);
      const chosen = id === null ? samePiece(piece, token.piece) : id === token.id;
      const judged = chosen ? this.log.reference(row) : reference;
      const permission =
        id === resampled?.id
          ? 'masked'
          : walk && position
            ? position.permission(walk.token(judged))
            : 'unknown';
      const masked =
        token.state === 'none' ? false : permission === 'unknown' ? null : permission === 'masked';
      return { id, piece: chosen ? (piece ?? token.piece) : piece, p: probability(logprob), chosen, masked };
    });
    const place = position?.place() ?? null;
    const refused =
      walk?.violation === index
        ? this.log.reference(row)
        : (listed[candidates.findIndex((c) => c.masked)]?.reference ?? logged);
    const rank = candidates.findIndex((candidate) => candidate.chosen) + 1;
    const maskedMass = candidates.reduce((sum, { masked, p }) => (masked ? sum + p : sum), 0);
    return {
      ...token,
      rank: rank === 0 ? null : rank,
      candidates,
      ...(resampled && { refused: { ...resampled } }),
      place,
      maskedMass: place && candidates.length > 0 ? Math.min(1, maskedMass) : null,
      refusal: walk && position && refused !== undefined ? position.refusal(walk.token(refused)) : null,
      stateInferred:
        walk !== null && index >= walk.firstInferred && token.state !== 'unknown' && token.state !== 'none',
    };
  }

  indexAt(offset: number): number | null {
    const index = firstWhere(this.count, (at) => this.text.ends.get(at) > offset);
    return index < this.count && this.text.starts.get(index) <= offset ? index : null;
  }
}
