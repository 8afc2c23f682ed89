/** Findings for people. Whatever comes from a file goes through `visible`, so it cannot steer the terminal. */
import { storyLines } from './print-story';
import { indentedText, paint, sentence } from './terminal';
import type { Transcript } from '../app/transcripts';
import { isFault, summarise } from '../turn/summary';
import type { AnalysedTurn, Note } from '../turn/types';
import { pieceLabel } from '../trace/piece';
import { percent, plural, visible } from '../base/quote';
import { type Blocks, line, quiet, toned } from '../view/document';
import { describeStatus } from '../view/overview';
import { findingDocument } from '../view/wording/finding';
import { guardDocument } from '../view/wording/guard';
import { calmLine } from '../view/wording/turn';
import { lateFacts, type OutputPiece } from '../app/check-json';
import type { TurnSource } from '../view/turn-source';

export function complain(message: string): void {
  console.error(`tokenscope: ${sentence(message)}`);
}

function* tokenLines({ tokens }: AnalysedTurn): Generator<string> {
  for (let index = 0; index < tokens.count; index++) {
    const { id, piece, p, origin, state } = tokens.at(index);
    const columns = [
      String(index).padStart(7),
      String(id ?? '?').padStart(7),
      (p === null ? '?' : percent(p)).padStart(6),
      origin.padEnd(9),
      state.padEnd(8),
    ];
    yield `${columns.join('  ')}  ${piece === null ? '?' : visible(pieceLabel(piece))}`;
  }
}

const noteLine = ({ message }: Note): Blocks => line(quiet(message));

/** The part may be held until every turn has been read, so it keeps no more of the turn than it needs. */
function findingsPart(turn: AnalysedTurn, inRun: boolean): OutputPiece {
  const { mark, text } = calmLine(describeStatus(turn), turn.text !== '', turn.unchecked.length === 0);
  const calm = line(mark === 'warning' ? toned(mark, text) : text);
  const notes = inRun ? [] : [...turn.unchecked, ...turn.notes].map(noteLine);
  const guard = guardDocument(turn);
  return ({ findings, told }) =>
    indentedText(
      inRun && told && storyLines(told),
      guard,
      findings.map((finding) => finding.under === null && findingDocument(finding, findings)),
      !findings.some(isFault) && calm,
      notes,
    );
}

/** `inRun` tells the turn as part of a story, whose end says what was not checked. */
export function* turnText(
  name: string,
  turn: AnalysedTurn,
  withTokens = false,
  inRun = false,
): Generator<OutputPiece> {
  const facts = [
    visible(summarise(turn).title),
    turn.dialect,
    ...(turn.tokens.count > 0 ? [plural(turn.tokens.count, 'token')] : []),
  ];
  yield `${paint('bold', visible(name, 200))}: ${facts.join(' · ')}\n`;
  if (turn.header?.label) yield `  ${paint('dim', visible(turn.header.label, 400))}\n`;
  if (withTokens) for (const line of tokenLines(turn)) yield `${line}\n`;
  if (withTokens && turn.unknownTokens > 0 && turn.cannotAsk === null)
    yield `  ${paint('dim', '"tokenscope recover" asks the server for what is marked "?".')}\n`;
  yield findingsPart(turn, inRun);
}

export function turnName(source: TurnSource, index: number): string {
  return source.turnCount > 1 ? `${source.title}, turn ${index + 1}` : source.title;
}

export function printTurns(source: Transcript): void {
  for (let index = 0; index < source.turnCount; index++) {
    const turn = source.turn(index);
    for (const part of turnText(turnName(source, index), turn))
      process.stdout.write(typeof part === 'string' ? part : part(lateFacts(source, index)));
  }
}
