import { expect, it } from 'vitest';
import { judgeShift } from '../../src/experiments/verify/shift';

/** Open choices that each moved by that share of their doubt. */
const choices = (count: number, shift: number) =>
  Array.from({ length: count }, () => ({ moved: shift * 0.4, doubt: 0.4 }));
const certain = (count: number) => Array.from({ length: count }, () => ({ moved: 0, doubt: 0 }));
const turn = (along, more = {}) => ({ along, weight: 1, dated: false, ...more });
const hasMoved = (turns, controls = []) => judgeShift(turns, controls).hasMoved;

it('passes rounding however long the capture is, and wants more of a few tokens than of many', () => {
  expect(hasMoved([turn(choices(50_000, 0.1))])).toBe(false);
  expect(hasMoved([turn(choices(1, 0.25))])).toBe(false);
  expect(hasMoved([turn(choices(20, 0.25))])).toBe(true);
});

it('is not diluted by certain tokens', () => {
  expect(hasMoved([turn([...choices(5, 0.4), ...certain(5000)])])).toBe(true);
});

it('counts the copies of one request once', () => {
  const copies = (weight: number) => Array.from({ length: 20 }, () => turn(choices(1, 0.25), { weight }));
  expect(hasMoved(copies(1))).toBe(true);
  expect(hasMoved(copies(1 / 20))).toBe(false);
});

it('finds one turn, or one token, that moved among many that did not', () => {
  const still = turn(choices(500, 0.02));
  expect(hasMoved([still, turn(choices(10, 0.25))])).toBe(false);
  expect(hasMoved([still, turn(choices(10, 0.5))])).toBe(true);
  expect(hasMoved([turn([...choices(500, 0.02), ...choices(1, 1)])])).toBe(true);
  expect(hasMoved([turn([...choices(500, 0.1), ...choices(1, 1)])])).toBe(false);
});

it('allows for a server that differs from itself, and for another date in the prompt', () => {
  const along = choices(50, 0.25);
  expect(hasMoved([turn(along)], choices(20, 0.02))).toBe(true);
  expect(hasMoved([turn(along)], choices(20, 0.12))).toBe(false);
  expect(hasMoved([turn(along, { dated: true })])).toBe(false);
  expect(hasMoved([turn(choices(50, 0.5), { dated: true })])).toBe(true);
});
