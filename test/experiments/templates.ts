/** A model that reads, edits and tests, each step cued by what its template shows it, and templates that lose parts of that. */
import { chain, type Script } from '../support/scripted-model';
import { toolOf } from '../support/turns';

const TEXT = { type: 'string' };
export const TOOLS = [
  toolOf('read', { path: TEXT }, { required: ['path'] }),
  toolOf('edit', { path: TEXT, old: TEXT, new: TEXT }, { required: ['path', 'old', 'new'] }),
];
export const RESULTS = { read: 'The cellar holds seven barrels', edit: 'One passage was replaced' };

const READ = '{"name": "read", "arguments": {"path": "cellar.txt"}}';
const EDIT =
  '{"name": "edit", "arguments": {"path": "cellar.txt", "old": "seven barrels", "new": "nine barrels"}}';
const GUESS =
  '{"name": "edit", "arguments": {"path": "cellar.txt", "old": "three casks", "new": "nine casks"}}';

const PARTS = {
  tools: '{%- if tools %}<|im_start|>system\nTools: {{ tools | tojson }}<|im_end|>\n{% endif -%}',
  calls: `{%- for c in m.tool_calls or [] %}<tool_call>\n{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}\n</tool_call>{% endfor %}`,
};

/** The model knows only its last token, so the template ends in a cue that says what the prompt has shown. */
function templateWithout(lost: string[]): string {
  const kept = (name) => (lost.includes(name) ? '' : PARTS[name]);
  const speaker = lost.includes('speaker of results') ? "'user' if m.role == 'tool' else m.role" : 'm.role';
  return `{%- set shown -%}${kept('tools')}
{%- for m in messages ${lost.includes('results') ? "if m.role != 'tool' " : ''}%}<|im_start|>{{ ${speaker} }}
{{ m.content or '' }}${kept('calls')}<|im_end|>
{% endfor -%}{%- endset -%}{{ shown }}
{%- if add_generation_prompt %}<|im_start|>assistant
{% if 'nine barrels' in shown and '${RESULTS.edit}' in shown %}<|done|>
{%- elif 'cellar.txt' in shown and '${RESULTS.read}' in shown %}<|edit|>
{%- elif 'properties' in shown %}<|read|>
{%- else %}<|lost|>{% endif %}{% endif -%}`;
}

/** `space` follows the opener of its calls. With `rushes`, it edits by a guess straight after asking to read. */
export function worker(lost: string[], { space = '\n', rushes = false } = {}): Script {
  const [read, edit, guess] = [READ, EDIT, GUESS].map((call) => `<tool_call>${space}${call}\n`);
  const again = '</tool_call>\n';
  return {
    template: templateWithout(lost),
    eos: '<|im_end|>',
    control: ['[BOS]', '<|im_end|>', '<|im_start|>', '<|read|>', '<|edit|>', '<|done|>', '<|lost|>'],
    markers: ['<tool_call>', '</tool_call>'],
    next: {
      ...chain('<|read|>', read!, ...(rushes ? [again, guess!] : []), '</tool_call>'),
      ...chain('<|edit|>', edit!, '</tool_call>', '<|im_end|>'),
      ...chain('<|done|>', 'Done.', '<|im_end|>'),
      ...chain('<|lost|>', 'I cannot see that.', '<|im_end|>'),
    },
  };
}

/** With no template there is no cue: it calls after the line that opens its turn, and otherwise rambles. */
export function caller(): Script {
  const script = worker([]);
  return { ...script, next: { ...script.next, ...chain('\n', `<tool_call>\n${READ}\n`) } };
}
