import { firstWhere } from '../turn/column';

/** The last index at which `holds` is true, given that it is true up to some index and false after; -1 if none. */
export function lastWhere<T>(items: readonly T[], holds: (item: T) => boolean): number {
  return firstWhere(items.length, (index) => !holds(items[index] as T)) - 1;
}
