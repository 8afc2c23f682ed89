/** Scripted models whose withheld tokens can be spelled in several ways. */
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';
import { toolOf } from '../support/turns';

const TOOLS = [
  toolOf('read_file', { path: { type: 'string' } }, { required: ['path'] }),
  toolOf('list_dir', { path: { type: 'string' } }, { required: ['path'] }),
];

/** Split characters, a held start of the stop string, and sometimes the stop string itself. */
const PROSE = {
  Look: { ' here': 0.4, ' EN': 0.3, ' ': 0.3 },
  ' EN': { 'D.': 0.3, TRY: 0.7 },
  'D.': { ' here': 1 },
  TRY: { ' here': 1 },
  ' ': { '<0xF0><0x9F>': 0.5, '<0xF0>': 0.5 },
  '<0xF0>': { '<0x9F><0xA7>': 1 },
  '<0x9F><0xA7>': { '<0xB9>': 1 },
  ...chain('<0xF0><0x9F>', '<0xA7>', '<0xB9>', ' here'),
};

function kimi() {
  const script = loadScript('prefers-space');
  script.next = {
    ...chain('<|im_middle|>', '<think>', 'Look'),
    ...PROSE,
    ...chain(' here', '</think>', '<|tool_calls_section_begin|>', '<|tool_call_begin|>', 'functions'),
    functions: { '.read': 0.35, '.read_': 0.3, '.list': 0.35 },
    ...chain('.read', '_file', ':'),
    ...chain('.read_', 'file', ':'),
    ...chain('.list', '_dir', ':'),
    ':': { 0: 0.7, 1: 0.3 },
    1: { '<|tool_call_argument_begin|>': 1 },
    ...chain('0', '<|tool_call_argument_begin|>', '{"', 'path', '":', ' "'),
    ' "': { src: 0.5, docs: 0.5 },
    docs: { '"}': 1 },
    ...chain('src', '"}', '<|tool_call_end|>', '<|tool_calls_section_end|>', '<|im_end|>'),
  };
  return script;
}

const HERMES_TEMPLATE = `{%- if tools %}<|im_start|>system
Tools: {{ tools | tojson }}
Call one as <tool_call>
{"name": NAME, "arguments": OBJECT}
</tool_call><|im_end|>
{% endif -%}
{%- for m in messages %}<|im_start|>{{ m.role }}
{{ m.content or '' }}
{%- for c in m.tool_calls or [] %}<tool_call>
{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor -%}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif -%}`;

function hermes() {
  return {
    template: HERMES_TEMPLATE,
    eos: '<|im_end|>',
    control: ['[BOS]', '<|im_end|>', '<|im_start|>'],
    markers: ['<tool_call>', '</tool_call>'],
    next: {
      '\n': { Look: 1 },
      ...PROSE,
      ...chain(' here', '<tool_call>', '\n{"', 'name', '": "'),
      '": "': { read: 0.35, read_: 0.3, list: 0.35 },
      ...chain('read', '_file', '", "'),
      ...chain('read_', 'file', '", "'),
      ...chain('list', '_dir', '", "', 'arguments', '": {"', 'path', '":', ' "'),
      ' "': { src: 0.5, docs: 0.5 },
      docs: { '"}}\n': 1 },
      ...chain('src', '"}}\n', '</tool_call>', '<|im_end|>'),
    },
  };
}

export const AMBIGUOUS_SCRIPTS = { 'kimi-k2': kimi, hermes };

export function ambiguousRequest(seed) {
  return scriptedRequest({ temperature: 1, seed, tools: TOOLS, stop: ['END.'], max_tokens: 80 });
}

/** Every ID of the reply, from a server started with -v. */
export async function trueIds(url, request) {
  const body = JSON.stringify({ ...request, stream: false, return_tokens: true });
  const reply = await fetch(`${url}/v1/chat/completions`, { method: 'POST', body });
  return (await reply.json()).__verbose.tokens;
}
