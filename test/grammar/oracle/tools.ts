/** Random tools, and chat templates from which the servers build their own grammars for them. */
import { loadScript } from '../../support/scripted-model';
import type { Random } from './random';

export interface Family {
  name: string;
  template: string;
  /** Tokens that the server matches whole. */
  markers: string[];
  pieces: string[];
  /** The way into a call. */
  opening: string[];
}

const KEYS = ['path', 'n', 'mode', 'é'];
export const JSON_PIECES = [
  ...KEYS,
  ...[
    'run',
    'read',
    '_file',
    'name',
    'arguments',
    'true',
    'null',
    'fast',
    ' ',
    '\n',
    '\\',
    '\\n',
    '0',
    '7',
    '42',
    '-',
    '.',
  ],
  ...[
    '{',
    '}',
    '[',
    ']',
    ':',
    ',',
    '{"',
    '":',
    '": ',
    ' "',
    '"',
    '",',
    '"}',
    '"]',
    '", "',
    '}}',
    '".',
    '<0xC3>',
    '<0xA9>',
  ],
  ...['<think>', '</think>', '<|im_end|>'],
];

function chatTemplate(instructions: string, call: string): string {
  return `{%- if tools %}<|im_system|>system<|im_middle|>${instructions}{{ tools | tojson }}<|im_end|>{% endif -%}
{%- for m in messages %}<|im_{{ 'assistant' if m.role == 'assistant' else 'user' }}|>{{ m.role }}<|im_middle|>
{%- if m.reasoning_content %}<think>{{ m.reasoning_content }}</think>{% endif -%}
{{ m.content or '' }}{% for c in m.tool_calls or [] %}{{ '<tool_call>\\n' }}${call}{{ '\\n</tool_call>' }}{% endfor %}<|im_end|>
{%- endfor -%}
{%- if add_generation_prompt %}<|im_assistant|>assistant<|im_middle|>{% endif -%}`;
}

const kimi = loadScript('prefers-space');
const TAGS = ['<tool_call>', '</tool_call>'];

export const FAMILIES: Family[] = [
  {
    name: 'kimi',
    template: kimi.template,
    markers: [],
    pieces: [...kimi.control.filter((piece) => piece.startsWith('<|tool')), 'functions'],
    opening: ['<|tool_calls_section_begin|>', '<|tool_call_begin|>', 'functions'],
  },
  {
    name: 'json in tags',
    template: chatTemplate(
      '',
      '{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}',
    ),
    markers: TAGS,
    pieces: TAGS,
    opening: ['<tool_call>', '\n', '{"', 'name'],
  },
  {
    name: 'xml',
    template: chatTemplate(
      '<function><parameters>',
      "<function={{ c.function.name }}>{{ '\\n' }}{% for k, v in c.function.arguments | items %}<parameter={{ k }}>{{ '\\n' }}" +
        "{{ v if v is string else v | tojson }}{{ '\\n</parameter>\\n' }}{% endfor %}</function>",
    ),
    markers: TAGS,
    pieces: [
      ...TAGS,
      '<function=',
      '<parameter=',
      '>',
      '>\n',
      '\n</parameter>\n',
      '</parameter>',
      '</function>',
    ],
    opening: ['<tool_call>', '\n', '<function=', 'run'],
  },
];

function randomSchema(random: Random, depth: number): object {
  const inner = () => randomSchema(random, depth - 1);
  const leaves = [
    () => ({ type: random.pick(['string', 'integer', 'number', 'boolean', 'null']) }),
    () => ({ type: 'string', minLength: random.between(0, 2), maxLength: random.between(2, 9) }),
    () => ({ type: 'integer', minimum: random.between(-50, 5), maximum: random.between(6, 900) }),
    () => ({ type: 'string', pattern: random.pick(['^[a-z]{2,5}$', '^(run|read)-[0-9]+$']) }),
    () => ({ type: 'string', format: random.pick(['date', 'uuid', 'time']) }),
    () => ({ enum: random.shuffled(['fast', 'faster', 'é', 7, null]).slice(0, 3) }),
  ];
  const branches = [
    () => ({ type: 'array', items: inner(), minItems: random.between(0, 2), maxItems: 3 }),
    () => ({ anyOf: [inner(), inner()] }),
    () => randomObject(random, depth - 1),
  ];
  return random.pick(depth > 0 ? [...leaves, ...branches] : leaves)();
}

export function randomObject(random: Random, depth = 2): object {
  const keys = random.shuffled(KEYS).slice(0, random.between(1, 4));
  return {
    type: 'object',
    properties: Object.fromEntries(keys.map((key) => [key, randomSchema(random, depth)])),
    required: keys.filter(() => random.chance(0.7)),
    ...(random.chance(0.15) && { additionalProperties: true }),
  };
}

export function randomTools(random: Random): object[] {
  const names = random.shuffled(['run', 'read', 'read_file']).slice(0, random.between(1, 3));
  return names.map((name) => ({
    type: 'function',
    function: { name, description: name, parameters: randomObject(random) },
  }));
}
