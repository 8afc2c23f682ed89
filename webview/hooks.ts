import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

export function useRedraw(): () => void {
  const [, redraw] = useState(0);
  return () => redraw((count) => count + 1);
}

/** Calls `measure` at once, and whenever one of the elements changes size. */
export function useResize(refs: RefObject<HTMLElement | null>[], measure: () => void): void {
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    for (const { current } of refs) if (current) observer.observe(current);
    measure();
    return () => observer.disconnect();
  }, []);
}

/** The latest answer to a query, asked again when `inputs` change. The last answer stands meanwhile. */
export function useAnswer<T>(
  ask: () => Promise<T | undefined> | undefined,
  inputs: unknown[],
): T | undefined {
  const [answer, setAnswer] = useState<T>();
  const order = useRef({ asked: 0, answered: 0 }).current;
  useEffect(() => {
    const serial = ++order.asked;
    void Promise.resolve(ask()).then((value) => {
      if (serial < order.answered) return;
      order.answered = serial;
      setAnswer(value);
    });
  }, inputs);
  return answer;
}
