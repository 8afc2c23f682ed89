/** `npm run bench:guard -- [PATH] [PART]...`, where PATH is `agent-calls.jsonl.gz`. */
import { resolve } from 'node:path';
import { startVitest } from 'vitest/node';

const words = process.argv.slice(2);
const corpus = words.find((word) => word.endsWith('.gz'));
if (corpus) process.env.TOKENSCOPE_AGENT_CALLS = resolve(corpus);
else console.log('Healthy turns are not measured without the path of agent-calls.jsonl.gz.');

await startVitest(
  'test',
  words.filter((word) => word !== corpus),
  { config: 'test/bench/speed.config.mts', include: ['test/bench/guard/*.run.ts'], watch: false },
);
