import { expect, test } from 'vitest';
import { call, ofType, readRecords } from '../proxy/harness';
import { startRealModel } from '../model/real-model';
import { startProxy } from '../support/cli';
import { figure, median, quartiles } from './figures';

/** The model's own speed drifts by more than the target allows, so the rounds are short and many. */
const TOKENS = 32;
/** As many rounds as fit, since the model's speed depends on the machine. */
const MEASURE_MS = 150_000;
/** With one seed, every run generates the same tokens. */
const REQUEST = {
  stream: true,
  seed: 1,
  max_tokens: TOKENS,
  ignore_eos: true,
  messages: [{ role: 'user', content: 'Tell a long story about a lighthouse.' }],
};

/** By the agent's clock, from its request to the reply's end, so the proxy's own questions count too. */
async function tokensPerSecond(url: string, more: object = {}) {
  const start = performance.now();
  const { text } = await call(url, { ...REQUEST, ...more });
  const seconds = (performance.now() - start) / 1000;
  expect(text).toContain(`"predicted_n":${TOKENS},`);
  expect(text.includes('"logprobs"')).toBe('n_probs' in more);
  return TOKENS / seconds;
}

test("a real model's tokens per second", async () => {
  const server = await startRealModel({ build: 9222 });
  const proxy = await startProxy({ upstream: server.url });
  const runs = [
    () => tokensPerSecond(proxy.url),
    () => tokensPerSecond(server.url, { n_probs: 10 }),
    () => tokensPerSecond(server.url),
  ];
  for (const run of runs) await run();
  const rounds: number[][] = [];
  for (const end = performance.now() + MEASURE_MS; performance.now() < end;) {
    const rates: number[] = [];
    // The order turns around, so that a drift in the machine's speed favours none.
    for (const at of rounds.length % 2 === 0 ? [0, 1, 2] : [2, 1, 0]) rates[at] = await runs[at]();
    rounds.push(rates);
  }
  for (const records of (await proxy.waitForTurns(rounds.length + 1)).map(readRecords)) {
    expect(ofType(records, 'request').added.n_probs).toBe(10);
    expect(records.filter(({ json }) => json?.choices?.[0]?.logprobs).length).toBeGreaterThan(0.9 * TOKENS);
  }

  const [proxied, direct, plain] = runs.map((_, at) => median(rounds.map((rates) => rates[at])).toFixed(1));
  const [low, kept, high] = quartiles(rounds.map(([through, same]) => through / same));
  const cost = 1 - median(rounds.map(([, same, without]) => same / without));
  const percent = (share: number) => `${(100 * share).toFixed(1)}%`;
  figure(
    'a real model through the proxy',
    `${proxied} tokens/s, ${percent(kept)} of a direct request (${direct}), quartiles ${percent(low)} and ${percent(high)}; ` +
      `n_probs itself costs ${percent(cost)} (${plain} without); ${rounds.length} rounds`,
    '97%',
    kept >= 0.97,
  );
});
