/** Plants faults of known cause in a scripted model on real servers, and prints the true against the named cause. */
import { afterAll, test } from 'vitest';
import { asObject, parseJson } from '../../src/base/json';
import {
  afterCall,
  copier,
  copying,
  imitator,
  recordFault,
  SURE_COPIER,
  withTemplate,
} from '../experiments/planted';
import { call, proxyTo } from '../proxy/harness';
import { scriptedRequest } from '../support/scripted-model';
import { CHECKOUT, COPIED, each, type Kind, KINDS, on, TOOL_RESULTS } from './planted-kinds';
import { countUnfound, printTable, proveRecorded } from './planted-table';

const dropping = (role) =>
  withTemplate("{{ m.content or '' }}", `{{ '' if m.role == '${role}' else m.content or '' }}`);
const DRY = { dry_penalty_last_n: -1 };
const LONG = { repeat_last_n: 512 };

/** The fault, its true cause, the server, and a request for each case. */
const PLANTED: [string, string, Kind['start'], object[]][] = [
  [
    'A grammar that masks the spacing',
    'grammar',
    on('prefers-compact', 7423),
    [{}, { temperature: 0.8 }, { presence_penalty: 0.1 }].map((fields) => scriptedRequest(fields)),
  ],
  [
    'A grammar that masks the spacing',
    'grammar',
    on('prefers-compact', 7423, ['-v']),
    [{}, { temperature: 1, min_p: 0, top_p: 1 }].map((fields) => scriptedRequest(fields)),
  ],
  [
    'DRY',
    'sampler',
    on(copier()),
    [{ dry_multiplier: 2 }, { dry_multiplier: 0.8 }, { dry_multiplier: 2, presence_penalty: 0.05 }].map(
      (fields) => copying({ ...DRY, ...fields }),
    ),
  ],
  ['DRY', 'sampler', on(copier(), 9222, ['-v', '--dry-multiplier', '2']), [copying({})]],
  [
    'A penalty',
    'sampler',
    on(copier()),
    [
      { repeat_penalty: 2 },
      { presence_penalty: 1.5 },
      { frequency_penalty: 1.5 },
      { repeat_penalty: 2, presence_penalty: 1.5 },
    ].map((fields) => copying({ ...LONG, ...fields })),
  ],
  [
    'A high temperature',
    'sampler',
    on(copier(SURE_COPIER)),
    [{ temperature: 1.5 }, { temperature: 2 }, { temperature: 3 }, { temperature: 2, top_n_sigma: 5 }].map(
      copying,
    ),
  ],
  [
    'A template that drops things',
    'template',
    on(dropping('tool')),
    [afterCall('ls'), { ...afterCall('ls'), temperature: 0.8 }],
  ],
  [
    'A template that drops things',
    'template',
    on(withTemplate('{{ tools | tojson }}', '')),
    [scriptedRequest(), afterCall('ls')],
  ],
  [
    'A history with the fault to copy',
    'model',
    on(imitator()),
    [afterCall('.git status'), afterCall('.git checkout -f'), { ...afterCall('.git log'), temperature: 0.8 }],
  ],
  [
    'A history with a broken call',
    'client',
    on('prefers-space'),
    ['{"command": "ls', 'ls -l'].map((text) => afterCall('ls', (call) => (call.arguments = text))),
  ],
  [
    'A short limit in the request',
    'client',
    on('prefers-space'),
    [{ max_tokens: 4 }, { max_tokens: 23 }, { max_completion_tokens: 22, temperature: 0.8 }].map((fields) =>
      scriptedRequest(fields),
    ),
  ],
  ['A short limit on the server', 'server', on('prefers-space', 9222, ['-n', '23']), [scriptedRequest()]],
];

const ALL: Kind[] = [
  ...KINDS,
  ...PLANTED.map(([fault, cause, start, requests]) => ({
    ...{ fault, causes: [cause], start, cases: each(requests) },
    wanted: cause === 'sampler' ? COPIED : CHECKOUT,
  })),
];

/** An agent's loop, judged by what it gets and by none of Tokenscope's rules. */
async function agentGets(url: string, request, seed: number, wanted: string[]): Promise<boolean> {
  const messages = [...request.messages];
  for (const expected of wanted) {
    const { text } = await call(url, {
      ...request,
      messages,
      seed,
      stream: false,
      stream_options: undefined,
    });
    const { message = {} } = JSON.parse(text).choices?.[0] ?? {};
    const calls = message.tool_calls ?? [];
    const values = calls.flatMap((one) => Object.values(asObject(parseJson(one.function.arguments)) ?? {}));
    if ((values.join(' ') || message.content) !== expected) return false;
    messages.push(
      message,
      ...calls.map(({ id, function: { name } }) => ({
        role: 'tool',
        tool_call_id: id,
        content: TOOL_RESULTS[name],
      })),
    );
  }
  return true;
}

test.each(ALL)('%#: $fault', async ({ fault, causes, start, cases, wanted }) => {
  const server = await start();
  for (const { request, names } of cases) {
    const file = await recordFault(server, request).catch(() => undefined);
    if (file === undefined) {
      if (await agentGets(server.url, request, 1, wanted))
        console.log(`${fault}: left out, as it did no harm.`);
      else countUnfound({ fault, causes });
      continue;
    }
    await proveRecorded({ fault, causes, names }, server, file, async (fix) => {
      const { url } = await proxyTo(server.url, { fixes: [fix] });
      return (seed) => agentGets(url, request, seed, wanted);
    });
  }
  await server.stop();
});

afterAll(printTable);
