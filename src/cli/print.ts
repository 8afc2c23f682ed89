/** Findings for people. Whatever comes from a file goes through `visible`, so it cannot steer the terminal. */
import { storyLines } from './print-story';
import { COLOURS, paint, sentence } from './terminal';
import type { Transcript } from '../app/transcripts';
import { BAD_OUTCOMES, isFault, summarise } from '../turn/summary';
import type { AnalysedTurn, Finding, Note } from '../turn/types';
import { pieceLabel } from '../trace/piece';
import { percent, plural, quote, visible } from '../base/quote';
import { lateFacts, type Part } from '../app/check-json';
import type { TurnSource } from '../view/turn-source';

export function complain(message: string): void {
  console.error(`tokenscope: ${sentence(message)}`);
}

function findingLines(finding: Finding): string[] {
  const place = finding.token === null ? '' : ` at token ${finding.token}`;
  const kind = `${paint(COLOURS[finding.severity], finding.severity)} ${finding.rule}${place}`;
  if (finding.under !== null) return [`      with ${kind}: ${sentence(finding.message)}`];
  const value =
    finding.emitted === null
      ? []
      : [
          `emitted ${quote(finding.emitted, 100)}${finding.meant === null ? '' : `, probably meant ${quote(finding.meant, 100)}`}`,
        ];
  const advice =
    finding.advice === null ? [] : [`${paint('bold', 'What to try:')} ${sentence(finding.advice)}`];
  const details = isFault(finding) ? [...value, ...finding.evidence.map(sentence), ...advice] : [];
  return [
    `  ${kind}, cause: ${paint('bold', finding.cause)}`,
    `    ${paint('bold', sentence(finding.message))}`,
    ...details.map((line) => `      ${line}`),
  ];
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

function uncheckedLine({ message }: Note): string {
  return `  ${paint('dim', sentence(message))}`;
}

/** The part may be held until every turn has been read, so it keeps no more of the turn than it needs. */
function findingsPart({ outcome, unchecked }: AnalysedTurn, inRun: boolean): Part {
  const bad = outcome && BAD_OUTCOMES[outcome];
  const calm = bad
    ? `  ${paint('yellow', `Not clean: ${bad}.`)} Nothing else was found.`
    : `  No errors or warnings${unchecked.length > 0 ? ' in what could be checked' : ''}.`;
  const skipped = inRun ? [] : unchecked.map(uncheckedLine);
  return ({ findings, told }) =>
    `${[...(inRun && told ? storyLines(told) : []), ...findings.flatMap(findingLines), ...(findings.some(isFault) ? [] : [calm]), ...skipped].join('\n')}\n`;
}

/** `inRun` tells the turn as part of a story, whose end says what was not checked. */
export function* turnText(
  name: string,
  turn: AnalysedTurn,
  withTokens = false,
  inRun = false,
): Generator<Part> {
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
  for (const note of inRun ? [] : turn.notes) yield `  ${paint('dim', sentence(note.message))}\n`;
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
