/** A button that opens a short list of commands. */
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Icon, type IconName } from './icon';

export interface MenuItem {
  title: string;
  keys?: string;
  /** Why it cannot be chosen just now. */
  obstacle: string | null;
  run: () => void;
}

export function Menu(props: { label: string; icon: IconName; items: MenuItem[] }): JSX.Element {
  const { label, icon, items } = props;
  const [open, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const entries = (): HTMLElement[] => [...(list.current?.querySelectorAll('button') ?? [])];
  useLayoutEffect(() => entries()[0]?.focus(), [open]);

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
        <Icon name={icon} />
      </button>
      {open && (
        <div ref={list} class="popup" role="menu" aria-label={label} onKeyDown={onKeyDown}>
          {items.map(({ title, keys, obstacle, run }) => (
            <button
              role="menuitem"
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
              {keys && <span class="keys">{keys}</span>}
              {obstacle !== null && <small>{obstacle}</small>}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
