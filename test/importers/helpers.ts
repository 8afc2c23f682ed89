import { analyseRecords } from '../../src/analysis/analyse';
import { Import } from '../../src/importers/import';

/** Each turn's records, from bytes that arrive `size` at a time. */
export function recordsOf(content, size = Infinity) {
  const bytes = Buffer.from(content);
  const turns = [];
  const reader = new Import((turn, record) => (turns[turn] ??= []).push(record));
  for (let at = 0; at < bytes.length; at += size) reader.push(bytes.subarray(at, at + size));
  reader.end();
  return turns;
}

export const turnsOf = (content) => recordsOf(content).map((records) => analyseRecords(records));

/** For each turn, the `command` of each of its calls. */
export const commandsOf = (content) =>
  turnsOf(content).map(({ calls }) => calls.map((call) => call.arguments.command));

export const rulesOf = (turn) => turn.findings.map(({ rule }) => rule);

export const skipsOf = (content) =>
  turnsOf(content).flatMap(({ notes }) =>
    notes.filter(({ code }) => code === 'bad-line').map(({ message }) => message),
  );

export const pretty = (value) => JSON.stringify(value, null, 2);
export const lines = (...values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');

export const user = (content) => ({ role: 'user', content });

export function assistant(command) {
  const call = { name: 'bash', arguments: JSON.stringify({ command }) };
  return { role: 'assistant', content: null, tool_calls: [{ id: 'c1', type: 'function', function: call }] };
}

export const response = (command) => ({
  id: 'same',
  choices: [{ index: 0, finish_reason: 'tool_calls', message: assistant(command) }],
});

export const pair = (command) => ({ request: { messages: [user('Go.')] }, response: response(command) });

export const hermesCall = (command) =>
  `<tool_call>\n{"name": "bash", "arguments": ${JSON.stringify({ command })}}\n</tool_call>`;
