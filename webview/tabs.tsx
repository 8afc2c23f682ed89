import type { ComponentType, JSX } from 'preact';
import type { TurnOverview } from '../src/view/model';
import { Experiments } from './experiments';
import { Flow, FlowLegend } from './flow';
import { GrammarTab } from './grammar-tab';
import { PromptTab } from './prompt-tab';
import { Results } from './results';
import { SidesTab } from './sides-tab';
import type { Store } from './store';
import { Table } from './table';
import type { TabProps } from './token-list';
import { useRef } from 'preact/hooks';
import { useResize } from './hooks';

interface Tab {
  id: string;
  title: string;
  Panel: ComponentType<TabProps>;
  /** Shown at the far end of the tab bar. */
  Aside?: ComponentType<TabProps>;
  count?: (turn: TurnOverview) => number;
}

/** A new tab is one more entry here. */
const TABS: [Tab, ...Tab[]] = [
  { id: 'flow', title: 'Flow', Panel: Flow, Aside: FlowLegend },
  { id: 'table', title: 'Table', Panel: Table, Aside: FlowLegend },
  { id: 'sides', title: 'Raw beside parsed', Panel: SidesTab },
  { id: 'grammar', title: 'Grammar', Panel: GrammarTab },
  { id: 'prompt', title: 'Prompt', Panel: PromptTab },
  { id: 'experiments', title: 'Experiments', Panel: Experiments, count: (turn) => turn.experimentCount },
];

const PROBE_COLUMNS = 20;
const SCROLLBAR_PIXELS = 18;
/** So that dragging a split lays the turn out again once, when it comes to rest. */
const COLUMN_STEP = 2;
const SETTLE_MS = 100;

/** An unseen row, which tells how many characters fit in one. `gutter` is the class of what comes before them. */
function Ruler({ gutter, onColumns }: { gutter: string; onColumns: (columns: number) => void }): JSX.Element {
  const room = useRef<HTMLSpanElement>(null);
  const sample = useRef<HTMLSpanElement>(null);
  const pending = useRef<ReturnType<typeof setTimeout> | null>(null);
  const first = useRef(true);
  useResize([room, sample], () => {
    const character = (sample.current?.getBoundingClientRect().width ?? 0) / PROBE_COLUMNS;
    if (character === 0) return;
    const columns = ((room.current?.clientWidth ?? 0) - SCROLLBAR_PIXELS) / character;
    const report = (): void => onColumns(Math.max(1, Math.floor(columns / COLUMN_STEP)) * COLUMN_STEP);
    clearTimeout(pending.current ?? undefined);
    if (first.current) report();
    else pending.current = setTimeout(report, SETTLE_MS);
    first.current = false;
  });
  return (
    <div class="ruler" aria-hidden>
      <span class={gutter} />
      <span ref={room} class="cells">
        <span ref={sample} style={{ width: `${PROBE_COLUMNS}ch`, flex: 'none' }} />
      </span>
    </div>
  );
}

export function Tabs({ store }: { store: Store }): JSX.Element {
  const { shown } = store;
  const current = TABS.find(({ id }) => id === store.state.tab) ?? TABS[0];

  function onKeyDown(event: KeyboardEvent): void {
    const at = TABS.indexOf(current);
    const index = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    const next = index === undefined ? undefined : TABS.at(index % TABS.length);
    if (!next) return;
    event.preventDefault();
    store.setTab(next.id);
    document.getElementById(`tab-${next.id}`)?.focus();
  }

  return (
    <>
      {shown && (
        <div class="tab-bar">
          <div role="tablist" aria-label="Views of the turn" onKeyDown={onKeyDown}>
            {TABS.map((tab) => (
              <button
                id={`tab-${tab.id}`}
                role="tab"
                aria-selected={tab === current}
                aria-controls="tab-panel"
                tabIndex={tab === current ? 0 : -1}
                onClick={() => store.setTab(tab.id)}
              >
                {tab.title}
                {Boolean(tab.count?.(shown.turn)) && <span class="count">{tab.count?.(shown.turn)}</span>}
              </button>
            ))}
          </div>
          {current.Aside && <current.Aside store={store} shown={shown} />}
        </div>
      )}
      <div class="tabs">
        <Ruler gutter="gutter" onColumns={(columns) => store.setColumns(columns)} />
        <Ruler gutter="line-number" onColumns={(columns) => store.setTextColumns(columns)} />
        {shown && (
          <div id="tab-panel" class="tab-panel" role="tabpanel" aria-labelledby={`tab-${current.id}`}>
            <current.Panel key={shown.id} store={store} shown={shown} />
          </div>
        )}
        {shown && current.id === 'flow' && <Results key={shown.id} store={store} shown={shown} />}
      </div>
    </>
  );
}
