/**
 * Analysed turns as compact JSON, for the plain page. It holds what the timeline shows, and so leaves out
 * the request. The same build writes and reads it, so it is no lasting format.
 */
import type { Story } from '../conversation/story';
import type { AnalysedTurn, Delivery, TurnSummary } from '../turn/types';
import { errorMessage, Failure } from '../base/failure';
import { packTokens, unpackTokens, type PackedTokens } from './packed-tokens';
import type { TurnId, TurnSource } from './turn-source';
import { sharedEnds } from '../base/shared-ends';

export const SNAPSHOT_ELEMENT = 'snapshot';

type PackedTurn =
  | {
      turn: Omit<AnalysedTurn, 'tokens' | 'delivery'>;
      delivery: Delivery;
      tokens: PackedTokens;
      prompt: PackedPrompt | null;
      summary: TurnSummary | null;
    }
  | { problem: string };

export interface Snapshot {
  title: string;
  ids: TurnId[];
  turns: PackedTurn[];
  story?: Story;
  results: (string | null)[][];
}

/** An agent's prompt mostly repeats the one before it, so each is stored as what it adds. */
interface PackedPrompt {
  /** The length of the start that it shares with the last known prompt. */
  shared: number;
  rest: string;
}

function packPrompt(prompt: string, before: string): PackedPrompt {
  const shared = sharedEnds(prompt, before).head;
  // A slice would keep every whole prompt alive.
  return { shared, rest: structuredClone(prompt.slice(shared)) };
}

/** The last of the prompts. */
function unpackPrompt(prompts: readonly PackedPrompt[]): string {
  const parts: string[] = [];
  let missing = Infinity;
  for (const { shared, rest } of [...prompts].reverse()) {
    if (shared >= missing) continue;
    parts.push(rest.slice(0, missing - shared));
    missing = shared;
  }
  return parts.reverse().join('');
}

function packTurn(source: TurnSource, index: number, last: { prompt: string }): PackedTurn {
  try {
    const turn = source.turn(index);
    const { header, grammar, end, tokensPerSecond, dialect, text, textInferred, spans, findings, notes } =
      turn;
    const { experiments, unknownTokens, cannotAsk, outcome, unchecked, usage } = turn;
    const prompt = turn.prompt === null ? null : packPrompt(turn.prompt, last.prompt);
    const packed: PackedTurn = {
      turn: {
        ...{ header, grammar, end, tokensPerSecond, dialect, text, textInferred, spans, findings, notes },
        ...{ experiments, unknownTokens, cannotAsk, outcome, unchecked, usage },
        ...{ request: null, prompt: null, message: null, settings: {}, layout: 0 },
        server: turn.server && { ...turn.server, template: undefined, defaults: undefined },
        calls: turn.calls.map((call) => ({
          ...call,
          arguments: {},
          values: call.values.map((value) => ({ ...value, text: '', escapes: [] })),
        })),
      },
      delivery: turn.delivery(),
      tokens: packTokens(turn.tokens),
      prompt,
      summary: source.summary(index),
    };
    last.prompt = turn.prompt ?? last.prompt;
    return packed;
  } catch (error) {
    return { problem: errorMessage(error) };
  }
}

export function takeSnapshot(source: TurnSource): Snapshot {
  const last = { prompt: '' };
  const turns = Array.from({ length: source.turnCount }, (_, index) => packTurn(source, index, last));
  const ids = turns.map((_, index) => source.idOf(index));
  const results = turns.map((_, index) => source.results?.(index) ?? []);
  return { title: source.title, ids, turns, story: source.story?.(), results };
}

export function snapshotSource({ title, ids, turns, story, results }: Snapshot): TurnSource {
  let unpacked = { index: -1, prompt: '' };
  function promptOf(index: number): string {
    if (unpacked.index !== index) {
      const prompts = turns.slice(0, index + 1).flatMap((turn) => ('prompt' in turn && turn.prompt) || []);
      unpacked = { index, prompt: unpackPrompt(prompts) };
    }
    return unpacked.prompt;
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
        // Unpacking reads every earlier prompt, which a search over all turns must not pay for.
        get prompt() {
          return packed.prompt && promptOf(index);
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
