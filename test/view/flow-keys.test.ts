import { expect, it } from 'vitest';
import { FlowLayout } from '../../src/view/flow-layout';
import { turnOf } from './turns';

it("keeps a tag on one row with its key, under the key's label", () => {
  const text = '<tool_call>\n<function=f>\n<parameter=a>\n1\n</parameter>\n<parameter=b>\n2\n</parameter>\n';
  const rows = new FlowLayout(turnOf([{ type: 'text', text }]), 80).rows(0, 20);
  const openings = rows
    .filter(({ opens, band }) => opens && band === 'argument')
    .map(({ label, cells }) => [label, text.slice(cells[0]!.start, cells.at(-1)!.end)]);
  expect(openings).toEqual([
    ['a', '<parameter=a>\n'],
    ['b', '<parameter=b>\n'],
  ]);
});
