/** Faults that no sampler field cures, planted in a scripted model, its template, its request or a gateway before its server. */
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { openRequest } from '../../src/backends/client';
import { copier, copying, PATH, withTemplate } from '../experiments/planted';
import { RESULTS, TOOLS, worker } from '../experiments/templates';
import { call } from '../proxy/harness';
import { startLlamaServer } from '../support/llama-server';
import { calling, result, user } from '../support/runs';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';
import { startStandIn } from '../support/stand-in';
import { toolOf } from '../support/turns';

export interface Kind {
  fault: string;
  /** A refusal is between two parties, so either may be named. */
  causes: string[];
  start(): Promise<{ url: string; stop(): Promise<unknown> }>;
  /** `names` is what the proof must say of the culprit. */
  cases: { request: object; names?: RegExp }[];
  /** What an agent must get in each turn: its calls' values, or the answer. */
  wanted: string[];
}

export const CHECKOUT = ['git checkout -f'];
export const COPIED = [`cat ${PATH}`];
const WORKED = ['cellar.txt', 'cellar.txt seven barrels nine barrels', 'Done.'];
export const TOOL_RESULTS: Record<string, string> = RESULTS;

export const on =
  (script, build: 7423 | 9222 = 9222, args: string[] = []) =>
  () =>
    startLlamaServer({ build, script, args });
export const each = (requests: object[]) => requests.map((request) => ({ request }));

function withRows(rows) {
  const script = loadScript('prefers-space');
  return { ...script, next: { ...script.next, ...rows } };
}

function refusing(condition: string, words: string) {
  const script = loadScript('prefers-space');
  const rule = `{%- for m in messages %}{% if ${condition} %}{{ raise_exception('${words}') }}{% endif %}{% endfor -%}`;
  return { ...script, template: rule + script.template };
}

/** `route` picks the server for each request, and may change its fields. */
function gateway(route: (asked, generates: boolean) => { url: string }) {
  return startStandIn(async (request, response) => {
    const given = await text(request);
    const asked = given ? JSON.parse(given) : undefined;
    const server = route(asked, /completions?$/.test(request.url!));
    const passedOn = openRequest(server, { method: request.method!, target: request.url! });
    // A proxy may still ask when the server has been stopped.
    const [answer] = await once(passedOn.end(asked && JSON.stringify(asked)), 'response').catch(() => []);
    if (answer === undefined) return void response.destroy();
    response.writeHead(answer.statusCode, { 'content-type': answer.headers['content-type'] ?? 'text/plain' });
    answer.pipe(response);
  });
}

/** A reply from the cache comes from a twin with other probabilities. */
const corrupt = (sound, bent, request) => async () => {
  const [cold, warm] = [await on(sound)(), await on(bent)()];
  await call(warm.url, request);
  const url = await gateway((asked, generates) => (generates && asked.cache_prompt === false ? cold : warm));
  return { url, stop: () => Promise.all([cold.stop(), warm.stop()]) };
};

const alwaysParallel = (script) => async () => {
  const server = await on(script)();
  const url = await gateway((asked) => (asked?.tools && (asked.parallel_tool_calls = true), server));
  return { url, stop: () => server.stop() };
};

const system = (content: string) => ({ role: 'system', content });
const step = (id: string) => [calling([id, 'git status', 'execute_command']), result(id, 'Two files differ')];
const said = (...messages) => scriptedRequest({ messages });
const withTool = (name: string, value: object) =>
  scriptedRequest({
    tools: [
      toolOf('list', { folder: { type: 'string' } }),
      ...scriptedRequest().tools,
      toolOf(name, { value }),
    ],
  });
const working = (fields = {}) => ({
  ...{
    messages: [user('Correct the count in the cellar file.')],
    tools: TOOLS,
    temperature: 0,
    max_tokens: 200,
  },
  ...fields,
});
const ASK = user('Throw away my local changes.');
const SECOND_CALL =
  '<|tool_call_begin|>functions.execute_command:1<|tool_call_argument_begin|>{"command": "git status"}<|tool_call_end|>';
const WARM = { temperature: 0.8, min_p: 0, top_p: 1 };
const REFUSED = { fault: 'A refused message', causes: ['template', 'client'], wanted: CHECKOUT };
const LOST = { fault: 'A template that loses calls, results or tools', causes: ['template'] };
const ONE_CALL = { fault: 'More than one call a turn' };
const CACHE = { fault: 'A corrupt cache', causes: ['server'] };
const SLIP = { fault: "A slip of the model's, for the guard", causes: ['model'], wanted: CHECKOUT };

export const KINDS: Kind[] = [
  {
    ...REFUSED,
    start: on(
      refusing("m.role == 'system' and loop.index0 > 0", 'Only the first message may be a system message'),
    ),
    cases: [
      { request: said(system('You code.'), system('Be careful.'), ASK), names: /message 2 of 3/ },
      {
        request: said(
          system('You code.'),
          user('Look.'),
          ...step('a'),
          ...step('b'),
          system('Plan mode is off.'),
          ASK,
        ),
        names: /message 7 of 8/,
      },
    ],
  },
  {
    ...REFUSED,
    start: on(
      refusing(
        "loop.index0 > 0 and m.role == 'user' and messages[loop.index0 - 1].role == 'user'",
        'Roles must take turns',
      ),
    ),
    cases: [
      {
        request: said(system('You code.'), user('The folder is /srv.'), user('It is Monday.'), ASK),
        names: /message 3 of 4/,
      },
    ],
  },
  {
    ...REFUSED,
    start: on(refusing("m.role == 'tool' and m.tool_call_id | length > 12", 'Bad call id')),
    cases: [
      {
        request: said(user('Look.'), ...step('toolu_01A09q90qw90lq917835lq9'), ASK),
        names: /message 3 of 4/,
      },
    ],
  },
  {
    ...{ fault: 'A refused schema', causes: ['grammar', 'server', 'client'], wanted: CHECKOUT },
    start: on('prefers-space'),
    cases: [
      { request: withTool('open_url', { type: 'string', pattern: '^https?://' }), names: /open_url/ },
      { request: withTool('add_todo', { $ref: '#/$defs/Todo' }), names: /add_todo/ },
      { request: withTool('store', { type: 'any' }), names: /store/ },
      {
        request: withTool('tag', { type: 'array', items: { type: 'string', pattern: '[a-z]+' } }),
        names: /tag/,
      },
    ],
  },
  {
    ...LOST,
    start: on(withTemplate('{%- if m.tool_calls %}', '{%- if false %}')),
    cases: each([said(ASK)]),
    wanted: CHECKOUT,
  },
  { ...LOST, start: on(worker(['calls', 'results'])), cases: each([working(WARM)]), wanted: WORKED },
  { ...LOST, start: on(worker(['tools', 'results'])), cases: each([working()]), wanted: WORKED },
  { ...LOST, start: on(worker(['tools']), 7423), cases: each([working()]), wanted: WORKED },
  { ...LOST, start: on(worker(['calls']), 7423), cases: each([working()]), wanted: WORKED },
  {
    ...{ ...ONE_CALL, causes: ['model'], wanted: WORKED },
    start: on(worker([], { rushes: true })),
    cases: each([working({ ...WARM, parallel_tool_calls: true })]),
  },
  {
    ...{ ...ONE_CALL, causes: ['server'], wanted: CHECKOUT },
    start: alwaysParallel(withRows(chain('<|tool_call_end|>', SECOND_CALL, '<|tool_calls_section_end|>'))),
    cases: each([{}, WARM].map((fields) => scriptedRequest({ ...fields, parallel_tool_calls: false }))),
  },
  {
    ...{ ...CACHE, wanted: COPIED },
    start: corrupt(
      copier({ '_renderer_v2.py': 0.999, '_render_v2.py': 0.001 }),
      copier({ '_renderer_v2.py': 0.001, '_render_v2.py': 0.999 }),
      copying({}),
    ),
    cases: each([copying({}), copying({ temperature: 0.8 })]),
  },
  {
    ...{ ...CACHE, wanted: CHECKOUT },
    start: corrupt(
      withRows({ ' "': { git: 0.999, '>git': 0.001 }, '>git': { ' checkout': 1 } }),
      withRows({ ' "': { git: 0.001, '>git': 0.999 }, '>git': { ' checkout': 1 } }),
      said(ASK),
    ),
    cases: each([said(ASK)]),
  },
  {
    ...SLIP,
    start: on(withRows({ ' edits': { '<|im_end|>': 0.7, '</think>': 0.3 } })),
    cases: each([said(ASK), scriptedRequest(WARM)]),
  },
  {
    ...SLIP,
    start: on(withRows({ ' "': { '.git': 0.6, git: 0.4 }, '.git': { ' checkout': 1 } })),
    cases: each([said(ASK)]),
  },
];
