/** A run, told for people. */
import { plural, visible } from '../base/quote';
import type { Story, StoryTurn } from '../conversation/story';
import type { AnalysedTurn } from '../turn/types';
import { type Blocks, joined, line, quiet, section, toned } from '../view/document';
import { rowsOfTurn } from '../view/story-rows';
import { timeText } from '../view/wording/time';
import { terminalText } from './terminal';

const MOST_ROWS = 40;

/** The timeline's rows, less the faults and the answer, which the turn's own lines give. */
export function storyLines(turn: StoryTurn): Blocks {
  const rows = rowsOfTurn(turn);
  const facts = [
    turn.side !== null && 'side request',
    ...rows.flatMap(({ kind, tag, time, text }) => [
      kind !== 'result' && kind !== 'fault' && tag,
      time,
      kind === 'aside' && text,
    ]),
  ];
  const lines = rows.slice(0, MOST_ROWS).map(({ kind, name, tag, text }) => {
    const shown = visible(text, 160);
    if (kind === 'asked') return text !== '' && line(`User: ${shown}`);
    if (kind === 'result') return line('  → ', tag ? toned('warning', `${tag}: `) : '', shown);
    return name !== undefined && line(toned('strong', visible(name)), ` ${shown}`);
  });
  return [lines, facts.some(Boolean) && line(quiet(joined(' · ', facts)))];
}

/** The end of a run: its faults by kind, and once each what holds for its turns, with their numbers. */
export class RunEnding {
  private readonly turnsOf = new Map<string, number[]>();

  add(index: number, { unchecked, notes }: AnalysedTurn): void {
    for (const { message } of [...unchecked, ...notes]) {
      const turns = this.turnsOf.get(message) ?? [];
      this.turnsOf.set(message, turns);
      turns.push(index + 1);
    }
  }

  text(title: string, { turns, groups, time }: Story): string {
    const conversations = new Set(
      turns.filter(({ side }) => side === null).map(({ conversation }) => conversation),
    );
    const where = (numbers: number[]): string =>
      numbers.length > 3
        ? plural(numbers.length, 'turn')
        : `${numbers.length === 1 ? 'turn' : 'turns'} ${numbers.join(', ')}`;
    const size = `${plural(turns.length, 'turn')} in ${plural(conversations.size, 'conversation')}`;
    const spent = timeText(time);
    const ending = section(
      `${visible(title, 200)}: ${size}`,
      groups.map(({ label, severity, mended }) => line(toned(mended ? 'good' : severity, label))),
      spent !== '' && line(`Time: ${spent}.`),
      [...this.turnsOf].map(([text, numbers]) => line(quiet(`${text} (${where(numbers)})`))),
    );
    return `${terminalText(ending)}\n`;
  }
}
