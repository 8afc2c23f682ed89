/** A turn as `check --json` prints it. `api.ts` names its fields. */
import { asObject, parseJson } from '../base/json';
import type { CallResult } from '../conversation/history';
import type { StoryTurn } from '../conversation/story';
import type { Transcript } from '../storage/reading/transcript';
import { pieceLabel } from '../trace/piece';
import type { AnalysedTurn, Finding, TokenTable } from '../turn/types';
import type { CheckedGuard, CheckedToken, CheckedTurn, DeliveredCall } from './api';

/** What can be said of a turn only once the turns after it have been read. */
export interface LateFacts {
  findings: readonly Finding[];
  told: StoryTurn | undefined;
  /** For each call that the model wrote, its place among those that the agent got. */
  places: (number | null)[];
  /** For each call that the agent got. */
  results: (CallResult | null)[];
}

/** A piece of a turn's output. A function is called when the later turns have been read. */
export type OutputPiece = string | ((facts: LateFacts) => string);

export function lateFacts(transcript: Transcript, index: number): LateFacts {
  const findings = transcript.summary(index)?.findings ?? [];
  return { findings, told: transcript.tell(index), ...transcript.delivery(index) };
}

function checkedToken(tokens: TokenTable, index: number): CheckedToken {
  const { id, piece, p, origin, rank, time, state, place, candidates, maskedMass, refusal, stateInferred } =
    tokens.detail(index);
  const listed = candidates.map((candidate) => ({
    id: candidate.id,
    text: candidate.piece && pieceLabel(candidate.piece),
    p: candidate.p,
    masked: candidate.masked,
  }));
  const grammar = place
    ? {
        state,
        inferred: stateInferred,
        rulePath: place.rulePath,
        expected: place.expected,
        maskedMass,
        maskedBy: refusal?.rule ?? null,
      }
    : { state };
  return { index, id, text: piece && pieceLabel(piece), p, origin, rank, time, grammar, candidates: listed };
}

type BareCall = Pick<DeliveredCall, 'name' | 'arguments'>;
type BareGuard = Omit<CheckedGuard, 'delivered'> & { delivered: BareCall[] };
type OwnFields = Omit<
  CheckedTurn,
  'conversation' | 'parent' | 'side' | 'cache' | 'findings' | 'calls' | 'guard'
> & {
  calls: BareCall[];
  guard: BareGuard | null;
};

function bareGuard({ guard, message }: AnalysedTurn): BareGuard | null {
  if (guard === null) return null;
  const { outcome, how = null, attempts } = guard;
  const calls = outcome === null ? [] : ((guard.delivered ?? message)?.calls ?? []);
  const delivered = calls.map((call) => ({
    name: call.name,
    arguments: asObject(parseJson(call.arguments)) ?? {},
  }));
  return { outcome, how, requests: attempts.length, delivered };
}

function withResult(call: BareCall, result: CallResult | null | undefined): DeliveredCall {
  return { ...call, result: result?.text, failed: result?.failed ?? null };
}

/** All but the tokens and the closing brace. It may be held until every turn has been read, so it keeps no turn alive. */
function openingPart({ calls, guard, notes, ...head }: OwnFields): OutputPiece {
  return ({ findings, told, places, results }) =>
    JSON.stringify({
      ...head,
      calls: calls.map((call, at) => {
        const place = places[at] ?? -1;
        return { ...withResult(call, results[place]), delivered: place !== -1 };
      }),
      guard: guard && {
        ...guard,
        delivered: guard.delivered.map((call, at) => withResult(call, results[at])),
      },
      conversation: told?.conversation ?? null,
      parent: told?.parent ?? null,
      side: told?.side ?? null,
      cache: told?.cache ?? null,
      findings,
      notes,
    } satisfies CheckedTurn).slice(0, -1);
}

/** In parts, since a million tokens are longer than a string can be. `turn` is the transcript's at `index`. */
export function* turnJson(
  transcript: Transcript,
  index: number,
  turn: AnalysedTurn,
  withTokens: boolean,
): Generator<OutputPiece> {
  yield openingPart({
    id: transcript.idOf(index),
    file: transcript.fileOf(index),
    responseId: turn.responseId,
    dialect: turn.dialect,
    outcome: turn.outcome,
    context: turn.context,
    unchecked: turn.unchecked.map(({ code }) => code),
    calls: turn.calls.map((call) => ({ name: call.name, arguments: call.arguments })),
    guard: bareGuard(turn),
    notes: turn.notes,
  });
  if (withTokens) {
    yield ',"tokens":[';
    for (let at = 0; at < turn.tokens.count; at++)
      yield (at > 0 ? ',' : '') + JSON.stringify(checkedToken(turn.tokens, at));
    yield ']';
  }
  yield '}';
}

/** What `JSON.parse` would make of the value's JSON, so that a result equals what its command prints. */
export function asPrinted<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** Analyses the turn now. The function that it gives adds what the turns read since then have told of it. */
export function readChecked(transcript: Transcript, index: number, withTokens: boolean): () => CheckedTurn {
  const turn = transcript.turn(index);
  const parts = [...turnJson(transcript, index, turn, false)];
  const tokens = withTokens && {
    tokens: Array.from({ length: turn.tokens.count }, (_, at) => asPrinted(checkedToken(turn.tokens, at))),
  };
  return () => {
    const facts = lateFacts(transcript, index);
    const json = parts.map((part) => (typeof part === 'string' ? part : part(facts))).join('');
    return { ...(JSON.parse(json) as CheckedTurn), ...tokens };
  };
}
