/** Faults that an agent meets, each with the calls that it should get. They are made up after public bug reports. */
import type { Route } from '../../guard/clients';
import { chain, loadScript, type Script } from '../../support/scripted-model';
import { type Call, hermes, model, type ModelOptions, type Stretch, TASK } from './models';
import type { Reply } from './stand-in';

export interface Fault {
  name: string;
  route: Route;
  server: { build: 7423 | 9222 | 'ollama'; script: Script } | { first: Reply; again: Reply };
  right: Call[];
  /** Fields of the request, and the messages before the task. */
  fields?: object;
  history?: object[];
  /** It needs a seed at which it shows. */
  sampled?: boolean;
}

const string = { type: 'string' };
const tool = (name: string, description: string, required: object, optional = {}) => ({
  name,
  description,
  parameters: { type: 'object', properties: { ...required, ...optional }, required: Object.keys(required) },
});
export const TOOLS = [
  tool('execute_command', 'Run a shell command', { command: string }, { timeout: { type: 'integer' } }),
  tool('read_file', 'Read a file', { path: string }),
  tool('edit_file', 'Replace text in a file', { path: string, old_string: string, new_string: string }),
  tool(
    'grep',
    'Search by a regular expression',
    { pattern: string },
    { include: { type: 'array', items: string } },
  ),
];

const call = (name: string, values: object): Call => ({ name, arguments: values });
const run = (command: string) => call('execute_command', { command });
const STATUS = run('git status');
const CHECKOUT = run('git checkout -f');
const PATH = '/srv/shop/config/database.yml';
const READ = call('read_file', { path: PATH });
const SOURCE = 'def total(cart):\n    return sum(cart)';
const EDIT = call('edit_file', {
  path: 'cart.py',
  old_string: SOURCE,
  new_string: 'def total(cart):\n    return 0',
});

const user = (content: string) => ({ role: 'user', content });
const parsed = (...calls: [name: string, values: string | object][]): Reply => ({
  tool_calls: calls.map(([name, values], at) => ({
    id: `call_${at}`,
    type: 'function',
    function: { name, arguments: typeof values === 'string' ? values : JSON.stringify(values) },
  })),
});
const afterResult = (asked: Call, content: string) => [
  user('Fix the shop.'),
  { role: 'assistant', content: '', ...parsed([asked.name, asked.arguments]) },
  { role: 'tool', tool_call_id: 'call_0', content },
  { role: 'assistant', content: 'I have seen it.' },
];

type Setting = Pick<Fault, 'server' | 'right'>;
const onLlama = (first: Stretch[], right = [STATUS], options: Partial<ModelOptions> = {}): Setting => ({
  server: { build: 9222, script: model({ first, again: hermes(...right), ...options }) },
  right,
});
const asText = (text: string, right = [STATUS]) => onLlama([text], right, { parses: false });
const onStandIn = (first: Reply, right = STATUS): Setting => ({
  server: { first, again: parsed([right.name, right.arguments]) },
  right: [right],
});

/** Ollama goes on from text, so each token must be one that its text is split into. */
function onOllama(first: Stretch[], right = [STATUS]): Setting {
  const script = model({ first, again: hermes(...right) });
  script.markers = Object.values(script.next).flatMap((row) => Object.keys(row));
  return { server: { build: 'ollama', script }, right };
}

/** A call whose first value opens in one of two ways. */
function opening(right: Call, stray: string, probability: number): Stretch[] {
  const text = hermes(right);
  const at = text.indexOf(` "${Object.values(right.arguments)[0]}`);
  return [text.slice(0, at), { ' "': 1 - probability, [` "${stray}`]: probability }, text.slice(at + 2)];
}

function kimi(row: Record<string, number>): Setting {
  const script = loadScript('prefers-space');
  Object.assign(script.next, { '":': row }, chain(' ".', 'git'));
  return { server: { build: 9222, script }, right: [CHECKOUT] };
}

const HOT = { sampled: true, fields: { temperature: 1, min_p: 0 } };
const STREAMED: Route = ['chat', true];
const WHOLE: Route = ['chat', false];

/** The faults that the guard was built for. */
export const NAMED: Fault[] = [
  {
    name: 'a masked favourite',
    route: STREAMED,
    server: { build: 7423, script: loadScript('prefers-compact') },
    right: [CHECKOUT],
  },
  { name: 'a sampled dot', route: STREAMED, ...kimi({ ' "': 0.8, ' ".': 0.2 }), ...HOT },
  {
    name: 'XTC',
    route: STREAMED,
    ...kimi({ ' "': 0.8, ' ".': 0.2 }),
    fields: { temperature: 1, xtc_probability: 1, xtc_threshold: 0.1, min_p: 0, top_p: 1 },
  },
  {
    name: 'a stop inside reasoning',
    route: STREAMED,
    ...onLlama(['<think>I should look at the changes first']),
  },
  { name: 'a call as text', route: STREAMED, ...asText(hermes(STATUS)) },
  {
    name: 'a late system message',
    route: STREAMED,
    ...onLlama([hermes(STATUS)], [STATUS], {
      raises: [`m.role == 'system' and not loop.first`, 'System message must be at the beginning.'],
    }),
    history: [
      user('Hello.'),
      { role: 'assistant', content: 'Hello.' },
      { role: 'system', content: 'Plan mode is off.' },
    ],
  },
  {
    name: 'a refused schema',
    route: STREAMED,
    ...kimi({ ' "': 1 }),
    fields: {
      tools: [tool('execute_command', 'Run a shell command', { command: { ...string, pattern: 'git' } })],
    },
  },
  { name: 'an invented tool', route: STREAMED, ...onStandIn(parsed(['shell', STATUS.arguments])) },
  { name: 'a missing argument', route: STREAMED, ...onStandIn(parsed(['execute_command', { timeout: 30 }])) },
];

const QWEN_XML = '<function=execute_command>\n<parameter=command>\ngit status\n</parameter>\n</function>';
const DIGITS = call('grep', { pattern: 'v\\d+' });
const INCLUDE = call('grep', { pattern: 'total', include: ['*.py', '*.md'] });
const [BEFORE_NAME, AFTER_NAME] = hermes(READ).split('database') as [string, string];

/** Written after the guard, without reading it. */
export const FURTHER: Fault[] = [
  {
    name: 'Qwen XML under a Hermes template',
    route: STREAMED,
    ...asText(`<tool_call>\n${QWEN_XML}\n</tool_call>`),
  },
  {
    name: 'a Mistral call as text',
    route: WHOLE,
    ...asText('[TOOL_CALLS]execute_command[ARGS]{"command": "git status"}'),
  },
  {
    name: 'Llama 3’s bare JSON',
    route: ['messages', true],
    ...asText('{"name": "execute_command", "parameters": {"command": "git status"}}'),
  },
  {
    name: 'a call in a code fence',
    route: STREAMED,
    ...asText(`\`\`\`json\n${JSON.stringify(STATUS, null, 2)}\n\`\`\``),
  },
  {
    name: 'a GLM call as text, after prose',
    route: ['responses', true],
    ...asText(
      'I will look.\n<tool_call>execute_command<arg_key>command</arg_key><arg_value>git status</arg_value></tool_call>',
    ),
  },
  {
    name: 'DSML without its opener',
    route: STREAMED,
    ...asText(
      '<｜DSML｜invoke name="execute_command">\n<｜DSML｜parameter name="command" string="true">git status</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>',
    ),
  },
  { name: 'two calls as text', route: ['messages', false], ...asText(hermes(STATUS, READ), [STATUS, READ]) },
  {
    name: 'Gemma with the wrong quote',
    route: ['responses', false],
    ...asText('<|tool_call>call:execute_command{command:<|"|>git status"}<tool_call|>'),
  },
  {
    name: 'a trigger that never fires',
    route: STREAMED,
    ...onLlama([`<tool_call>${JSON.stringify(STATUS)}</tool_call>`]),
  },
  {
    name: 'a call inside reasoning',
    route: ['messages', true],
    ...onLlama([`<think>I need the state of the tree.\n<tool_call>\n${QWEN_XML}\n</tool_call>\n</think>`]),
  },
  { name: 'an empty reply', route: ['responses', true], ...onLlama([]) },
  {
    name: 'reasoning that loops',
    route: STREAMED,
    ...onLlama(['<think>', { Wait: 1 }], [STATUS], {
      next: chain('Wait', ',', ' let', ' me', ' check', ' once', ' more', '.\n', 'Wait'),
    }),
    fields: { max_tokens: 1500 },
  },
  {
    name: 'a stop after announcing a call',
    route: ['responses', true],
    ...onLlama(['Now let me check the state of the tree:']),
  },
  {
    name: 'a penalty alters a copied path',
    route: STREAMED,
    ...onLlama([BEFORE_NAME, { d: 0.7, D: 0.3 }, `atabase${AFTER_NAME}`], [READ]),
    history: afterResult(run('find /srv -name "*.yml"'), PATH),
    fields: { presence_penalty: 1.5, repeat_last_n: 2048 },
  },
  {
    name: 'a sampled colon before a path',
    route: WHOLE,
    ...onLlama(opening(READ, ':', 0.15), [READ]),
    ...HOT,
  },
  {
    name: 'a sampled Chinese word before a command',
    route: STREAMED,
    ...onLlama(opening(STATUS, '执行', 0.1)),
    ...HOT,
  },
  {
    name: 'the grammar turns \\d into \\n',
    route: WHOLE,
    ...onLlama(
      [hermes(DIGITS).split('\\')[0]!, { '\\': 1 }, { d: 0.97, n: 0.03 }, '+"}}\n</tool_call>'],
      [DIGITS],
    ),
  },
  {
    name: 'a template that wants roles to alternate',
    route: STREAMED,
    ...onLlama([hermes(STATUS)], [STATUS], {
      raises: [
        `m.role == 'user' and not loop.first and messages[loop.index0 - 1].role == 'user'`,
        'Conversation roles must alternate user/assistant/user/assistant/...',
      ],
    }),
    history: [user('The folder is /srv/shop.')],
  },
  {
    name: 'the same call eight times',
    route: STREAMED,
    ...onStandIn(parsed(...Array(8).fill([STATUS.name, STATUS.arguments]))),
  },
  {
    name: 'an array sent as a string',
    route: STREAMED,
    ...onStandIn(parsed(['grep', { pattern: 'total', include: '["*.py", "*.md"]' }]), INCLUDE),
  },
  {
    name: 'JSON without its last brace',
    route: WHOLE,
    ...onStandIn(parsed([STATUS.name, '{"command": "git status"'])),
  },
  {
    name: 'a value swallows the next parameter',
    route: STREAMED,
    ...onStandIn(parsed([STATUS.name, { command: 'git status\n<parameter=timeout>\n30' }])),
  },
  {
    name: 'text to replace, escaped twice',
    route: WHOLE,
    ...onStandIn(parsed([EDIT.name, { ...EDIT.arguments, old_string: SOURCE.replace('\n', '\\n') }]), EDIT),
    history: afterResult(call('read_file', { path: 'cart.py' }), SOURCE),
  },
  {
    name: 'a folder dropped from a path',
    route: STREAMED,
    ...onStandIn(parsed([READ.name, { path: PATH.replace('/config', '') }]), READ),
    history: afterResult(run('find /srv -name "*.yml"'), PATH),
  },
  {
    name: 'a Harmony channel in the tool’s name',
    route: STREAMED,
    ...onStandIn(parsed([`${STATUS.name}<|channel|>commentary`, STATUS.arguments])),
  },
  {
    name: 'the parser gives up on a sound call',
    route: STREAMED,
    ...onStandIn({ error: `Failed to parse input at pos 0: <tool_call>\n${QWEN_XML}\n</tool_call>` }),
  },
  {
    name: 'prose where a call is required',
    route: WHOLE,
    ...onStandIn({ content: 'You can run git status.' }),
    fields: { tool_choice: 'required' },
  },
  {
    name: 'Ollama drops an unknown tool',
    route: ['ollama', true],
    ...onOllama([hermes(call('shell', STATUS.arguments))]),
  },
  {
    name: 'a misnamed argument on Ollama',
    route: ['ollama', false],
    ...onOllama([hermes(call('read_file', { file: PATH }))], [READ]),
  },
  {
    name: 'a sampled dot on Ollama',
    route: ['ollama', true],
    ...onOllama(opening(STATUS, '.', 0.2)),
    sampled: true,
    fields: { temperature: 1 },
  },
];

export const requestOf = ({ history = [], fields }: Fault) => ({
  tools: TOOLS,
  messages: [...history, user(TASK)],
  ...fields,
});
