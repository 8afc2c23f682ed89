import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { AnalysedTurn, Gap, Token } from '../../src/turn/types';
import { header } from '../../src/trace/records';
import { FlowLayout } from '../../src/view/flow-layout';
import type { FlowRow } from '../../src/view/model';
import { END, GrowingSource, KIMI_CALL, tokenRecords, turnOf, words } from './turns';

const textOf = (row: FlowRow) => row.cells.flatMap((cell) => cell.runs.map((run) => run.text)).join('');
const allRows = (layout: FlowLayout) => layout.rows(0, layout.rowCount);
const rowsOf = (turn: AnalysedTurn, columns = 80) => allRows(new FlowLayout(turn, columns));

const piece = fc.oneof(
  fc.constantFrom(
    ...KIMI_CALL,
    '\n',
    '\n\n  ',
    '',
    '<|tool',
    '_call_end|>',
    '\u202e',
    '漢字',
    'x'.repeat(70),
    null,
  ),
  fc.constantFrom([0xf0, 0x9f], [0xa7, 0xb9]),
  fc.string({ unit: 'grapheme', maxLength: 5 }),
);
const pieces = fc
  .tuple(fc.nat(KIMI_CALL.length), fc.array(piece, { maxLength: 60, size: 'max' }))
  .map(([known, rest]) => [...KIMI_CALL.slice(0, known), ...rest]);
const columns = fc.integer({ min: 16, max: 90 });

describe('the rows of Flow', () => {
  it('gives each part of the reply its band, and keeps tokens whole', () => {
    const rows = rowsOf(turnOf(tokenRecords(KIMI_CALL)), 120).filter((row) => row.band !== 'marker');
    expect(rows.map((row) => row.label)).toEqual(['reasoning', 'answer', 'run', 'command', 'env']);
    expect(textOf(rows[3]!)).toBe('command":"ls -l", "');
    expect(rows[3]!.cells[2]!.runs).toMatchObject([
      { text: '"', kind: 'syntax' },
      { text: 'ls', kind: 'value' },
    ]);
  });

  it('shows all the text and every position exactly once, and finds each again', () => {
    fc.assert(
      fc.property(pieces, columns, (list, width) => {
        const turn = turnOf(tokenRecords(list));
        const layout = new FlowLayout(turn, width);
        const rows = allRows(layout);
        expect(rows.map(textOf).join('')).toBe(turn.text);
        let next = 0;
        for (const [number, row] of rows.entries()) {
          expect(textOf(row).isWellFormed()).toBe(true);
          for (const cell of row.cells) {
            expect(layout.rowOf({ token: cell.token, offset: cell.start })).toBe(number);
            if (!cell.leads) continue;
            expect(cell.token).toBe(next);
            next += cell.withheld || 1;
          }
        }
        expect(next).toBe(turn.tokens.count);
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  it('is the same when laid out token by token as when laid out at once', () => {
    fc.assert(
      fc.property(pieces, columns, (list, width) => {
        const source = new GrowingSource();
        source.push([header('import')]);
        const layout = new FlowLayout(source.turn(0), width);
        for (const record of [...tokenRecords(list), END]) {
          source.push([record]);
          layout.update(source.turn(0));
          expect(JSON.stringify(allRows(layout))).toBe(JSON.stringify(rowsOf(source.turn(0), width)));
        }
      }),
      { seed: 2, numRuns: 100 },
    );
  });

  it('reads only the last rows again when a long turn grows', () => {
    const source = new GrowingSource();
    source.push([header('import'), ...words(20_000)]);
    const layout = new FlowLayout(source.turn(0), 80);
    const before = layout.rowCount;
    source.push(words(50, 20_000));
    const turn = source.turn(0);
    let reads = 0;
    const tokens = Object.assign(Object.create(turn.tokens), {
      at: (at: number) => (reads++, turn.tokens.at(at)),
    });
    layout.update({ ...turn, tokens });
    expect(layout.rowCount).toBeGreaterThan(before);
    expect(reads).toBeLessThan(150);
  });

  it('wraps text that has no tokens at spaces and newlines', () => {
    const rows = rowsOf(turnOf([{ type: 'text', text: 'one two three four five\n\nsix' }]), 16);
    expect(rows.map(textOf)).toEqual(['one two three ', 'four five\n\n', 'six']);
    expect(rows[0]!.cells).toMatchObject([{ token: null, inferred: false }]);
  });

  it('counts once a gap that covers many bands and rows', () => {
    const turn = turnOf(tokenRecords(KIMI_CALL));
    const gap: Gap = { first: 0, count: 27, start: 0, end: turn.text.length, reason: null };
    const at = (index: number): Token => ({ ...turn.tokens.at(index), gap, origin: 'withheld' });
    const rows = rowsOf({ ...turn, tokens: Object.assign(Object.create(turn.tokens), { at }) }, 40);
    const cells = rows.flatMap((row) => row.cells);
    expect(rows.map((row) => row.label)).toEqual(expect.arrayContaining(['reasoning', 'run', 'env']));
    expect(rows.map(textOf).join('')).toBe(turn.text);
    expect(cells.filter((cell) => cell.leads)).toHaveLength(1);
    expect(cells.every((cell) => cell.inferred && cell.withheld === 27)).toBe(true);
  });

  it('stands in for a token that is part of a character', () => {
    const [row] = rowsOf(
      turnOf(
        tokenRecords([
          [0xf0, 0x9f],
          [0xa7, 0xb9],
        ]),
      ),
    );
    expect(row!.cells).toMatchObject([{ standIn: '<0xF0><0x9F>' }, { runs: [{ text: '🧹' }] }]);
  });

  it('moves over a gap in one step, and stops at the ends', () => {
    const layout = new FlowLayout(turnOf(tokenRecords(['a', null, null, 'b\n', 'c', 'd'])), 80);
    const move = (token: number, rows: number, cells: number) =>
      layout.move({ token, offset: null }, rows, cells)?.token;
    expect([move(0, 0, 1), move(2, 0, 1), move(3, 0, 1), move(4, 0, -1)]).toEqual([1, 3, 4, 3]);
    expect([move(0, 0, -1), move(5, 0, 1), move(0, 1, 0), move(0, 99, 0), move(5, -99, 0)]).toEqual([
      0, 5, 4, 5, 0,
    ]);
  });
});
