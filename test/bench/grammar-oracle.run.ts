/** The long run behind the figures in docs/benchmarks.md. `FIRST_SEED` moves it to other models and grammars. */
import { expect, it } from 'vitest';
import { newTallies, runRandomGrammars, runToolGrammars } from '../grammar/oracle/run';
import { describeWith } from '../support/programs';

const FIRST_SEED = Number(process.env.FIRST_SEED ?? 100);
const MODELS = 48;

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `b${build} as the oracle`, () => {
    it('agrees at over 10,000 distinct positions where something was masked', async () => {
      const tallies = newTallies();
      for (let seed = FIRST_SEED; seed < FIRST_SEED + MODELS; seed++) {
        await runRandomGrammars(build, seed, 40, tallies);
        await runToolGrammars(build, seed, 8, tallies);
      }
      const rows = Object.entries(tallies).map(([kind, tally]) => [
        kind,
        { ...tally, disagreements: tally.disagreements.length },
      ]);
      console.log(`b${build}`);
      console.table(Object.fromEntries(rows));
      const disagreements = Object.values(tallies).flatMap((tally) => tally.disagreements);
      for (const disagreement of disagreements) console.log(disagreement);
      expect(disagreements.length - tallies.streamed.disagreements.length).toBe(0);
      // Across a gap the state rests on rebuilt text, which can be wrong in a way that the grammar accepts.
      expect(tallies.streamed.disagreements.length).toBeLessThan(tallies.streamed.turns / 100);
      expect(tallies.eager.distinct + tallies.lazy.distinct + tallies.tools.distinct).toBeGreaterThan(10_000);
    });
  });
}
