/** A scripted model with several replies, of which the user's first message names one. No grammar holds it, and no parser reads it. */
import { chain, type Script } from '../support/scripted-model';

export const callText = (command: string, name = 'execute_command') =>
  `<tool_call>\n${JSON.stringify({ name, arguments: { command } })}\n</tool_call>`;

/** It lists the tools and shows the form of a call, but never writes one, so llama-server parses none. */
const TEMPLATE = `{%- if tools %}<|im_start|>system
Tools: {{ tools | tojson }}
Call one as <tool_call>
{"name": NAME, "arguments": ARGUMENTS}
</tool_call><|im_end|>{% endif -%}
{%- for m in messages %}
{%- if m.role == 'system' and not loop.first %}{{ raise_exception('System message must be at the beginning.') }}{% endif -%}
<|im_start|>{{ m.role }}
{{ m.content or '' }}<|im_end|>{% endfor -%}
{%- if add_generation_prompt %}<|im_start|>assistant
{% set said = messages | selectattr('role', 'equalto', 'user') | map(attribute='content') | list -%}
{%- if said and said[0] is string and said[0] in NAMES %}<|{{ said[0] }}{% if 'not run' in said[-1] or 'not be used' in said[-1] %} again{% endif %}|>{% endif -%}
{%- endif -%}`;

/**
 * Each reply is a list of tokens, no two of which in the whole model may be followed by different ones.
 * The reply `NAME again` is given after the guard has said what was wrong; with none, the first comes again.
 */
export function speaker(replies: Record<string, string[]>, more: Script['next'] = {}): Script {
  const names = Object.keys(replies).filter((name) => !name.endsWith(' again'));
  const all = { ...Object.fromEntries(names.map((name) => [`${name} again`, replies[name]])), ...replies };
  const chains = Object.entries(all).map(([name, pieces]) => chain(`<|${name}|>`, ...pieces));
  return {
    template: TEMPLATE.replace('NAMES', JSON.stringify(names)),
    eos: '<|im_end|>',
    control: ['[BOS]', '<|im_end|>', '<|im_start|>', ...Object.keys(all).map((name) => `<|${name}|>`)],
    markers: [],
    next: Object.assign({}, ...chains, more),
  };
}
