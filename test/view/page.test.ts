import { expect, test } from 'vitest';
import { summarise } from '../../src/turn/summary';
import { renderPage } from '../../src/view/page';
import { demoRecords } from './demo';
import { turnOf } from './turns';

test('turns that together are too large for a page are refused', () => {
  const turn = turnOf(demoRecords());
  const summary = () => ({ ...summarise(turn), tokenCount: 500_000 });
  const render = (turnCount: number) =>
    renderPage(
      { title: 'week', turnCount, idOf: String, turn: () => turn, summary },
      { script: '', style: '' },
      'abc',
    );
  expect(render(2)).toContain('checkout');
  expect(() => render(3)).toThrow('week has more than the 1,200,000 tokens that fit in one page');
});
