/** Plants faults of known cause in a real model's requests. At a few tokens a second, each takes minutes. */
import { afterAll, beforeAll, test } from 'vitest';
import { printTable, provePlanted } from '../bench/planted-table';
import { calling, result, user } from '../support/runs';
import { CAPABLE_MODEL, startRealModel } from './real-model';

const parameters = { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] };

function reading(path: string, fields: object) {
  const example = calling(['c0', 'unused']);
  example.tool_calls[0].function = { name: 'read_file', arguments: '{"path": "LICENSE"}' };
  return {
    messages: [user('Read LICENSE'), example, result('c0', 'MIT'), user(`Read ${path}`)],
    tools: [{ type: 'function', function: { name: 'read_file', parameters } }],
    ...{ temperature: 0, max_tokens: 60, ...fields },
  };
}

const PATH = 'apps/shipping/label_printer_v3.py';
const PLANTED: [string, string, object][] = [
  ['DRY', 'sampler', reading(PATH, { dry_multiplier: 2, dry_penalty_last_n: -1 })],
  ['A short limit', 'client', reading(PATH, { max_tokens: 22 })],
  ['A penalty', 'sampler', reading(PATH, { repeat_penalty: 2, repeat_last_n: 512 })],
];

let server;
beforeAll(async () => {
  server = await startRealModel({ build: 9222 }, CAPABLE_MODEL);
});
test.each(PLANTED)('%s (%s)', (fault, cause, request) => provePlanted(fault, cause, server, [request]));
afterAll(printTable);
