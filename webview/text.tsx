/** Text from a model, drawn so that nothing in it is invisible or can reorder what is around it. */
import type { ComponentChildren, JSX } from 'preact';
import { toGlyphs } from '../src/view/glyphs';
import type { StyledText } from '../src/view/model';
import { Icon, type IconName } from './icon';

export function drawn(text: string, keepSpaces = false): ComponentChildren[] {
  return toGlyphs(text, keepSpaces).map(({ kind, text: glyph }) =>
    kind === 'plain' ? glyph : <span class={`glyph-${kind}`}>{glyph}</span>,
  );
}

export function drawnRuns(
  runs: StyledText[],
  draw: (text: string, run: StyledText) => ComponentChildren = (text) => drawn(text),
): JSX.Element[] {
  return runs.map((run) =>
    run.mark ? (
      <mark class={`stray ${run.mark}`}>{draw(run.text, run)}</mark>
    ) : (
      <span class={`span-${run.kind}`}>{draw(run.text, run)}</span>
    ),
  );
}

export function textOf(runs: StyledText[]): string {
  return runs.map((run) => run.text).join('');
}

/** A space between two words can be seen as it is. */
export function drawnQuote(text: string): ComponentChildren {
  return text.split(/(?<=\S) (?=\S)/).map((part, index) => [index > 0 && ' ', drawn(part)]);
}

export function Quoted({ text }: { text: string }): JSX.Element {
  return <code>{drawnQuote(text)}</code>;
}

/** Backticks quote the model's text. */
export function Sentence({ text }: { text: string }): JSX.Element {
  const parts = text
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? <Quoted text={part} /> : drawn(part, true)));
  return <span class="sentence">{parts}</span>;
}

export function Path({ steps }: { steps: string[] }): JSX.Element {
  return <>{steps.map((step, index) => [index > 0 && ' › ', <bdi>{drawn(step, true)}</bdi>])}</>;
}

export function TurnNote({ text, icon = 'note' }: { text: string; icon?: IconName }): JSX.Element {
  return (
    <p class="turn-note">
      <Icon name={icon} label={icon} />
      <Sentence text={text} />
    </p>
  );
}
