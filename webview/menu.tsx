/** A button that opens a short list of commands. */
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon } from './icon';

export interface MenuItem {
  title: string;
  keys?: string;
  /** Set in a menu that picks one of its items. */
  checked?: boolean;
  /** Why it cannot be chosen just now. */
  obstacle: string | null;
  run: () => void;
}

export function Menu(props: { label: string; items: MenuItem[]; children: ComponentChildren }): JSX.Element {
  const { label, items, children } = props;
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const entries = (): HTMLElement[] => [...(list.current?.querySelectorAll('button') ?? [])];
  const checkedAt = items.findIndex(({ checked }) => checked);
  useLayoutEffect(() => entries()[Math.max(0, checkedAt)]?.focus(), [open]);

  function close(): void {
    button.current?.focus();
    setOpen(false);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const at = entries().indexOf(event.target as HTMLElement);
    const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (event.key === 'Escape') close();
    else if (next === undefined) return;
    else
      entries()
        .at(next % items.length)
        ?.focus();
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div
      class="menu"
      onFocusOut={({ currentTarget, relatedTarget }) => {
        if (!currentTarget.contains(relatedTarget as Node | null)) setOpen(false);
      }}
    >
      <button
        ref={button}
        class="tool"
        aria-label={label}
        title={label}
        aria-haspopup="menu"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        {children}
      </button>
      {open && (
        <div ref={list} class="popup" role="menu" aria-label={label} onKeyDown={onKeyDown}>
          {items.map(({ title, keys, checked, obstacle, run }) => (
            <button
              role={checked === undefined ? 'menuitem' : 'menuitemradio'}
              aria-checked={checked}
              tabIndex={-1}
              aria-label={title}
              aria-description={obstacle ?? undefined}
              aria-disabled={obstacle !== null}
              onMouseMove={(event) => event.currentTarget.focus()}
              onClick={() => {
                if (obstacle !== null) return;
                close();
                run();
              }}
            >
              <span>{title}</span>
              {checked && <Icon name="check" />}
              {keys && <span class="keys">{keys}</span>}
              {obstacle !== null && <small>{obstacle}</small>}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
