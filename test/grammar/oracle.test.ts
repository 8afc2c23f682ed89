/** The short form of `npm run bench:grammar`. */
import { expect, it } from 'vitest';
import { describeWith } from '../support/programs';
import { newTallies, runRandomGrammars, runToolGrammars } from './oracle/run';

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `b${build} as the oracle`, () => {
    it.each([
      ['eager', 2],
      ['lazy', 3],
    ] as const)('agrees on random %s grammars', async (kind, seed) => {
      const tallies = newTallies();
      await runRandomGrammars(build, seed, 30, tallies);
      expect(tallies[kind].disagreements).toEqual([]);
      expect(tallies[kind].masked).toBeGreaterThan(60);
    });

    it("agrees on the server's own grammars, and claims nothing false across a stream's gaps", async () => {
      const tallies = newTallies();
      for (const seed of [0, 1, 2]) await runToolGrammars(build, seed, 4, tallies);
      expect([...tallies.tools.disagreements, ...tallies.streamed.disagreements]).toEqual([]);
      expect(tallies.tools.masked).toBeGreaterThan(150);
      expect(tallies.tools.undecided).toBe(0);
      expect(tallies.streamed.positions).toBeGreaterThan(0);
    });
  });
}
