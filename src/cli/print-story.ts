/** A run, told for people. */
import { formatCount, plural, visible } from '../base/quote';
import type { Story, StoryTurn } from '../conversation/story';
import type { AnalysedTurn } from '../turn/types';
import { COLOURS, paint, sentence } from './terminal';

export function storyLines({
  side,
  isRetry,
  spawnedBy,
  asked,
  calls,
  milliseconds,
  cache,
}: StoryTurn): string[] {
  const facts = [
    side && `side request: ${side}`,
    isRetry && 'a retry',
    spawnedBy && 'a subagent',
    milliseconds !== null && `${(milliseconds / 1000).toFixed(1)} s`,
    cache && `prompt: ${formatCount(cache.reused)} reused, ${formatCount(cache.prompt - cache.reused)} read`,
  ].filter((fact) => typeof fact === 'string');
  return [
    ...(asked === null || side ? [] : [`  User: ${visible(asked, 160)}`]),
    ...calls
      .slice(0, 20)
      .flatMap(({ name, argument, result }) => [
        `  ${paint('bold', visible(name))} ${visible(argument, 120)}`,
        ...(result === null ? [] : [`    → ${visible(result, 120)}`]),
      ]),
    ...(facts.length > 0 ? [`  ${paint('dim', facts.join(' · '))}`] : []),
  ];
}

/** The end of a run: its faults by kind, and once each what holds for its turns, with their numbers. */
export class RunEnding {
  private readonly turnsOf = new Map<string, number[]>();

  add(index: number, { unchecked, notes }: AnalysedTurn): void {
    const lines = [...unchecked.map(({ message }) => message), ...notes.map(({ message }) => message)];
    for (const line of lines) {
      const turns = this.turnsOf.get(line) ?? [];
      this.turnsOf.set(line, turns);
      turns.push(index + 1);
    }
  }

  text(title: string, { turns, groups }: Story): string {
    const conversations = new Set(
      turns.filter(({ side }) => side === null).map(({ conversation }) => conversation),
    );
    const where = (numbers: number[]): string =>
      numbers.length > 3
        ? plural(numbers.length, 'turn')
        : `${numbers.length === 1 ? 'turn' : 'turns'} ${numbers.join(', ')}`;
    return [
      `${paint('bold', visible(title, 200))}: ${plural(turns.length, 'turn')} in ${plural(conversations.size, 'conversation')}`,
      ...groups.map(({ label, severity }) => `  ${paint(COLOURS[severity], sentence(label))}`),
      ...[...this.turnsOf].map(
        ([line, numbers]) => `  ${paint('dim', `${sentence(line)} (${where(numbers)})`)}`,
      ),
      '',
    ].join('\n');
  }
}
