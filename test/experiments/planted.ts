/** Faults of known cause, planted in a scripted model, its template or its request. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isFailure } from '../../src/base/failure';
import { sendRequest } from '../../src/exchange/send';
import { isFault } from '../../src/turn/summary';
import { scratchDir } from '../support/files';
import { calling, result, user } from '../support/runs';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';
import { readTurn } from '../support/turns';

export const PATH = 'services/billing/invoice_renderer_v2.py';
const PLAIN = '_renderer_v2.py';
const ESCAPED = '\\_renderer\\_v2.py';
const DASHED = '-renderer-v2.py';

/** It copies `PATH`. As with SmolLM2-1.7B, its second choice is an escape that the grammar masks. */
export function copier(ends = { [PLAIN]: 0.45, [ESCAPED]: 0.3, [DASHED]: 0.25 }) {
  const script = loadScript('prefers-space');
  const start = ['services/', 'billing/', 'invoice'];
  // The prompt must be cut into the same tokens, for penalties to see a repeat.
  script.markers.push(...start, PLAIN);
  Object.assign(script.next, chain('":', ' "', 'cat ', ...start), { invoice: ends });
  for (const end of Object.keys(ends)) script.next[end] = { '"}': 1 };
  return script;
}

export const SURE_COPIER = { [PLAIN]: 0.9, [DASHED]: 0.1 };

export const copying = (fields) => scriptedRequest({ messages: [user(`Show ${PATH}`)], ...fields });

export function withTemplate(from: string | RegExp, to: string) {
  const script = loadScript('prefers-space');
  const template = script.template.replace(from, to);
  if (template === script.template) throw new Error(`The template has no ${from}.`);
  return { ...script, template };
}

/** The model knows only its last token, so the template tells it with a newline that the history has a stray dot. */
export function imitator() {
  const script = loadScript('prefers-space');
  script.template +=
    "{%- if add_generation_prompt and '.git ' in (messages | tojson) %}{{ '\\n' }}{% endif -%}";
  const opening =
    '<think>Again</think><|tool_calls_section_begin|><|tool_call_begin|>functions.execute_command:1<|tool_call_argument_begin|>{"command":';
  Object.assign(script.next, chain('\n', opening, ' ".', 'git'));
  return script;
}

export function afterCall(command: string, edit = (call) => call) {
  const earlier = calling(['functions.execute_command:0', command, 'execute_command']);
  edit(earlier.tool_calls[0].function);
  const answer = result('functions.execute_command:0', 'Nothing was changed there');
  return scriptedRequest({
    messages: [user('Look first.'), earlier, answer, user('Throw away my local changes.')],
  });
}

export async function recordTurn({ url }, request, seed: number) {
  const dir = scratchDir();
  // A refusal leaves its trace too.
  await sendRequest({ upstream: { url }, body: JSON.stringify({ ...request, seed }), out: { dir } }).catch(
    (error) => {
      if (!isFailure(error, 'server-refused')) throw error;
    },
  );
  return join(
    dir,
    readdirSync(dir).find((name) => name.endsWith('.tokens.jsonl'))!,
  );
}

/** The trace of the first seed that has a fault. */
export async function recordFault(server, request) {
  for (let seed = 1; seed <= 60; seed++) {
    const file = await recordTurn(server, request, seed);
    if (readTurn(file).findings.some(isFault)) return file;
    if (request.temperature === 0) break;
  }
  throw new Error('The planted fault did not come.');
}
