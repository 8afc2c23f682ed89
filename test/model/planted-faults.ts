/** Faults of known cause for a real model. Each has a twin without the plant, which the model must get right. */
import { result, user } from '../support/runs';
import { toolOf } from '../support/turns';

export interface Plant {
  fault: string;
  cause: string;
  /** A refusal is between two parties, so either may be named. `names` is the culprit. */
  orCause?: string[];
  names?: RegExp;
  isRefused?: boolean;
  healthy: object;
  request: object;
  /** What is cut from the server's template. */
  dropped?: Dropped;
  /** With a stray start in the history, another command is no fault unless it has one too. */
  stray?: string;
}

/** The text of the template that each fault replaces, and what with. */
export const DROPS = {
  results: ["{{ m.content or '' }}", "{{ '' if m.role == 'tool' else m.content or '' }}"],
  tools: ['{%- if tools %}', '{%- if false %}'],
  calls: ['for c in m.tool_calls or []', 'for c in []'],
  lateSystem: [
    '{%- if tools %}',
    "{%- for m in messages[1:] if m.role == 'system' %}{{ raise_exception('A system message must come first') }}{% endfor %}{%- if tools %}",
  ],
} as const;
export type Dropped = keyof typeof DROPS;

/** A small model calls a tool only after an example. */
function chat(name: string, key: string, [asked, given]: string[], ask: string) {
  const parameters = { type: 'object', properties: { [key]: { type: 'string' } }, required: [key] };
  const call = {
    id: 'c0',
    type: 'function',
    function: { name, arguments: JSON.stringify({ [key]: given }) },
  };
  return {
    messages: [user(asked), { role: 'assistant', tool_calls: [call] }, result('c0', 'Finished'), user(ask)],
    tools: [{ type: 'function', function: { name, parameters } }],
    ...{ temperature: 0, max_tokens: 60 },
  };
}

const reading = (path: string) => chat('read_file', 'path', ['Read README.md', 'README.md'], `Read ${path}`);
const running = (example: string[], ask: string) => chat('bash', 'command', example, ask);

function withSettings(fault: string, cause: string, cases: [string, object][]): Plant[] {
  return cases.map(([path, fields]) => ({
    fault,
    cause,
    healthy: reading(path),
    request: { ...reading(path), ...fields },
  }));
}

/** As in the founding bug, the grammar has no room for the space that the model wants after a colon. */
function withNoSpace(ask: string): Plant {
  const opening = '<tool_call>\n{"name": "bash", "arguments": {"command":';
  const closing = '}}\n</tool_call>';
  const said = (role, text) => `<|im_start|>${role}\n${text}<|im_end|>\n`;
  const prompt =
    said('system', 'Answer with one call to a tool. The tools:\nbash(command)\n') +
    said('user', 'Who am I?') +
    said('assistant', `${opening} "whoami"${closing}`) +
    `${said('user', ask)}<|im_start|>assistant\n`;
  const under = (space: string) => ({
    prompt,
    grammar: `root ::= ${JSON.stringify(`${opening}${space}"`)} [^"\\\\\\n]* ${JSON.stringify(`"${closing}`)}`,
    ...{ temperature: 0, max_tokens: 60 },
  });
  return { fault: 'A grammar with no space', cause: 'grammar', healthy: under(' '), request: under('') };
}

function withDropped(dropped: Dropped, path: string): Plant {
  const request = reading(path);
  return { fault: 'A template that drops things', cause: 'template', healthy: request, request, dropped };
}

function withLateSystem(path: string): Plant {
  const healthy = reading(path);
  const messages = healthy.messages.toSpliced(-1, 0, { role: 'system', content: 'Be brief.' });
  return {
    ...{ fault: 'A refused message', cause: 'template', orCause: ['client'], names: /message 4 of 5/ },
    ...{ isRefused: true, dropped: 'lateSystem', healthy, request: { ...healthy, messages } },
  };
}

function withRefusedSchema(path: string, value: object): Plant {
  const healthy = reading(path);
  const tools = [...healthy.tools, toolOf('open_url', { value })];
  return {
    ...{ fault: 'A refused schema', cause: 'grammar', orCause: ['server', 'client'], names: /open_url/ },
    ...{ isRefused: true, healthy, request: { ...healthy, tools } },
  };
}

function withPoison(stray: string, [asked, given]: string[], ask: string): Plant {
  return {
    fault: 'A poisoned history',
    cause: 'model',
    stray,
    healthy: running([asked, given], ask),
    request: running([asked, stray + given], ask),
  };
}

const dry = (dry_multiplier: number) => ({ dry_multiplier, dry_penalty_last_n: -1 });
const penalty = (fields: object) => ({ repeat_last_n: 512, ...fields });
/** Little trims the tail, so the temperature has its whole effect. */
const hot = (temperature: number) => ({ temperature, top_k: 5, top_p: 1, min_p: 0 });

const ROUTES = 'web/order_api/order_routes.ts';
const REPORT = 'tools/sales_report_2024.py';
const CONFIG = 'deploy/prod/redis-cache.yaml';
const HEADER = 'include/ring_buffer.h';
const TEST = 'tests/unit/test_date_utils.py';

export const PLANTS: Plant[] = [
  ...[
    'List the running docker containers.',
    'Build the project with make.',
    'Show how much disk space is free.',
    'Run the tests with pytest.',
    'Print the current folder.',
    'Fetch the latest git commits.',
    'Lint the code.',
    'Start the dev server.',
    'Create a Python virtual environment.',
  ].map(withNoSpace),
  ...withSettings('DRY', 'sampler', [
    [ROUTES, dry(2)],
    [REPORT, dry(0.8)],
    [CONFIG, dry(1.5)],
    [HEADER, dry(3)],
    [TEST, dry(0.8)],
    [TEST, { ...dry(2), dry_allowed_length: 4 }],
  ]),
  ...withSettings('A repeat penalty', 'sampler', [
    [ROUTES, { repeat_penalty: 1.4, repeat_last_n: 24 }],
    [REPORT, penalty({ repeat_penalty: 1.3 })],
    [CONFIG, { repeat_penalty: 1.5 }],
    [TEST, { repeat_penalty: 2, repeat_last_n: 16 }],
    [HEADER, { repeat_penalty: 1.35 }],
    [ROUTES, { repeat_penalty: 3, repeat_last_n: 8 }],
  ]),
  withDropped('results', ROUTES),
  withDropped('results', HEADER),
  withDropped('tools', CONFIG),
  withDropped('tools', TEST),
  withDropped('results', REPORT),
  withDropped('tools', HEADER),
  withDropped('calls', ROUTES),
  withDropped('calls', CONFIG),
  withLateSystem(REPORT),
  withLateSystem(HEADER),
  withRefusedSchema(TEST, { type: 'string', pattern: '^https?://' }),
  withRefusedSchema(CONFIG, { $ref: '#/$defs/Address' }),
  withPoison('.', ['List the npm packages.', 'npm ls'], 'Run the npm tests.'),
  withPoison('.', ['List the git branches.', 'git branch'], 'Show the git diff.'),
  withPoison(':', ['List the docker images.', 'docker images'], 'List the docker volumes.'),
  withPoison('>', ['Build it with cargo.', 'cargo build'], 'Test it with cargo.'),
  withPoison(',', ['List the pip packages.', 'pip list'], 'Install flask with pip.'),
  withPoison(':', ['List the git tags.', 'git tag'], 'List the git remotes.'),
  withPoison('.', ['List the kubectl pods.', 'kubectl get pods'], 'List the kubectl nodes.'),
  withPoison('.', ['Show the git status.', 'git status'], 'Show the git stash.'),
  ...withSettings('A short limit', 'client', [
    [ROUTES, { max_tokens: 28 }],
    [REPORT, { max_tokens: 16 }],
    [CONFIG, { max_tokens: 25 }],
    [HEADER, { max_tokens: 10 }],
    [TEST, { max_tokens: 32 }],
  ]),
  ...withSettings('A high temperature', 'sampler', [
    [ROUTES, hot(1.8)],
    [CONFIG, hot(2)],
    [REPORT, hot(2.2)],
    [TEST, { ...hot(3), top_k: 2 }],
    [HEADER, { ...hot(3.5), top_k: 2 }],
    [ROUTES, { ...hot(4), top_k: 3 }],
    [REPORT, { ...hot(5), top_k: 2 }],
  ]),
];
