/**
 * Analysed turns as compact JSON, for the plain page. It holds what the timeline shows, and so leaves out
 * the request. The same build writes and reads it, so it is no lasting format.
 */
import type { Story } from '../conversation/story';
import type { AnalysedTurn, Delivery, TurnSummary } from '../turn/types';
import { errorMessage, Failure } from '../base/failure';
import { packTokens, unpackTokens, type PackedTokens } from './packed-tokens';
import type { TurnId, TurnSource } from './turn-source';
import { pooledText, TextPool, type PooledText } from './text-pool';

export const SNAPSHOT_ELEMENT = 'snapshot';

type PackedTurn =
  | {
      turn: Omit<AnalysedTurn, 'tokens' | 'delivery'>;
      delivery: Delivery;
      tokens: PackedTokens;
      prompt: PooledText | null;
      grammarText: PooledText;
      summary: TurnSummary | null;
    }
  | { problem: string };

export interface Snapshot {
  title: string;
  ids: TurnId[];
  turns: PackedTurn[];
  story?: Story;
  results: (string | null)[][];
  /** What the prompts and grammars are made of. */
  chunks: string[];
}

function packTurn(source: TurnSource, index: number, pool: TextPool): PackedTurn {
  try {
    const turn = source.turn(index);
    const { header, grammar, end, tokensPerSecond, dialect, text, textInferred, spans, findings, notes } =
      turn;
    const { experiments, unknownTokens, cannotAsk, outcome, unchecked, usage, context } = turn;
    return {
      turn: {
        ...{ header, end, tokensPerSecond, dialect, text, textInferred, spans, findings, notes },
        ...{ experiments, unknownTokens, cannotAsk, outcome, unchecked, usage, context },
        ...{ request: null, responseId: null, prompt: null, message: null, settings: {}, layout: 0 },
        ...{ original: null, failure: null, serverMake: turn.serverMake },
        guard: turn.guard && {
          ...turn.guard,
          attempts: turn.guard.attempts.map((one) => ({ ...one, records: [] })),
        },
        grammar: grammar && { ...grammar, text: '' },
        server: turn.server && { ...turn.server, template: undefined, defaults: undefined },
        calls: turn.calls.map((call) => ({
          ...call,
          arguments: {},
          // The guard's line sets a value beside what it became.
          values: turn.guard
            ? call.values
            : call.values.map((value) => ({ ...value, text: '', escapes: [] })),
        })),
      },
      delivery: turn.delivery(),
      tokens: packTokens(turn.tokens),
      prompt: turn.prompt === null ? null : pool.add(turn.prompt),
      grammarText: pool.add(grammar?.text ?? ''),
      summary: source.summary(index),
    };
  } catch (error) {
    return { problem: errorMessage(error) };
  }
}

export function takeSnapshot(source: TurnSource): Snapshot {
  const pool = new TextPool();
  const turns = Array.from({ length: source.turnCount }, (_, index) => packTurn(source, index, pool));
  const ids = turns.map((_, index) => source.idOf(index));
  const results = turns.map((_, index) => source.results?.(index) ?? []);
  return { title: source.title, ids, turns, story: source.story?.(), results, chunks: pool.chunks };
}

export function snapshotSource({ title, ids, turns, story, results, chunks }: Snapshot): TurnSource {
  // The text on show is asked for at each scroll.
  let last: { runs?: PooledText; text: string } = { text: '' };
  function textOf(runs: PooledText): string {
    if (last.runs !== runs) last = { runs, text: pooledText(chunks, runs) };
    return last.text;
  }
  return {
    title,
    turnCount: turns.length,
    idOf: (index) => ids[index] ?? '',
    story: story && (() => story),
    results: (index) => results[index] ?? [],
    turn(index): AnalysedTurn {
      const packed = turns[index] ?? { problem: `There is no turn ${index + 1}.` };
      if ('problem' in packed) throw new Failure('internal', packed.problem);
      // Nothing more will come, so a turn that was still being written must not look live.
      const end = packed.turn.end ?? { type: 'end', reason: 'stopped' };
      return {
        ...packed.turn,
        end,
        guard: packed.turn.guard?.outcome === null ? null : packed.turn.guard,
        grammar: packed.turn.grammar && {
          ...packed.turn.grammar,
          text: pooledText(chunks, packed.grammarText),
        },
        // A search over all turns must not pay for putting their prompts together.
        get prompt() {
          return packed.prompt && textOf(packed.prompt);
        },
        delivery: () => packed.delivery,
        tokens: unpackTokens(packed.tokens),
      };
    },
    summary(index): TurnSummary | null {
      const packed = turns[index];
      return packed && 'summary' in packed && packed.summary ? { ...packed.summary, live: false } : null;
    },
  };
}
