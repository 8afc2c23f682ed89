import { expect, test } from 'vitest';
import { hermes } from '../../src/dialects/families/hermes';
import { mendedModelfile } from '../../src/experiments/proof/template/mended';

test.each([
  ['smollm3', 'user\n{{ .Content }}<|im_end|>'],
  ['qwen3', 'user\n<tool_response>\n{{ .Content }}\n</tool_response><|im_end|>'],
  [undefined, 'user\n<tool_response>\n{{ .Content }}\n</tool_response><|im_end|>'],
])('a Modelfile for %s gives results in the form that the family has learnt', (architecture, result) => {
  const tokens = new Set(['<|im_start|>', '<|im_end|>']);
  const { text } = mendedModelfile('model', { tokens, architecture }, hermes);
  expect(text).toContain(`"tool" }}<|im_start|>${result}`);
});
