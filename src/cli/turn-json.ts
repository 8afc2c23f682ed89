/** The JSON of `check --json`. Its fields are a promise: add to them, and never rename or remove one. */
import type { AnalysedTurn, TokenTable } from '../turn/types';
import type { JsonObject } from '../base/json';
import { pieceLabel } from '../trace/piece';
import type { Part } from './held-output';
import type { TurnId } from '../view/turn-source';

function tokenJson(tokens: TokenTable, index: number): JsonObject {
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

/** It keeps no more of the turn than its calls, as it may be held until every turn has been read. */
function latePart(calls: JsonObject[]): Part {
  return ({ findings, told, results }) =>
    JSON.stringify({
      calls: calls.map((call, at) => ({ ...call, result: results[at] ?? undefined })),
      conversation: told?.conversation ?? null,
      parent: told?.parent ?? null,
      side: told?.side ?? null,
      cache: told?.cache ?? null,
      findings,
    }).slice(1, -1);
}

/** In parts, since a million tokens are longer than a string can be. */
export function* turnJson(
  id: TurnId,
  file: string,
  turn: AnalysedTurn,
  withTokens: boolean,
): Generator<Part> {
  const head = JSON.stringify({
    id,
    file,
    dialect: turn.dialect,
    outcome: turn.outcome,
    unchecked: turn.unchecked.map(({ code }) => code),
  });
  yield `${head.slice(0, -1)},`;
  yield latePart(turn.calls.map((call) => ({ name: call.name, arguments: call.arguments })));
  yield `,"notes":${JSON.stringify(turn.notes)}`;
  if (!withTokens) {
    yield '}';
    return;
  }
  yield ',"tokens":[';
  for (let index = 0; index < turn.tokens.count; index++)
    yield (index > 0 ? ',' : '') + JSON.stringify(tokenJson(turn.tokens, index));
  yield ']}';
}
