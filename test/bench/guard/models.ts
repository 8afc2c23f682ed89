/** Scripted models that make one fault, and that answer rightly once anything is added to the conversation. */
import { chain, loadScript, type Script, type ScriptName } from '../../support/scripted-model';

export interface Call {
  name: string;
  arguments: object;
}

/** The user's last message in every conversation. */
export const TASK = 'Go ahead.';
export const END = '<|im_end|>';

const spaced = (value: unknown) =>
  JSON.stringify(value, null, 1).replace(/,\n */g, ', ').replace(/\n */g, '');
export const hermes = (...calls: Call[]) =>
  calls.map((call) => `<tool_call>\n${spaced(call)}\n</tool_call>`).join('\n');

const WRITES_CALLS = `{%- for c in m.tool_calls or [] %}{% if not loop.first %}{{ '\\n' }}{% endif %}<tool_call>
{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments if c.function.arguments is string else c.function.arguments | tojson }}}
</tool_call>{% endfor -%}`;

export interface TemplateOptions {
  /** With `false` it never writes a call, as SmolLM3's does not, so llama-server parses none and sets no grammar. */
  parses?: boolean;
  /** A Jinja condition on the message `m`, and the error that it raises. */
  raises?: [condition: string, message: string];
}

const template = ({ parses = true, raises }: TemplateOptions) => `{%- if tools %}<|im_start|>system
Tools: {{ tools | tojson }}
Call one as <tool_call>
{"name": NAME, "arguments": ARGUMENTS}
</tool_call><|im_end|>{% endif -%}
{%- for m in messages %}
${raises ? `{%- if ${raises[0]} %}{{ raise_exception('${raises[1]}') }}{% endif -%}` : ''}
{{- '<|im_start|>' + m.role + '\\n' }}{% if m.reasoning_content %}<think>{{ m.reasoning_content }}</think>{% endif %}{{ m.content or '' }}
${parses ? WRITES_CALLS : ''}{{- '<|im_end|>' }}{% endfor -%}
{%- if add_generation_prompt %}<|im_start|>assistant
{% set last = messages[-1].content %}{% if last is string and last.endswith('${TASK}') %}<|first|>{% elif '${TASK}' in messages | map(attribute='content') | list | tojson %}<|again|>{% endif %}
{%- endif -%}`;

/** Text that the model is sure of, or the probabilities of the tokens at one place. All of them lead on alike. */
export type Stretch = string | Record<string, number>;

/** Word-sized tokens, each made longer until it is new, because the model knows only its last token. */
function newTokens(text: string, used: Set<string>): string[] {
  const tokens: string[] = [];
  let token = '';
  for (const word of text.match(/<\/?think>|\s?\w+|\s?[^\w\s<]+|<|\s/gu) ?? []) {
    token += word;
    if (used.has(token) || token.length < 2) continue;
    used.add(token);
    tokens.push(token);
    token = '';
  }
  while (token !== '' && tokens.length > 0) {
    token = tokens.pop() + token;
    if (!used.has(token)) break;
  }
  if (used.has(token)) throw new Error(`${JSON.stringify(text)} cannot be spelt with new tokens.`);
  if (token !== '') used.add(token);
  return token === '' ? tokens : [...tokens, token];
}

export interface ModelOptions extends TemplateOptions {
  first: Stretch[];
  again: string;
  /** Rows that replace those of the two replies. */
  next?: Script['next'];
}

export function model({ first, again, next: more, ...options }: ModelOptions): Script {
  const used = new Set(first.flatMap((stretch) => (typeof stretch === 'string' ? [] : Object.keys(stretch))));
  const next: Script['next'] = {};
  for (const [start, reply] of Object.entries({ '<|first|>': first, '<|again|>': [again] })) {
    const rows = reply.flatMap((stretch) =>
      typeof stretch === 'string' ? newTokens(stretch, used).map((token) => ({ [token]: 1 })) : [stretch],
    );
    let before = [start];
    for (const row of rows) {
      for (const token of before) next[token] = row;
      before = Object.keys(row);
    }
  }
  return {
    template: template(options),
    eos: END,
    control: ['[BOS]', END, '<|im_start|>', '<|first|>', '<|again|>'],
    markers: ['<think>', '</think>'],
    next: { ...next, ...more },
  };
}

/** A stock script that reasons for so many tokens. A history is split into the same tokens, as a real model's is. */
export function thinking(name: ScriptName, tokens: number): Script {
  const script = loadScript(name);
  const words = Array.from({ length: tokens }, (_, at) => `${at > 0 ? ' ' : ''}w${at}x`);
  Object.assign(script.next, chain('<think>', ...words, '</think>'));
  return { ...script, markers: [...script.markers, ...words] };
}
