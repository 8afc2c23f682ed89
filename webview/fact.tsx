import type { ComponentChildren, JSX } from 'preact';
import { classes, UNKNOWN } from './format';

/** One entry of a `<dl>`. */
export function Fact({ name, children }: { name: string; children: ComponentChildren }): JSX.Element {
  return (
    <div>
      <dt>{name}</dt>
      <dd class={classes(children === UNKNOWN && 'unknown')}>{children}</dd>
    </div>
  );
}
