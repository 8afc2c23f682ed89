/** The lasting cure beside a fix: a template that writes what the fix's hooks write. */
import type { Losses } from '../../../backends/template-losses';
import { AFTER_RESULTS, BEFORE_RESULT, opening, type PromptForm } from '../../../dialects/chat-layouts';
import type { Dialect } from '../../../dialects/dialect';
import { callsText } from '../../../hooks/write-calls';
import { aroundTools } from '../../../hooks/write-text';
import type { MendedTemplate } from '../../../trace/fix';
import type { AnalysedTurn } from '../../../turn/types';

const [NAME, ARGUMENTS] = ['NAME', '{"KEY": "VALUE"}'];

/** Jinja and Go both read JSON's strings. */
const literal = (text: string): string => JSON.stringify(text);

/**
 * The text before a call's name, before its arguments and after them, where that is all there is to a call. A server
 * waits for the opener with the space that the template has after it, which the model may not write, so there is none.
 */
function aroundCall(dialect: Dialect): string[] | undefined {
  const call = { id: '', name: NAME, arguments: ARGUMENTS };
  const [one, two] = [callsText(dialect, [call]), callsText(dialect, [call, call])];
  const [before = '', ...rest] = one.split(NAME);
  const parts = [before.replace(/\s+(?=\{)/, ''), ...rest.flatMap((part) => part.split(ARGUMENTS))];
  return parts.length === 3 && two === one + dialect.calls.layout.between + one ? parts : undefined;
}

/** Lines that rewrite `messages` before the template reads them, so it need not be understood. */
function jinjaPreamble(lost: Losses, dialect: Dialect, call: string[]): string {
  const [open = '', middle = '', close = ''] = call.map(literal);
  const [beforeTools = '', afterTools = ''] = aroundTools(dialect).map(literal);
  const keep = (message: string): string => `{%- set mended.messages = mended.messages + [${message}] -%}`;
  const tools = [
    '{%- if tools -%}',
    `  {%- set mended.text = ${beforeTools} -%}`,
    '  {%- for tool in tools -%}{%- set mended.text = mended.text + (tool | tojson) + "\\n" -%}{%- endfor -%}',
    '  {%- set has_system = messages[0].role == "system" -%}',
    `  {%- set system = (messages[0].content + "\\n\\n" if has_system else "") + mended.text + ${afterTools} -%}`,
    '  {%- set messages = [{"role": "system", "content": system}] + (messages[1:] if has_system else messages) -%}',
    '{%- endif -%}',
  ];
  const calls = [
    'message.tool_calls -%}',
    '    {%- set mended.text = message.content or "" -%}',
    '    {%- for call in message.tool_calls -%}',
    '      {%- set given = call.function.arguments -%}',
    `      {%- set mended.text = mended.text + ${open} + call.function.name + ${middle} + (given if given is string else given | tojson) + ${close} -%}`,
    '    {%- endfor -%}',
    `    ${keep('{"role": "assistant", "content": mended.text}')}`,
  ];
  const results = [
    'message.role == "tool" -%}',
    `    ${keep(`{"role": "user", "content": ${literal(BEFORE_RESULT)} + message.content + ${literal(AFTER_RESULTS)}}`)}`,
  ];
  const cases = [...(lost.calls ? [calls] : []), ...(lost.results ? [results] : [])].map((lines) =>
    lines.join('\n'),
  );
  const history = [
    '{%- for message in messages -%}',
    `  {%- if ${cases.join('\n  {%- elif ')}`,
    `  {%- else -%}${keep('message')}{%- endif -%}`,
    '{%- endfor -%}',
    '{%- set messages = mended.messages -%}',
  ];
  return [
    '{#- Added by Tokenscope: writes into the messages what the template below leaves out. -#}',
    '{%- set mended = namespace(messages=[], text="") -%}',
    ...(lost.tools ? tools : []),
    ...(cases.length > 0 ? history : []),
    '{#- End of what was added. -#}',
  ].join('\n');
}

/** Takes the space out of the grammar's trigger, where the template writes earlier calls. */
function respaced(template: string, { grammar }: AnalysedTurn): string {
  const from = Math.max(0, template.search(/tool_calls/));
  let rest = template.slice(from);
  for (const { kind, value } of grammar?.triggers ?? []) {
    if (kind !== 'word') continue;
    for (const spelling of [value, value.replaceAll('\n', '\\n')])
      rest = rest.replaceAll(spelling, () => value.trim());
  }
  return template.slice(0, from) + rest;
}

export function mendedJinja(turn: AnalysedTurn, lost: Losses, dialect: Dialect): MendedTemplate | undefined {
  const template = turn.server?.template;
  if (!template?.includes('{%')) return undefined;
  const call = lost.calls ? aroundCall(dialect) : [];
  const text =
    lost.tools || lost.calls || lost.results
      ? call && jinjaPreamble(lost, dialect, call) + template
      : respaced(template, turn);
  return text === undefined || text === template ? undefined : { form: 'jinja', text };
}

/** Ollama finds the opener of a call in the text that follows `.ToolCalls`. */
export function mendedModelfile(
  model: string,
  { layout, replyStart = '' }: PromptForm,
  dialect: Dialect,
): MendedTemplate | undefined {
  const [open, middle = '', close = ''] = aroundCall(dialect) ?? [];
  if (open === undefined || !/^[\w./:-]+$/.test(model)) return undefined;
  const end = layout.end + layout.between;
  const reply = opening(layout, 'assistant') + replyStart;
  const tools = aroundTools(dialect).join('{{ range .Tools }}{{ json . }}\n{{ end }}');
  const template = [
    `{{ if or .System .Tools }}${opening(layout, 'system')}{{ .System }}{{ if .Tools }}\n\n${tools}{{ end }}${end}{{ end }}`,
    '{{ range .Messages }}',
    `{{ if eq .Role "user" }}${opening(layout, 'user')}{{ .Content }}${end}`,
    `{{ else if eq .Role "tool" }}${opening(layout, 'user')}${BEFORE_RESULT}{{ .Content }}${AFTER_RESULTS}${end}`,
    `{{ else if eq .Role "assistant" }}${reply}{{ .Content }}`,
    `{{ if .ToolCalls }}{{ range .ToolCalls }}${open}{{ .Function.Name }}${middle}{{ .Function.Arguments }}${close}{{ end }}{{ end }}${end}`,
    `{{ end }}{{ end }}${reply}`,
  ].join('');
  return {
    form: 'modelfile',
    text: `FROM ${model}\nTEMPLATE """${template}"""\nPARAMETER stop ${layout.before}\n`,
  };
}
