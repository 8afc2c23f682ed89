/** The dialect picker, the ways to hide a finding, and the way back. A host that keeps no choices gets none. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { AUTO_DIALECT, scopeOf, type UserChoice } from '../src/view/choices';
import type { Finding } from '../src/view/model';
import { plural } from '../src/base/quote';
import { Icon } from './icon';
import type { Store } from './store';
import { Sentence } from './text';

const dialectName = (id: string): string => (id === 'openai' ? 'as the server parsed it' : id);

export function DialectPicker({ store, dialect }: { store: Store; dialect: string }): JSX.Element {
  const { choices } = store.hostState;
  if (!choices) return <span class="quiet">Dialect: {dialect === 'openai' ? 'none found' : dialect}</span>;
  const { dialects, dialectSetting, pickedDialect } = choices;
  const current = pickedDialect ?? dialectSetting;
  const pick = (id: string): void =>
    store.choose({ name: 'dialect', dialect: id === dialectSetting ? null : id });
  return (
    <label class="dialect-picker" title="How the calls in this transcript are read">
      <span class="quiet">Dialect</span>
      <select aria-label="Dialect" onChange={(event) => pick(event.currentTarget.value)}>
        <option value={AUTO_DIALECT} selected={current === AUTO_DIALECT}>
          {current !== AUTO_DIALECT ? 'auto' : `auto (${dialect === 'openai' ? 'none found' : dialect})`}
        </option>
        {dialects.map((id) => (
          <option key={id} value={id} selected={id === current}>
            {dialectName(id)}
          </option>
        ))}
      </select>
    </label>
  );
}

function ChoiceLink(props: {
  store: Store;
  choice: UserChoice;
  hint: string;
  children: string;
}): JSX.Element {
  return (
    <button class="link" title={props.hint} onClick={() => props.store.choose(props.choice)}>
      {props.children}
    </button>
  );
}

export function HideFinding({ store, finding }: { store: Store; finding: Finding }): JSX.Element | null {
  if (!store.hostState.choices) return null;
  const { rule, tool, argument } = finding;
  const dismissal = { rule, tool, argument };
  return (
    <span class="hide-finding">
      {tool !== null && (
        <ChoiceLink
          store={store}
          choice={{ name: 'dismissal', dismissal, hidden: true }}
          hint={`Hides ${rule} there, in every transcript`}
        >
          {argument === null ? 'Dismiss for this tool' : 'Dismiss for this tool and argument'}
        </ChoiceLink>
      )}
      <ChoiceLink
        store={store}
        choice={{ name: 'rule', rule, hidden: true }}
        hint={`Switches off ${rule} in every transcript`}
      >
        Switch off this rule
      </ChoiceLink>
    </span>
  );
}

export function HiddenFindings({ store }: { store: Store }): JSX.Element | null {
  const [open, setOpen] = useState(false);
  const { disabledRules = [], dismissed = [] } = store.hostState.choices ?? {};
  const counts = [
    disabledRules.length > 0 && `${plural(disabledRules.length, 'rule')} switched off`,
    dismissed.length > 0 && plural(dismissed.length, 'dismissal'),
  ].filter(Boolean);
  if (counts.length === 0) return null;
  const hint = 'Shows these findings again';
  return (
    <div class="hidden-findings">
      <button class="link" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        {counts.join(', ')}
      </button>
      {open && (
        <ul class="points">
          {disabledRules.map((rule) => (
            <li>
              <Sentence text={`${rule} is off. `} />
              <ChoiceLink store={store} choice={{ name: 'rule', rule, hidden: false }} hint={hint}>
                Switch on
              </ChoiceLink>
            </li>
          ))}
          {dismissed.map((dismissal) => (
            <li>
              <Sentence text={`${dismissal.rule} is dismissed ${scopeOf(dismissal)}. `} />
              <ChoiceLink store={store} choice={{ name: 'dismissal', dismissal, hidden: false }} hint={hint}>
                Restore
              </ChoiceLink>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
