/** Surprise over the whole turn, with the findings marked. */
import type { JSX } from 'preact';
import type { Spot } from '../src/view/model';
import { classes } from './format';
import { Icon } from './icon';
import { isHeadlineFault, spotOf } from '../src/view/faults';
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
  const { byWords, tokenCount } = turn;
  // Where no token is known it runs over the characters.
  const length = byWords ? turn.textLength : tokenCount;
  if (length === 0) return null;
  const surprise = byWords ? [null] : turn.surprise;
  const placeOf = (spot: Spot | null): number | null => (byWords ? spot?.offset : spot?.token) ?? null;
  const [selected, rangeStart] = [placeOf(store.state.selection), placeOf(store.state.rangeStart)];
  const faults = turn.findings.filter(isHeadlineFault).flatMap((finding) => {
    const place = placeOf(spotOf(finding));
    return place === null ? [] : { place, severity: finding.severity };
  });
  const share = (count: number): string => `${(count / length) * 100}%`;
  const left = (place: number): { left: string } => ({ left: share(place + 0.5) });
  const unit = byWords ? 'Character' : 'Token';

  function select(place: number): void {
    const inRange = Math.min(Math.max(place, 0), length - 1);
    const spot = byWords
      ? { token: tokenCount > 0 ? 0 : null, offset: inRange }
      : { token: inRange, offset: null };
    store.select(spot, 'center');
  }

  function point(event: PointerEvent, element: HTMLElement): void {
    const box = element.getBoundingClientRect();
    const position = ((event.clientX - box.left) / box.width) * length;
    const reach = (SNAP_PIXELS / box.width) * length;
    select(
      faults.find(({ place }) => Math.abs(place + 0.5 - position) < reach)?.place ?? Math.floor(position),
    );
  }

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.ceil(length / 10);
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -page, PageUp: page };
    const step = { ...steps, Home: -length, End: length }[event.key];
    if (step === undefined || event.altKey) return;
    event.preventDefault();
    select((placeOf(store.state.selection) ?? 0) + step);
  }

  return (
    <div class={classes('strip', byWords && 'plain')}>
      <span class="strip-title" aria-hidden>
        {byWords ? 'Position' : 'Surprise'}
      </span>
      <div
        class="strip-track"
        role="slider"
        tabIndex={0}
        aria-label="Position in the turn"
        aria-valuemin={0}
        aria-valuemax={length - 1}
        aria-valuenow={selected ?? 0}
        aria-valuetext={selected === null ? 'Nothing selected' : `${unit} ${selected}`}
        title={`${byWords ? '' : 'The taller the bar, the less likely the token; dotted where unknown. '}Click or drag to move.`}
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
        {selected !== null && store.player.showsPlayhead && (
          <span class="strip-ahead" style={{ left: share(selected + 1) }} />
        )}
        {selected !== null && rangeStart !== null && (
          <span
            class="strip-range"
            style={{
              left: share(Math.min(selected, rangeStart)),
              width: share(Math.abs(selected - rangeStart) + 1),
            }}
          />
        )}
        {selected !== null && selected < length && <span class="strip-cursor" style={left(selected)} />}
        {faults.map(({ place, severity }) => (
          <span class="strip-finding" style={left(place)}>
            <Icon name={severity} />
          </span>
        ))}
      </div>
    </div>
  );
}
