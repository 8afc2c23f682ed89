import { describe, expect, test } from 'vitest';
import { advise } from '../../src/rules/advice/advise';
import { SERVER_TERMS } from '../../src/rules/advice/servers';
import { STEPS } from '../../src/rules/advice/steps';
import { dialectById } from '../../src/dialects/registry';
import { RULES } from '../../src/rules/registry';
import { BASH, delivered, hermesCall, turnOf } from './harness';

const XML_CALL =
  '<tool_call>\n<function=bash>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>';
const reply = (top, choice = {}) => ({
  model: 'm',
  ...top,
  choices: [{ finish_reason: 'stop', message: { role: 'assistant', content: XML_CALL }, ...choice }],
});

test("a rule's own sentences name no server's flag, as they are said on every server", () => {
  const steps = RULES.flatMap(({ advice, adviceByKind = {}, adviceByCause = {} }) =>
    [advice, ...Object.values(adviceByKind), ...Object.values(adviceByCause)].flat(),
  );
  expect(steps.filter((step) => /`-|Modelfile|OLLAMA_|num_ctx/.test(step))).toEqual([]);
});

test.each([
  ['mainline', /Modelfile|OLLAMA|tool-call-parser|`--chat-template`/],
  ['fork', /Modelfile|OLLAMA|tool-call-parser|swa-full/],
  ['ollama', /`-/],
  ['vllm', /jinja|template-file|Modelfile|`-c`|ngl/],
  ['sglang', /jinja|template-file|Modelfile|`-c`|max-model-len/],
  ['lm-studio', /`-|Modelfile/],
  ['unknown', /`-|Modelfile|llama/i],
] as const)("no step on %s has another server's words", (serverMake, foreign) => {
  for (const step of Object.keys(STEPS))
    expect(advise([step as keyof typeof STEPS], { serverMake, dialect: 'qwen3-xml' })).not.toMatch(foreign);
});

test('parsers are listed for dialects that exist', () => {
  const ids = Object.values(SERVER_TERMS).flatMap(({ parsers = {} }) => Object.keys(parsers));
  expect(ids.filter((id) => !dialectById(id))).toEqual([]);
});

test.each([
  [
    'vllm',
    reply({ system_fingerprint: 'vllm-0.27.1-ab' }),
    /vLLM runs with `--tool-call-parser qwen3_coder`/,
  ],
  ['vllm', reply({}, { stop_reason: null }), /vLLM runs with/],
  ['sglang', reply({}, { matched_stop: 2 }), /SGLang runs with `--tool-call-parser qwen3_coder`/],
  ['ollama', reply({ system_fingerprint: 'fp_ollama' }), /`PARSER qwen3-coder`/],
  ['lm-studio', reply({ system_fingerprint: 'm' }), /Prompt Template/],
  ['mainline', reply({ system_fingerprint: 'b9222-3c585b3' }), /build of llama\.cpp/],
  ['fork', reply({ timings: { predicted_n: 9, n_past: 20 } }), /build of ik_llama\.cpp/],
  ['unknown', reply({ system_fingerprint: 'fp_44709d6fcb' }), /the server's tool parser/],
])("a call that %s left as text gets that server's remedy", (make, frame, advice) => {
  const turn = turnOf({ request: { tools: [BASH] }, frames: [frame] });
  expect(turn.serverMake).toBe(make);
  expect(turn.findings[0].advice).toMatch(advice);
  expect(turn.findings[0].advice).not.toContain('--jinja');
});

test.each([
  ['tools param requires --jinja flag', /llama-server with `--jinja`/],
  ['registry.ollama.ai/library/m:latest does not support tools', /Modelfile whose `TEMPLATE`/],
  ['"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set', /Restart vLLM/],
])('%s', (message, advice) => {
  const [finding] = turnOf({ frames: [{ error: { message } }] }).findings;
  expect(finding).toMatchObject({ kind: 'no-tools', advice: expect.stringMatching(advice) });
});

test('what the model wrote does not name the server', () => {
  const message = `Could not parse tool call, output: ${hermesCall('bash', { command: 'ollama list' })}`;
  expect(turnOf({ frames: [{ error: { message } }] }).serverMake).toBe('unknown');
});

describe('what is already so is not recommended', () => {
  const adviceFor = (step, request, records = []) =>
    advise([step, 'Else.'], turnOf({ request, records, raw: hermesCall('bash', { command: 'ls' }) }));

  test.each([
    ['lower-temperature', { temperature: 0.7 }, 'Lower the temperature from 0.7.', { temperature: 0 }],
    ['penalties-off', { dry_multiplier: 0.8 }, '`dry_multiplier: 0`', { repeat_penalty: 1 }],
    ['thinking-off', {}, 'thinking off', { chat_template_kwargs: { enable_thinking: false } }],
    ['stop-strings', { stop: ['END'] }, 'stop strings', {}],
    ['unstreamed', { stream: true }, 'without streaming', {}],
  ])('%s', (step, wanting, words, done) => {
    expect(adviceFor(step, wanting)).toContain(words);
    expect(adviceFor(step, done)).toBe('Else.');
  });

  test('a template that writes the calls as the model does', () => {
    const under = (template) => adviceFor('own-template', {}, [{ type: 'server', flavor: 'fork', template }]);
    expect(under('{% for m in messages %}{{ m.content }}{% endfor %}')).toContain('--chat-template-file');
    expect(under('{% for c in m.tool_calls %}<tool_call>\n{"name": "{{ c.name }}"}{% endfor %}')).toBe(
      'Else.',
    );
  });

  test('a limit that the reply did not reach', () => {
    const cutAt = (completion_tokens) => {
      const frame = reply({ usage: { completion_tokens } }, { finish_reason: 'length' });
      return advise(['more-room'], turnOf({ request: { max_tokens: 4096 }, frames: [frame] }));
    };
    expect(cutAt(4096)).toBe("Raise the request's limit of 4,096 tokens for the reply.");
    expect(cutAt(31)).toBe("Raise the server's context size.");
  });

  test('a parser that has just passed on a call', () => {
    const turn = turnOf({ message: { tool_calls: [delivered('bash', { command: 'ls' })] } });
    expect(advise(['tool-parser'], turn)).toBe(SERVER_TERMS.unknown.otherBuild);
  });
});
