/** One row of the run. */
import type { JSX } from 'preact';
import { drawnText } from '../src/view/glyphs';
import { cacheHint, type StoryRow } from '../src/view/story-rows';
import { classes } from './format';
import { Icon } from './icon';
import { isKept, menuContext } from './storage-menu';
import type { Store } from './store';
import { drawn, Sentence } from './text';

const MAX_DEPTH = 4;
const MARK_NAMES = {
  error: 'error',
  warning: 'warning',
  shield: 'mended',
  check: 'no fault',
  live: 'running',
  dash: 'no verdict',
};

interface Props {
  store: Store;
  row: StoryRow;
  top: number;
  isShown: boolean;
  isTabStop: boolean;
  showsSide: boolean;
  onPress: () => void;
  onFocus: () => void;
  onKeyDown: (event: KeyboardEvent) => void;
}

function hintOf({ hint, turn, name, text, leads }: StoryRow): string {
  if (hint !== undefined) return hint;
  const what = drawnText([`Turn ${turn.index + 1}:`, name, text].filter(Boolean).join(' '), true);
  return leads && turn.cache ? `${what}\n${cacheHint(turn.cache)}` : what;
}

function Content({ row, store, showsSide }: Props): JSX.Element {
  const { kind, name, tag, text, time, leads, turn } = row;
  // Nothing in a plain page is still running.
  const mark = row.mark === 'live' && store.isSaved ? 'dash' : row.mark;
  return (
    <>
      {kind === 'step' && <span class="story-number">{leads && turn.index + 1}</span>}
      {mark && <Icon name={mark} label={row.failed && mark === 'dash' ? 'failed' : MARK_NAMES[mark]} />}
      {kind === 'asked' && <Icon name="comment" label="asked" />}
      {kind === 'fold' && <Icon name={showsSide ? 'chevron-down' : 'chevron-right'} />}
      {tag && <span class="tag">{tag}</span>}
      <span class="story-words">
        <bdi class={classes('story-text', name !== undefined && 'story-argument')}>
          {kind === 'fault' ? <Sentence text={text} /> : drawn(text || (name ?? ''), true)}
        </bdi>
        {name && text && <bdi class="story-name">{drawn(name, true)}</bdi>}
      </span>
      {time && <span class="story-time">{time}</span>}
    </>
  );
}

function KeepAndDelete({ store, row: { turn }, isTabStop }: Props): JSX.Element | null {
  const kept = isKept(store, turn.id);
  if (kept === undefined) return null;
  const tabIndex = isTabStop ? 0 : -1;
  return (
    <>
      <button
        class="tool"
        tabIndex={tabIndex}
        aria-label={`Delete turn ${turn.index + 1}`}
        title="Delete…"
        onClick={() => store.runOnTurn('deleteTurn', turn.id)}
      >
        <Icon name="trash" />
      </button>
      <button
        class="tool"
        tabIndex={tabIndex}
        aria-label={`Keep turn ${turn.index + 1}`}
        aria-pressed={kept}
        title={
          kept
            ? 'Kept: the disk budget never removes it. Click to unkeep it.'
            : 'Keep, so that the disk budget never removes it'
        }
        onClick={() => store.runOnTurn(kept ? 'unkeepTurn' : 'keepTurn', turn.id)}
      >
        <Icon name={kept ? 'starred' : 'star'} />
      </button>
    </>
  );
}

export function RunRow(props: Props): JSX.Element {
  const { store, row, top, isShown, isTabStop, showsSide } = props;
  const isCurrent = isShown && row.kind !== 'asked';
  return (
    <div
      class={classes('story-slot', isCurrent && 'current', row.opens && 'divides')}
      style={{ top: `${top}px` }}
      data-vscode-context={row.kind === 'fold' ? undefined : menuContext(store, row.turn.id)}
      onFocusIn={props.onFocus}
      onKeyDown={props.onKeyDown}
    >
      <button
        class={classes(
          'story-row',
          `story-${row.kind}`,
          row.fault?.severity,
          row.failed && 'failed',
          row.failed === null && 'unjudged',
          row.depth > 0 && 'nested',
        )}
        style={{ '--depth': Math.min(row.depth, MAX_DEPTH) }}
        title={hintOf(row)}
        tabIndex={isTabStop ? 0 : -1}
        data-tab-stop={isTabStop || undefined}
        aria-current={isCurrent}
        aria-expanded={row.kind === 'fold' ? showsSide : undefined}
        onClick={props.onPress}
      >
        <Content {...props} />
      </button>
      {row.leads && <KeepAndDelete {...props} />}
    </div>
  );
}
