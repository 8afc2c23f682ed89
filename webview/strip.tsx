/** Surprise over the whole turn, with the findings marked. */
import type { JSX } from 'preact';
import { Icon } from './icon';
import { isFault } from './store';
import type { TabProps } from './token-list';

/** A bar is full at this many bits, which is a probability of 1.6%. */
const FULL_BITS = 6;
const HEIGHT = 30;
/** A click this near a finding means the finding, as one pixel can stand for a thousand tokens. */
const SNAP_PIXELS = 6;

function bars(surprise: (number | null)[], known: boolean): string {
  const inset = surprise.length > 120 ? 0 : 0.06;
  return surprise
    .map((bits, bin) => {
      if ((bits !== null) !== known) return '';
      if (bits === null) return `M${bin} ${HEIGHT - 1}h1`;
      const height = 2 + (HEIGHT - 2) * Math.min(1, bits / FULL_BITS);
      return `M${bin + inset} ${HEIGHT}v${-height}h${1 - 2 * inset}v${height}z`;
    })
    .join('');
}

export function Strip({ store, shown: { turn } }: TabProps): JSX.Element | null {
  const { tokenCount, surprise } = turn;
  if (tokenCount === turn.withheldCount) return null;
  const selected = store.state.selection?.token ?? null;
  const faults = turn.findings
    .filter(isFault)
    .flatMap(({ token, severity }) => (token === null ? [] : { token, severity }));
  const left = (token: number): { left: string } => ({ left: `${((token + 0.5) / tokenCount) * 100}%` });

  function select(token: number): void {
    const inRange = Math.min(Math.max(token, 0), tokenCount - 1);
    store.select({ token: inRange, offset: null }, 'center');
  }

  function point(event: PointerEvent, element: HTMLElement): void {
    const box = element.getBoundingClientRect();
    const position = ((event.clientX - box.left) / box.width) * tokenCount;
    const reach = (SNAP_PIXELS / box.width) * tokenCount;
    select(
      faults.find(({ token }) => Math.abs(token + 0.5 - position) < reach)?.token ?? Math.floor(position),
    );
  }

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.ceil(tokenCount / 10);
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -page, PageUp: page };
    const step = { ...steps, Home: -tokenCount, End: tokenCount }[event.key];
    if (step === undefined || event.altKey) return;
    event.preventDefault();
    select((store.state.selection?.token ?? 0) + step);
  }

  return (
    <div class="strip">
      <span class="strip-title" aria-hidden>
        Surprise
      </span>
      <div
        class="strip-track"
        role="slider"
        tabIndex={0}
        aria-label="Position in the turn"
        aria-valuemin={0}
        aria-valuemax={tokenCount - 1}
        aria-valuenow={selected ?? 0}
        aria-valuetext={selected === null ? 'No token selected' : `Token ${selected}`}
        title="The taller the bar, the less likely the token; dotted where unknown. Click or drag to move."
        onKeyDown={onKeyDown}
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          point(event, event.currentTarget);
        }}
        onPointerMove={(event) => {
          if (event.currentTarget.hasPointerCapture(event.pointerId)) point(event, event.currentTarget);
        }}
      >
        <svg viewBox={`0 0 ${surprise.length} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden>
          <path class="bars" d={bars(surprise, true)} />
          <path class="no-bars" d={bars(surprise, false)} />
        </svg>
        {selected !== null && selected < tokenCount && <span class="strip-cursor" style={left(selected)} />}
        {faults.map(({ token, severity }) => (
          <span class="strip-finding" style={left(token)}>
            <Icon name={severity} />
          </span>
        ))}
      </div>
    </div>
  );
}
