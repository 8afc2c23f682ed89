/** What has to be worked out where, as on ik_llama.cpp, a slot shows its grammar but not how it is applied. */
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { discoverGrammar } from '../../src/backends/llama/discovery';
import { generationSettingsRecords } from '../../src/apis/generation-settings';
import { scriptedRequest } from '../support/scripted-model';
import { startStandIn } from '../support/stand-in';
import { tokensOf } from '../support/turns';

const EAGER = { seed: 1, grammar: 'root ::= "<assistant>" "call"', chat_format: 'peg-native' };
const TRIGGERS = [{ type: 1, value: 'call' }];

async function discover(settings, overrides, status = 200) {
  const asked = [];
  const url = await startStandIn(async (request, response) => {
    const body = await json(request);
    asked.push(body);
    const prompt = `<${body.messages.at(-1).role}>${body.add_generation_prompt ? '<assistant>' : ''}`;
    response.writeHead(status).end(JSON.stringify({ prompt }));
  });
  const { records } = await discoverGrammar(
    { request: scriptedRequest({ seed: 1, ...overrides }), uniqueSeed: true, rivals: [] },
    Promise.resolve([{ settings, prompt: '<user><assistant>' }]),
    { upstream: { url }, model: undefined, signal: new AbortController().signal },
  );
  return {
    asked,
    turn: analyseRecords([...records, { type: 'token', index: 0, origin: 'observed', id: 1, piece: 'call' }]),
  };
}

test('an eager grammar starts after the generation prompt, and no image is sent again', async () => {
  const messages = [{ role: 'user', content: [{ type: 'image_url', image_url: { url: 'data:,' } }] }];
  const { asked, turn } = await discover(EAGER, { tool_choice: 'required', messages });
  expect(turn.grammar.generationPrompt).toBe('<assistant>');
  expect(tokensOf(turn)[0].state).toBe('active');
  expect(JSON.stringify(asked)).not.toContain('image_url');
});

test('it is left out where that prompt cannot be had', async () => {
  const { turn } = await discover(EAGER, { tool_choice: 'required' }, 500);
  expect(turn.grammar).toBeNull();
  expect(turn.notes.map(({ code }) => code)).toContain('slots-unavailable');
});

test.each([
  ['a lazy grammar', { grammar_triggers: TRIGGERS }, {}],
  ["a request's own grammar", {}, { tools: undefined, grammar: EAGER.grammar }],
  ['an older build', { chat_format: 'Kimi K2' }, { tool_choice: 'required' }],
])('%s needs no generation prompt', async (_, settings, request) => {
  const { asked } = await discover({ ...EAGER, ...settings }, request);
  expect(asked.filter((body) => 'add_generation_prompt' in body)).toEqual([]);
});

test.each([
  ["a chat's own grammar", {}, { messages: [], grammar: EAGER.grammar, grammar_lazy: true }, false],
  ["a raw request's own grammar", {}, { prompt: '', grammar: EAGER.grammar, grammar_lazy: true }, true],
  [
    'the generic format, after a turn that left its triggers',
    { chat_format: 'Generic' },
    scriptedRequest(),
    false,
  ],
])('knows whether %s is lazy', (_, settings, request, lazy) => {
  const records = generationSettingsRecords(
    { ...EAGER, grammar_triggers: TRIGGERS, ...settings },
    'slots',
    request,
  );
  expect(records.at(-1)).toMatchObject({ lazy });
});
