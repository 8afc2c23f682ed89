/** False alarms and catches of the rules on values: `npm run bench:corpus -- PATH [--list]`. */
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathLabel } from '../../src/dialects/values';
import { parseRequest } from '../../src/apis/conversation';
import { describeArgument } from '../../src/rules/values/shape/roles';
import { FIRST_BATCH, measure, SECOND_BATCH, VALUE_RULES } from '../rules/punctuation-first';
import { faultsOf, parsedCallTurn, toolOf } from '../support/turns';

const STRAYS = ['.', ':', ',', '=', '>', '"', "'", '\u200b'];
const given = process.argv.slice(2).find((argument) => argument !== '--list');
const folder = resolve(process.env.INIT_CWD ?? '.', given ?? '');
if (!given || !['calls.jsonl', 'commands.txt'].every((name) => existsSync(join(folder, name)))) {
  console.error(
    'Give the folder that holds calls.jsonl and commands.txt: npm run bench:corpus -- PATH [--list]',
  );
  process.exit(2);
}
const lines = (name) => readFileSync(join(folder, name), 'utf8').split('\n').filter(Boolean);

function* strings(value, path = []) {
  if (typeof value === 'string') yield { path, text: value };
  else if (value && typeof value === 'object')
    for (const [key, inner] of Object.entries(value))
      yield* strings(inner, [...path, Array.isArray(value) ? Number(key) : key]);
}

function replaced(args, path, text) {
  const copy = structuredClone(args);
  path.slice(0, -1).reduce((at, step) => at[step], copy)[path.at(-1)] = text;
  return copy;
}

function* samples() {
  for (const line of lines('calls.jsonl')) {
    const { messages, tools, calls } = JSON.parse(line);
    for (const call of calls) yield { name: call.name, args: call.arguments, request: { messages, tools } };
  }
  // No message names these commands, so only their form can speak.
  const request = { messages: [], tools: [toolOf('bash', { command: { type: 'string' } })] };
  for (const command of lines('commands.txt')) yield { name: 'bash', args: { command }, request };
}

/** The corpus has few paths in calls, so those in its commands are each named by a user and then read. */
function* pathSamples() {
  const words = lines('commands.txt').flatMap((command) => command.split(/\s+/));
  const tools = [toolOf('read_file', { path: { type: 'string' } })];
  for (const path of new Set(
    words.filter((word) => /^(?:[\w.~-]*(?:\/[\w.-]+)+\/?|[\w-]+\.[a-z]{1,4})$/.test(word)),
  ))
    yield {
      name: 'read_file',
      args: { path },
      request: { messages: [{ role: 'user', content: `What is in ${path} now?` }], tools },
      row: 'path (from commands)',
    };
}

const rows = {};
const listed = [];
for (const { name, args, request, row } of [...samples(), ...pathSamples()]) {
  const faults = (changed, label) =>
    faultsOf(parsedCallTurn(name, changed, request)).filter(({ argument }) => argument === label);
  const { tools, conversation } = parseRequest(request);
  for (const { path, text } of strings(args)) {
    const label = pathLabel(path);
    const { role, allowed } = describeArgument(name, tools?.get(name), path);
    const counts = (rows[row ?? role] ??= { values: 0, alarms: 0, injected: 0, caught: 0 });
    counts.values++;
    if (faults(args, label).some(({ rule }) => VALUE_RULES.includes(rule))) {
      counts.alarms++;
      listed.push(`false alarm, ${role}: ${JSON.stringify(text)}`);
    }
    const named = role === 'path' && conversation.some((said) => said.text.includes(text));
    if (text === '' || !(role === 'command' || role === 'url' || allowed.includes(text) || named)) continue;
    for (const stray of STRAYS) {
      counts.injected++;
      if (faults(replaced(args, path, stray + text), label).some(({ rule }) => rule === 'anomalous-prefix'))
        counts.caught++;
      else listed.push(`missed, ${role}: ${JSON.stringify(stray + text)}`);
    }
  }
}

const sum = (key) => Object.values(rows).reduce((total, counts) => total + counts[key], 0);
const all = {
  values: sum('values'),
  alarms: sum('alarms'),
  injected: sum('injected'),
  caught: sum('caught'),
};
const share = ({ caught, injected }) => (injected ? `${((100 * caught) / injected).toFixed(2)}%` : '');
if (process.argv.includes('--list')) console.log(listed.join('\n'));
console.table(
  Object.fromEntries(
    Object.entries({ ...rows, all }).map(([role, counts]) => [role, { ...counts, share: share(counts) }]),
  ),
);

const verdicts = [
  [
    all.alarms <= all.values / 1000,
    `${((1000 * all.alarms) / all.values).toFixed(2)} false alarms per 1,000 values (at most 1)`,
  ],
  [all.caught >= 0.98 * all.injected, `${share(all)} of stray characters caught (at least 98%)`],
  ...Object.entries({ first: FIRST_BATCH, second: SECOND_BATCH }).map(([name, batch]) => {
    const { count, flagged } = measure(batch);
    return [
      flagged.length <= count / 100,
      `${flagged.length} of ${count} punctuation-first values flagged in the ${name} batch (at most 1%) ${flagged.join(', ')}`,
    ];
  }),
];
for (const [met, text] of verdicts) console.log(`${met ? 'met' : 'MISSED'}: ${text}`);
process.exitCode = verdicts.every(([met]) => met) ? 0 : 1;
