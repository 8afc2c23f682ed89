import { expect, test } from 'vitest';
import { Column } from '../../src/turn/column';

test('a column keeps every number as it grows over several pages', () => {
  const column = new Column(Int32Array);
  const plain = Array.from({ length: 200_000 }, (_, at) => at * 3 + 1);
  for (const value of plain) column.push(value);
  for (const at of [0, 65_535, 65_536, 199_999]) column.set(at, (plain[at] = -at));
  expect(column.length).toBe(plain.length);
  expect(plain.findIndex((value, at) => column.get(at) !== value)).toBe(-1);
  expect([-1, NaN, 10_000_000].map((at) => column.get(at))).toEqual([NaN, NaN, NaN]);
});
