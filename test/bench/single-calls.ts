/** False alarms and catches of the rules on values, on calls and commands that have little or no history. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathLabel } from '../../src/dialects/values';
import { parseRequest } from '../../src/apis/conversation';
import { describeArgument } from '../../src/rules/values/shape/roles';
import { FIRST_BATCH, measure, SECOND_BATCH, VALUE_RULES } from '../rules/punctuation-first';
import { faultsOf, parsedCallTurn, toolOf } from '../support/turns';
import { replaced, strings } from './call-values';

const STRAYS = ['.', ':', ',', '=', '>', '"', "'", '\u200b'];
const lines = (folder, name) => readFileSync(join(folder, name), 'utf8').split('\n').filter(Boolean);

function* samples(folder) {
  for (const line of lines(folder, 'calls.jsonl')) {
    const { messages, tools, calls } = JSON.parse(line);
    for (const call of calls) yield { name: call.name, args: call.arguments, request: { messages, tools } };
  }
  // No message names these commands, so only their form can speak.
  const request = { messages: [], tools: [toolOf('bash', { command: { type: 'string' } })] };
  for (const command of lines(folder, 'commands.txt')) yield { name: 'bash', args: { command }, request };
}

/** The corpus has few paths in calls, so those in its commands are each named by a user and then read. */
function* pathSamples(folder) {
  const words = lines(folder, 'commands.txt').flatMap((command) => command.split(/\s+/));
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

/** Prints the table, and returns each goal with whether it is met. */
export function reportSingleCalls(folder, list) {
  const rows = {};
  const listed = [];
  for (const { name, args, request, row } of [...samples(folder), ...pathSamples(folder)]) {
    const faults = (changed, label) =>
      faultsOf(parsedCallTurn(name, changed, request)).filter(({ argument }) => argument === label);
    const { tools, conversation } = parseRequest(request);
    for (const { path, text } of strings(args)) {
      const label = pathLabel(path);
      const { role, allowed } = describeArgument(name, tools?.get(name), path);
      const counts = (rows[row ?? role] ??= { values: 0, alarms: 0, injected: 0, caught: 0 });
      counts.values++;
      if (faults(args, label).some(({ rule }) => [...VALUE_RULES, 'double-encoded'].includes(rule))) {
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
  if (list) console.log(listed.join('\n'));
  console.table(
    Object.fromEntries(
      Object.entries({ ...rows, all }).map(([role, counts]) => [role, { ...counts, share: share(counts) }]),
    ),
  );

  return [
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
}
