import { expect, test } from 'vitest';
import { captureChildren, turnNodes } from '../../../src/extension/sidebar/nodes';

test.each([0, 1, 99, 100, 101, 1000, 1049])('%i turns take few rows, and each is there once', (count) => {
  const rows = Array.from({ length: count }, (_, index) => ({
    id: String(index),
    turn: 0,
    file: String(index),
    summary: null,
  }));
  const children = captureChildren('capture', rows);
  const turns = children
    .flatMap((node) => (node.kind === 'range' ? turnNodes(node.path, node.first, node.rows) : [node]))
    .map((node) => node.kind === 'turn' && [node.index, node.row.file]);

  expect(children.length).toBeLessThan(120);
  expect(turns).toEqual(rows.map(({ file }, index) => [index, file]).reverse());
});
