/** A turn's tokens and deltas as records, in the order in which they came, without what the filter leaves out and without secrets. */
import type { Evidence } from '../turn/evidence';
import { WITHHELD } from '../turn/token-log';
import type { AnalysedTurn, Token } from '../turn/types';
import { asNumber } from '../base/json';
import { type Piece, pieceLabel } from '../trace/piece';
import type { DeltaRecord } from '../trace/export-records';
import type { CandidateRecord, TokenRecord, TraceRecord } from '../trace/records';
import { isFewMarks } from './allowed/gate';
import type { Exporting } from './filter';
import { cutPieces } from './redaction/redactor';

function exportDeltas({ reply }: Evidence, { filter, redactor }: Exporting): DeltaRecord[] {
  const records = reply.deltas.map(({ kind, text, call }): DeltaRecord => {
    const { id = '', name = '' } = reply.message.calls[call] ?? {};
    if (kind === 'call') return { type: 'delta', kind, call, text: filter.tool(name), id: filter.callId(id) };
    return { type: 'delta', kind, text, call: call === -1 ? undefined : call };
  });
  const channels = new Map<string, DeltaRecord[]>();
  for (const record of records.filter(({ kind }) => kind !== 'call')) {
    const key = `${record.kind} ${record.call ?? ''}`;
    channels
      .set(key, channels.get(key) ?? [])
      .get(key)
      ?.push(record);
  }
  for (const channel of channels.values()) {
    const texts = channel.map(({ text }) => text);
    const whole = texts.join('');
    const left = redactor.pieces(texts, false, [
      ...filter.reply.cutsIn(whole, channel[0]?.kind === 'arguments'),
      ...redactor.cutOff(whole),
    ]);
    channel.forEach((record, at) => (record.text = left[at] ?? ''));
  }
  return records;
}

/** What is left of each token that a cut touches. The pieces of one character go together. */
function redactedPieces(
  turn: AnalysedTurn,
  seen: Token[],
  { filter, redactor }: Exporting,
): (string | null)[] {
  const left = cutPieces(
    turn.text,
    seen,
    redactor.cuts(turn.text, false, [...filter.reply.cuts, ...redactor.cutOff(turn.text)]),
    redactor.placeholderOf,
  );
  const join = (at: number, neighbour: number): void => {
    const token = seen[at];
    const partial = Array.isArray(token?.piece) && Array.isArray(seen[neighbour]?.piece);
    if (token && partial && left[neighbour] !== null) left[at] ??= turn.text.slice(token.start, token.end);
  };
  for (let at = 1; at < seen.length; at++) join(at, at - 1);
  for (let at = seen.length - 2; at >= 0; at--) join(at, at + 1);
  return left;
}

export function* exportTokens(
  turn: AnalysedTurn,
  evidence: Evidence,
  exporting: Exporting,
): Generator<TraceRecord> {
  const { filter, redactor, sieve } = exporting;
  const { log } = evidence;
  const deltas = exportDeltas(evidence, exporting);
  const seen = Array.from({ length: turn.tokens.count }, (_, index) => turn.tokens.at(index)).filter(
    ({ index }) => log.rowAt(index) !== WITHHELD,
  );
  const left = redactedPieces(turn, seen, exporting);
  const betraying = new Map<number, boolean>();

  const pieceOf = (reference: number): Piece => log.vocabulary.entry(reference).piece ?? '';
  const chained = sieve.chained(
    seen.length,
    (at) => {
      if (left[at] !== null) return [];
      const index = seen[at]?.index ?? -1;
      const row = log.rowAt(index);
      const others = log.candidates(row).map(({ reference }) => reference);
      return [...new Set([log.reference(row), log.refusals.get(index) ?? -1, ...others])];
    },
    pieceOf,
  );

  function betrays(reference: number, at: number): boolean {
    if (!betraying.has(reference)) {
      const piece = pieceOf(reference);
      betraying.set(
        reference,
        sieve.isPart(piece) || (typeof piece === 'string' && redactor.cuts(piece).length > 0),
      );
    }
    // A quote or a space may end a run that spells a secret, and tells nothing once the rest is gone.
    const isChained = chained.get(at)?.has(reference) === true && !isFewMarks(pieceLabel(pieceOf(reference)));
    return betraying.get(reference) === true || isChained;
  }

  function candidatesOf(row: number, at: number): CandidateRecord[] {
    return log.candidates(row).flatMap(({ reference, logprob }) => {
      const { id, piece } = log.vocabulary.entry(reference);
      const kept = reference === log.reference(row) || !betrays(reference, at);
      return kept
        ? [{ id: id ?? undefined, piece: piece ?? '', logprob: Number(logprob.toPrecision(9)) }]
        : [];
    });
  }

  function refusalAt(index: number, at: number): TokenRecord['refused'] {
    const reference = log.refusals.get(index) ?? -1;
    const { id, piece } = log.vocabulary.entry(reference);
    if (id === null || betrays(reference, at)) return undefined;
    return filter.reply.candidates(index, [{ id, piece: piece ?? '' }])[0];
  }

  let sent = 0;
  for (const [at, token] of seen.entries()) {
    const { index, id, piece, time } = token;
    const row = log.rowAt(index);
    for (; sent < log.deltaCount(row); sent++) yield* deltas.slice(sent, sent + 1);
    const origin = log.isRecovered(row) ? 'recovered' : 'observed';
    const base: TokenRecord = { type: 'token', index, origin, t: time ?? undefined };
    const rest = left[at] ?? null;
    if (rest !== null) yield { ...base, piece: rest, redacted: true };
    else if (!filter.reply.keepsToken(token)) yield base;
    else {
      const logprob = asNumber(Number(log.logprob(row).toPrecision(9)));
      const whole = log.wholeCharacter(row);
      // The text that came with it reaches back over earlier tokens, which may be redacted.
      const completes = whole !== undefined && (left[at - 1] ?? null) === null ? whole : undefined;
      yield {
        ...base,
        id: id ?? undefined,
        piece: piece ?? undefined,
        logprob,
        completes,
        candidates: filter.reply.candidates(index, candidatesOf(row, at)),
        refused: refusalAt(index, at),
      };
    }
  }
  yield* deltas.slice(sent);
}
