import type { ComponentType, JSX } from 'preact';
import type { TurnOverview } from '../src/view/model';
import { Experiments } from './experiments';
import { Flow, FlowLegend } from './flow';
import { GrammarTab } from './grammar-tab';
import { PromptTab } from './prompt-tab';
import { Ruler } from './ruler';
import { SidesTab } from './sides-tab';
import type { Store } from './store';
import { Table } from './table';
import type { TabProps } from './token-list';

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
    <div class="tabs">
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
      <Ruler gutter="gutter" onColumns={(columns) => store.setColumns(columns)} />
      <Ruler gutter="line-number" onColumns={(columns) => store.setTextColumns(columns)} />
      {shown && (
        <div id="tab-panel" class="tab-panel" role="tabpanel" aria-labelledby={`tab-${current.id}`}>
          <current.Panel key={shown.id} store={store} shown={shown} />
        </div>
      )}
    </div>
  );
}
