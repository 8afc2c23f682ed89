/** Turns for the timeline's tests, which go through the real analysis. */
import { analyseRecords, TurnAnalysis } from '../../src/analysis/analyse';
import type { AnalysedTurn } from '../../src/turn/types';
import type { Piece } from '../../src/trace/piece';
import { header, type TraceRecord } from '../../src/trace/records';
import type { TurnSource } from '../../src/view/turn-source';

export const END: TraceRecord = { type: 'end', reason: 'complete' };

/** A `null` leaves its position withheld. */
export function tokenRecords(pieces: (Piece | null)[], first = 0): TraceRecord[] {
  return pieces.flatMap((piece, at): TraceRecord[] => {
    if (piece === null) return [];
    const index = first + at;
    const logprob = Math.log([0.98, 0.9, 0.99, 0.5, 0.95, 0.97, 0.1][index % 7]!);
    return [{ type: 'token', origin: 'observed', index, id: index, piece, logprob, t: index * 20 }];
  });
}

export function words(count: number, first = 0) {
  return tokenRecords(
    Array.from({ length: count }, (_, at) => ` w${(first + at) % 1000}`),
    first,
  );
}

export function turnOf(records: TraceRecord[]) {
  return analyseRecords([header('import'), ...records, END]);
}

export function sourceOf(...turns: AnalysedTurn[]): TurnSource {
  return {
    title: 'test',
    turnCount: turns.length,
    idOf: String,
    turn: (index) => turns[index]!,
    summary: () => null,
  };
}

/** A capture that a test writes record by record. */
export class GrowingSource implements TurnSource {
  readonly title = 'test';
  readonly idOf = String;
  private readonly analyses: TurnAnalysis[] = [];

  get turnCount() {
    return this.analyses.length;
  }

  /** A header starts the next turn. */
  push(records: TraceRecord[]) {
    for (const record of records) {
      if (record.type === 'header') this.analyses.push(new TurnAnalysis());
      this.analyses.at(-1)!.push(record);
    }
  }

  turn(index: number) {
    return this.analyses[index]!.result();
  }

  summary() {
    return null;
  }
}

export const KIMI_CALL = [
  ...[
    '<think>',
    'Plan',
    ' it',
    '</think>',
    'Sure',
    '.',
    '<|tool_calls_section_begin|>',
    '<|tool_call_begin|>',
  ],
  ...['functions', '.run', ':0', '<|tool_call_argument_begin|>', '{"', 'command', '":', '"ls', ' -l', '",'],
  ...[' "', 'env', '":{"', 'N', '":', '12', '}}', '<|tool_call_end|>', '<|tool_calls_section_end|>'],
];

/** Every token is seen, and the server then says what it made of them. */
export function parsedAs(
  pieces: (Piece | null)[],
  message: object,
  finishReason = 'tool_calls',
): TraceRecord[] {
  const choice = { index: 0, finish_reason: finishReason, message: { role: 'assistant', ...message } };
  return [...tokenRecords(pieces), { type: 'frame', json: { choices: [choice] } }];
}

/** What a server should make of `KIMI_CALL`, with these arguments. */
export function kimiMessage(args = '{"command": "ls -l", "env": {"N": 12}}', name = 'run') {
  const call = { id: 'functions.run:0', type: 'function', function: { name, arguments: args } };
  return { reasoning_content: 'Plan it', content: 'Sure.', tool_calls: [call] };
}
