/** A scripted model that makes one shell call with a stray dot, and answers once it has the result. */
import { startLlamaServer } from '../support/llama-server';
import { chain, loadScript, type Script } from '../support/scripted-model';
import type { AgentProgram } from './programs';

/** The grammar allows one space after a colon. This has two, so it is masked, and the best token left has a dot. */
export const FAVOURITE = '  "';
export const DOTTED_TOKEN = ' ".';
export const ANSWER = 'That ran.';
const CONTEXT = 200_000;

function replaced(template: string, part: string, replacement: string): string {
  if (!template.includes(part)) throw new Error(`The stock template no longer has ${part}.`);
  return template.replace(part, replacement);
}

/** Each byte is a token, so a whole prompt takes the server minutes. Requests and grammars stay whole. */
function shortened(template: string): string {
  // Real prompts have a space before a dot, which /slots drops.
  const names = '{% for t in tools %}{{ t.function.name }} {% endfor %}.';
  const withNames = replaced(template, '{{ tools | tojson }}', names);
  return replaced(withNames, "{{ m.content or '' }}", "{{ (m.content or '')[:1500] }}");
}

/** The model knows only its last token, so a newline at the prompt's end tells it to answer in words. */
function withCue(template: string): string {
  const opening = '{%- if add_generation_prompt %}<|im_assistant|>assistant<|im_middle|>';
  const cue =
    "{% if not tools or messages | selectattr('role', 'equalto', 'tool') | list %}{{ '\\n' }}{% endif %}";
  return replaced(template, opening, opening + cue);
}

function scriptFor({ tool, argument, takesList, wholePrompts }: AgentProgram): Script {
  const stock = loadScript('prefers-space');
  const template = withCue(
    wholePrompts || process.env.TOKENSCOPE_WHOLE_PROMPTS ? stock.template : shortened(stock.template),
  );
  const opening = ['<|tool_calls_section_begin|>', '<|tool_call_begin|>', 'functions', `.${tool}`, ':', '0'];
  const [beforeValue, afterValue] = takesList ? ['":[', '"]}'] : ['":', '"}'];
  const next = {
    ...chain('<|im_middle|>', '<think>', 'Ask', ' git', '</think>', ...opening),
    ...chain('0', '<|tool_call_argument_begin|>', '{"', argument, beforeValue),
    [beforeValue]: { [FAVOURITE]: 0.97, [DOTTED_TOKEN]: 0.03 },
    [FAVOURITE]: { git: 1 },
    ...chain(DOTTED_TOKEN, 'git', ' status', afterValue, '<|tool_call_end|>', '<|tool_calls_section_end|>'),
    ...chain('\n', 'That', ' ran', '.'),
  };
  return { ...stock, template, next };
}

export function startModel(program: AgentProgram, args: string[] = [], env?: Record<string, string>) {
  const context = ['-c', `${CONTEXT}`, '--override-kv', `llama.context_length=int:${CONTEXT}`];
  return startLlamaServer({ build: 9222, script: scriptFor(program), args: [...context, ...args], env });
}
