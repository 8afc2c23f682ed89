/** Plants faults of known cause in a scripted model on real servers, and prints the true against the named cause. */
import { afterAll, test } from 'vitest';
import {
  afterCall,
  copier,
  copying,
  imitator,
  recordFault,
  SURE_COPIER,
  withTemplate,
} from '../experiments/planted';
import { type LlamaServerOptions, startLlamaServer } from '../support/llama-server';
import { scriptedRequest } from '../support/scripted-model';
import { printTable, proveRecorded } from './planted-table';

const on = (script, args: string[] = [], build: 7423 | 9222 = 9222): LlamaServerOptions => ({
  build,
  script,
  args,
});
const dropping = (role) =>
  withTemplate("{{ m.content or '' }}", `{{ '' if m.role == '${role}' else m.content or '' }}`);
const DRY = { dry_penalty_last_n: -1 };
const LONG = { repeat_last_n: 512 };

/** The fault, its true cause, the server, and a request for each case. */
const PLANTED: [string, string, LlamaServerOptions, object[]][] = [
  [
    'A grammar that masks the spacing',
    'grammar',
    on('prefers-compact', [], 7423),
    [{}, { temperature: 0.8 }, { presence_penalty: 0.1 }].map((fields) => scriptedRequest(fields)),
  ],
  [
    'A grammar that masks the spacing',
    'grammar',
    on('prefers-compact', ['-v'], 7423),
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
  ['DRY', 'sampler', on(copier(), ['-v', '--dry-multiplier', '2']), [copying({})]],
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
  ['A short limit on the server', 'server', on('prefers-space', ['-n', '23']), [scriptedRequest()]],
];

test.each(PLANTED)('%s (%s)', async (fault, cause, options, requests) => {
  const server = await startLlamaServer(options);
  for (const request of requests)
    await proveRecorded(fault, cause, server, await recordFault(server, request));
  await server.stop();
});

afterAll(printTable);
