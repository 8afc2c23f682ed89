/** Findings for people. Whatever comes from a file goes through `visible`, so it cannot steer the terminal. */
import { styleText } from 'node:util';
import { BAD_OUTCOMES, isFault, summarise } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { pieceLabel } from '../trace/piece';
import { percent, plural, quote, visible } from '../base/quote';
import type { Part } from './held-output';
import type { TurnSource } from '../view/turn-source';

const COLOURS = { error: 'red', warning: 'yellow', note: 'blue' } as const;

export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && !process.env.NO_COLOR ? styleText(style, text) : text;
}

/** Keeps the backticks that mark outside text. */
export function sentence(text: string): string {
  return text
    .split('`')
    .map((part) => visible(`.${part}.`, 2000).slice(1, -1))
    .join('`');
}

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
  const details = isFault(finding) ? [...value, ...finding.evidence.map(sentence)] : [];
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

/** The part may be held until every turn has been read, so it keeps no more of the turn than it needs. */
function findingsPart({ outcome, unchecked }: AnalysedTurn): Part {
  const bad = outcome && BAD_OUTCOMES[outcome];
  const calm = bad
    ? `  ${paint('yellow', `Not clean: ${bad}.`)} Nothing else was found.`
    : `  No errors or warnings${unchecked.length > 0 ? ' in what could be checked' : ''}.`;
  const skipped = unchecked.map(({ message }) => `  ${paint('dim', `Not checked: ${sentence(message)}`)}`);
  return (findings) =>
    `${[...findings.flatMap(findingLines), ...(findings.some(isFault) ? [] : [calm]), ...skipped].join('\n')}\n`;
}

export function* turnText(name: string, turn: AnalysedTurn, withTokens = false): Generator<Part> {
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
  yield findingsPart(turn);
  for (const note of turn.notes) yield `  ${paint('dim', sentence(note.message))}\n`;
}

export function turnName(source: TurnSource, index: number): string {
  return source.turnCount > 1 ? `${source.title}, turn ${index + 1}` : source.title;
}

export function printTurns(source: TurnSource): void {
  for (let index = 0; index < source.turnCount; index++) {
    const turn = source.turn(index);
    for (const part of turnText(turnName(source, index), turn))
      process.stdout.write(typeof part === 'string' ? part : part(turn.findings));
  }
}
