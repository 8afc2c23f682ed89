import { expect, test } from 'vitest';
import { CureSearch } from '../../src/experiments/proof/search';

const COOL = { layer: 'sampler', label: 'Cool', hooks: [{ hook: 'set', fields: { temperature: 0 } }] };
const SUSPECT = {
  settings: { temperature: 1.5 },
  turn: { tokens: { count: 0 } },
  finding: { rule: 'altered-copy', call: 0, range: null },
};

/** Every trial has been saved, so no server is asked. */
function searchWith(faultySeeds: Record<string, number[]>) {
  const trials = Object.entries(faultySeeds).flatMap(([change, faulty]) =>
    Array.from({ length: 80 }, (_, seed) => {
      const outcome = faulty.includes(seed) ? 'fault' : 'right';
      return { change, seed, outcome, reply: outcome, text: '' };
    }),
  );
  return new CureSearch({ context: {} }, SUSPECT, [COOL], trials);
}

test.each([
  { odds: true, cool: [], cures: 1 },
  { odds: false, cool: [], cures: 0 },
  { odds: true, cool: [25], cures: 0 },
])(
  'a fault that comes again, but too seldom to count, has $cures cures with odds $odds and faults $cool under the change',
  async ({ odds, cool, cures }) => {
    const search = searchWith({ 'The same request again': [0, 1, 2, 30, 50], Cool: cool });
    await search.run(odds ? COOL : undefined);
    expect(search.cures).toHaveLength(cures);
  },
);
