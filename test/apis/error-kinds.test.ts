import { expect, test } from 'vitest';
import { errorKind } from '../../src/apis/error-kinds';
import { turnsOf } from '../importers/helpers';
import { turnOf } from '../rules/harness';

test.each([
  ['no-tools', 'tools param requires --jinja flag'],
  ['no-tools', 'registry.ollama.ai/library/m:latest does not support tools'],
  ['late-system', 'Jinja Exception: System message must be at the beginning.'],
  ['late-system', "Unexpected role 'system' after role 'user'"],
  [
    'schema',
    "Unable to generate parser for this template. JSON schema conversion failed:\nPattern must start with '^'",
  ],
  ['schema', 'Failed to initialize samplers: failed to parse grammar'],
  [
    'schema',
    'json: cannot unmarshal array into Go struct field .tools.function.parameters.properties.type of type string',
  ],
  ['roles', 'Jinja Exception: Unexpected message role.'],
  ['no-user-message', 'No user query found in messages.'],
  ['ends-with-assistant', 'Cannot have 2 or more assistant messages at the end of the list.'],
  ['call-id', 'Tool call IDs should be alphanumeric strings with length 9! at row 9, column 4:'],
  ['tool-type', "'type' of tool must be 'function'"],
  ['context', "This model's maximum context length is 8192 tokens"],
  ['no-model', 'model "m" not found, try pulling it first'],
  ['out-of-memory', 'llama runner process has terminated: cudaMalloc failed: out of memory'],
  ['back-end', 'llama runner process has terminated: CUDA error: unspecified launch failure'],
  ['crash', 'The model has crashed without additional information. (Exit code: 6)'],
  ['bad-stream', "Expected 'id' to be a string."],
  ['wrong-arguments', "params must have required property 'path'"],
  ['no-such-tool', 'Tool "look" not found in registry'],
  ['no-call', 'The model did not provide any assistant messages.'],
  ['gave-up', 'XML syntax error on line 3: unexpected EOF'],
])('%s, alone or after a label: %s', (kind, message) => {
  for (const text of [message, `Error: ${message}`, `[ERROR] 500 ${JSON.stringify({ error: { message } })}`])
    expect(
      turnsOf(text).map(({ findings }) => findings.find(({ rule }) => rule === 'server-error').kind),
    ).toEqual([kind]);
});

test.each([
  [
    'no-such-tool',
    "Model tried to call unavailable tool 'a'. Available tools: grammar, ollama, jinja template.",
  ],
  ['no-such-tool', 'Tool "TemplateError" not found'],
  ['refused-call', 'Invalid input for tool HarmonyError: odd'],
  [
    'tool-type',
    'Failed to parse tools: Unsupported tool type: {"description":"Explains an out of memory error"}',
  ],
  ['unsupported', 'Failed to parse messages: odd; messages = [{"content":"the prompt is too long"}]'],
  [
    'template',
    "Unknown method at row 2, column 3:\n{{- raise_exception('System message must be at the beginning.') }}",
  ],
  ['grammar', 'Unexpected empty grammar stack after accepting piece: out of memory (9)'],
  ['timeout', 'ollama error: context deadline exceeded'],
  [undefined, 'Error: could not open /home/dev/grammar/jinja.txt'],
])("only the error's own words make it %s: %s", (kind, message) => {
  expect(errorKind(message)).toBe(kind);
});

test('an error about the order of roles is about a late system message where the request has one', () => {
  const frames = [{ error: { message: 'Conversation roles must alternate' } }];
  const kindWith = (role) => {
    const messages = [
      { role: 'user', content: 'Go.' },
      { role, content: 'Now.' },
    ];
    return turnOf({ request: { messages }, frames }).findings[0].kind;
  };
  expect(['system', 'developer', 'user'].map(kindWith)).toEqual(['late-system', 'late-system', 'roles']);
});

test.each([
  ['ollama', '  File "/lib/site-packages/ollama/_client.py", line 9, in chat\n'],
  ['unknown', 'It works in Ollama.\nIt fails in vLLM.\n'],
])('what stands above an error may name its server: %s', (make, above) => {
  expect(turnsOf(`${above}Error: failed to parse tool call\n`)[0].serverMake).toBe(make);
});
