/** False alarms and catches of the rules on values. docs/benchmarks.md gives the method. */
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { measureAgentCalls } from './agent-calls';
import { reportSingleCalls } from './single-calls';

const { values: options, positionals } = parseArgs({
  options: { list: { type: 'boolean' }, unseen: { type: 'boolean' } },
  allowPositionals: true,
});
const path = resolve(process.env.INIT_CWD ?? '.', positionals[0] ?? '');
const agentCalls = path.endsWith('.gz') ? path : join(path, 'agent-calls.jsonl.gz');
const hasSingleCalls = ['calls.jsonl', 'commands.txt'].every((name) => existsSync(join(path, name)));
if (positionals.length !== 1 || !(hasSingleCalls || existsSync(agentCalls))) {
  console.error(
    'Give agent-calls.jsonl.gz, or the folder that holds it, calls.jsonl and commands.txt: npm run bench:corpus -- PATH [--unseen] [--list]',
  );
  process.exit(2);
}

function reportAgentCalls(part) {
  const { calls, alarms, kinds, listed } = measureAgentCalls(agentCalls, part);
  if (options.list) console.log(listed.join('\n'));
  return [
    [
      calls > 0 && alarms < calls / 1000,
      `${alarms} false alarms in ${calls} agents' calls of the ${part} part (under 1 in 1,000)`,
    ],
    ...kinds.map(({ name, goal, injected, caught }) =>
      injected === 0
        ? [null, `${name}: the ${part} part has no such value`]
        : [
            caught >= goal * injected,
            `${name}: ${caught} of ${injected} caught, ${((100 * caught) / injected).toFixed(1)}% (at least ${100 * goal}%)`,
          ],
    ),
  ];
}

const verdicts = [
  ...(hasSingleCalls ? reportSingleCalls(path, options.list) : []),
  ...(existsSync(agentCalls) ? reportAgentCalls(options.unseen ? 'unseen' : 'tuning') : []),
];
for (const [met, text] of verdicts)
  console.log(`${met === null ? 'not measured' : met ? 'met' : 'MISSED'}: ${text}`);
process.exitCode = verdicts.some(([met]) => met === false) ? 1 : 0;
