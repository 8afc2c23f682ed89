/** A turn's tokens and deltas as records, in the order in which they came, with every secret taken out. */
import type { Evidence } from '../analysis/evidence';
import { WITHHELD } from '../analysis/token-log';
import type { AnalysedTurn, Token } from '../analysis/types';
import { asNumber } from '../trace/json';
import type { DeltaRecord } from '../trace/export-records';
import type { CandidateRecord, TokenRecord, TraceRecord } from '../trace/records';
import type { Omission } from './omission';
import { cutPieces, type Redactor } from './redaction/redactor';

function exportDeltas({ reply }: Evidence, redactor: Redactor, omission: Omission): DeltaRecord[] {
  const records = reply.deltas.map(({ kind, text, call }): DeltaRecord => {
    const { id = '', name = '' } = reply.message.calls[call] ?? {};
    if (kind === 'call') return { type: 'delta', kind, call, text: name, id: redactor.text(id) };
    return { type: 'delta', kind, text, call: call === -1 ? undefined : call };
  });
  const channels = new Map<string, DeltaRecord[]>();
  for (const record of records) {
    const key = `${record.kind} ${record.call ?? ''}`;
    channels
      .set(key, channels.get(key) ?? [])
      .get(key)
      ?.push(record);
  }
  for (const channel of channels.values()) {
    const texts = channel.map(({ text }) => text);
    const left = omission.kinds.includes(channel[0]?.kind ?? '')
      ? omission.pieces(texts)
      : redactor.pieces(texts);
    channel.forEach((record, at) => (record.text = left[at] ?? ''));
  }
  return records;
}

/** What is left of each token that a secret touches. The pieces of one character go together. */
function redactedPieces(
  turn: AnalysedTurn,
  seen: Token[],
  redactor: Redactor,
  omission: Omission,
): (string | null)[] {
  const left = cutPieces(
    turn.text,
    seen,
    redactor.cuts(turn.text, false, omission.cuts),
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
  redactor: Redactor,
  omission: Omission,
): Generator<TraceRecord> {
  const { log } = evidence;
  const deltas = exportDeltas(evidence, redactor, omission);
  const seen = Array.from({ length: turn.tokens.count }, (_, index) => turn.tokens.at(index)).filter(
    ({ index }) => log.rowAt(index) !== WITHHELD,
  );
  const left = redactedPieces(turn, seen, redactor, omission);
  const betraying = new Map<number, boolean>();

  function candidatesOf(row: number): CandidateRecord[] {
    return log.candidates(row).flatMap(({ reference, logprob }) => {
      const { id, piece } = log.vocabulary.entry(reference);
      if (!betraying.has(reference))
        betraying.set(reference, typeof piece === 'string' && redactor.betrays(piece));
      const kept = reference === log.reference(row) || !betraying.get(reference);
      return kept
        ? [{ id: id ?? undefined, piece: piece ?? '', logprob: Number(logprob.toPrecision(7)) }]
        : [];
    });
  }

  function refusalAt(index: number): TokenRecord['refused'] {
    const { id, piece } = log.vocabulary.entry(log.refusals.get(index) ?? -1);
    return id === null || (typeof piece === 'string' && redactor.betrays(piece))
      ? undefined
      : { id, piece: piece ?? '' };
  }

  let sent = 0;
  for (const [at, { index, id, piece, time }] of seen.entries()) {
    const row = log.rowAt(index);
    for (; sent < log.deltaCount(row); sent++) yield* deltas.slice(sent, sent + 1);
    const origin = log.isRecovered(row) ? 'recovered' : 'observed';
    const base: TokenRecord = { type: 'token', index, origin, t: time ?? undefined };
    const rest = left[at] ?? null;
    if (rest !== null) yield { ...base, piece: rest, redacted: true };
    else {
      const logprob = asNumber(Number(log.logprob(row).toPrecision(7)));
      const whole = log.wholeCharacter(row);
      // The text that came with it reaches back over earlier tokens, which may be redacted.
      const completes = whole !== undefined && (left[at - 1] ?? null) === null ? whole : undefined;
      yield {
        ...base,
        id: id ?? undefined,
        piece: piece ?? undefined,
        logprob,
        completes,
        candidates: candidatesOf(row),
        refused: refusalAt(index),
      };
    }
  }
  yield* deltas.slice(sent);
}
