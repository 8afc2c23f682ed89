/** A list of calls, and a server that makes them one after another. A real server's grammar would not let the broken ones out. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { AgentId } from '../../src/app/agent-recipes';
import { fixture } from '../support/files';
import { startStandIn } from '../support/stand-in';
import { PROGRAMS, TASK } from './programs';

export const FILES = {
  'lib/cart.py': 'def total(prices):\n    return sum(prices) - 1\n',
  'notes.txt': 'Error: invalid coupons are not found\n',
  'build.sh': 'echo "npm ERR! missing script"\nexit 3\n',
};

type Call = [name: string, values: object | string];

interface Step {
  what: string;
  call: Call;
  failed: boolean;
  /** Of the `failed-call` finding that it must get. With none, it must have no fault. */
  kind?: string;
}

interface Worker {
  /** They let it run commands and edit files with nobody to ask. */
  args: string[];
  read(path: string): Call;
  edit(path: string, old: string, replacement: string): Call;
}

const byOldString = (name) => (file_path, old_string, new_string) =>
  [name, { file_path, old_string, new_string }] as Call;

/** The agents whose histories Tokenscope reads. */
export const WORKERS: Partial<Record<AgentId, Worker>> = {
  'claude-code': {
    args: ['-p', TASK, '--allowedTools', 'Bash', 'Read', 'Edit'],
    read: (file_path) => ['Read', { file_path }],
    edit: byOldString('Edit'),
  },
  codex: {
    args: ['-c', 'check_for_update_on_startup=false', 'exec', '--sandbox', 'workspace-write', TASK],
    read: (path) => ['exec_command', { cmd: `cat ${path}` }],
    edit: (path, old, replacement) => [
      'exec_command',
      {
        cmd: `apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: ${path}\n@@\n-${old}\n+${replacement}\n*** End Patch\nEOF`,
      },
    ],
  },
  opencode: {
    args: ['run', TASK],
    read: (filePath) => ['read', { filePath }],
    edit: (filePath, oldString, newString) => ['edit', { filePath, oldString, newString }],
  },
  pi: {
    args: ['-p', TASK],
    read: (path) => ['read', { path }],
    edit: (path, oldText, newText) => ['edit', { path, edits: [{ oldText, newText }] }],
  },
  'qwen-code': {
    args: ['-p', TASK, '--approval-mode', 'yolo'],
    read: (file_path) => ['read_file', { file_path }],
    edit: byOldString('edit'),
  },
};

export function stepsFor(id: AgentId, project: string): Step[] {
  const { tool, argument } = PROGRAMS[id];
  const { read, edit } = WORKERS[id]!;
  const shell = (command): Call => [tool, { [argument]: command }];
  const at = (path) => join(project, path);
  const [wrong, right] = ['    return sum(prices) - 1', '    return sum(prices)'];
  return [
    { what: 'a failing command', call: shell('sh build.sh'), failed: true },
    { what: 'a grep that prints "invalid"', call: shell('grep invalid notes.txt'), failed: false },
    { what: 'a file that starts with "Error"', call: read(at('notes.txt')), failed: false },
    { what: 'an unknown tool', call: ['launch_rocket', { to: 'moon' }], failed: true, kind: 'refused' },
    { what: 'a read', call: read(at('lib/cart.py')), failed: false },
    { what: 'a missing argument', call: [tool, { script: 'ls' }], failed: true, kind: 'refused' },
    {
      what: 'a guessed edit',
      call: edit(at('lib/cart.py'), 'print("no such line")', 'pass'),
      failed: true,
      kind: 'text-not-found',
    },
    {
      what: 'a known file in the wrong folder',
      call: read(at('src/cart.py')),
      failed: true,
      kind: 'wrong-path',
    },
    { what: 'a look for a file', call: read(at('CHANGES.md')), failed: true },
    {
      what: 'an edit in the wrong folder',
      call: edit(at('src/cart.py'), wrong, right),
      failed: true,
      kind: 'wrong-path',
    },
    { what: 'an edit', call: edit(at('lib/cart.py'), wrong, right), failed: false },
    { what: 'broken JSON', call: [tool, '{"script": oops}'], failed: true, kind: 'refused' },
  ];
}

/** Answers a chat request that offers tools with the next call, and any other in words. */
export function startCaller(steps: Step[]): Promise<string> {
  let next = 0;
  return startStandIn(async (request, reply) => {
    const body = await text(request);
    // The proxy translates only for a server that it knows.
    if (request.url === '/props')
      return void reply.end(readFileSync(fixture('recordings', 'b9222', 'props.json')));
    if (!request.url!.includes('/chat/completions')) return void reply.writeHead(404).end();
    const [name, values] = (JSON.parse(body).tools?.length > 0 && steps[next++]?.call) || [];
    const target = { name, arguments: typeof values === 'string' ? values : JSON.stringify(values) };
    const delta = name
      ? { tool_calls: [{ index: 0, id: `call_${next}`, type: 'function', function: target }] }
      : { content: 'Done.' };
    const choices = [
      { delta: { role: 'assistant', ...delta } },
      { delta: {}, finish_reason: name ? 'tool_calls' : 'stop' },
    ];
    const events = choices.map((choice) =>
      JSON.stringify({
        id: `reply-${next}`,
        object: 'chat.completion.chunk',
        choices: [{ index: 0, ...choice }],
      }),
    );
    reply.writeHead(200, { 'content-type': 'text/event-stream' });
    reply.end([...events, '[DONE]'].map((data) => `data: ${data}\n\n`).join(''));
  });
}
