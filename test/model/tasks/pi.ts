/** Real pi works on one task after another, and each task's test says whether it is done. */
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Sandbox, sandboxFor } from '../../agents/sandbox';
import { scratchDir } from '../../support/files';
import type { Task } from './tasks';

export interface Limits {
  turns: number;
  /** For each reply. */
  tokens: number;
}

export interface Work {
  done: boolean;
  /** The conversation, in pi's own form. */
  messages: { role: string; stopReason?: string; content: { type: string }[] }[];
}

const PATIENCE_MS = 1_800_000;

/** They come before each task, and keep replies short, so that a run on a CPU ends. */
export const INSTRUCTIONS =
  'Call your tools to do this task in the current folder, and do not explain. Read a file before you change it.';

/** pi has no flag for a seed or for a limit on turns. Each turn has its own seed, as it would with none given. */
export const extension = ({ turns, tokens }: Limits, seed: number) => `export default (pi) => {
  let turn = 0;
  pi.on('before_provider_request', ({ payload }) => {
    if (++turn > ${turns}) process.exit(0);
    return { ...payload, max_completion_tokens: undefined, max_tokens: ${tokens}, seed: ${seed * 100} + turn };
  });
  pi.on('tool_call', ({ toolName, input }) => {
    if (toolName === 'bash') input.timeout = 10;
  });
};`;

export async function passes(sandbox: Sandbox, { test }: Task): Promise<boolean> {
  return (await sandbox.run('timeout 10 python3 -B -c', [test])).code === 0;
}

/** All tasks are done in one folder. Its path is in the prompt, before the tools, so the server can keep that much cached. */
export function piWorker(limits: Limits) {
  const sandbox = sandboxFor('pi', { patienceMs: PATIENCE_MS, confined: true });
  const limiter = join(scratchDir(), 'limits.js');

  /** `url` is a server's or a proxy's. The test is not in the folder, so the model can neither read nor change it. */
  return async function work(task: Task, url: string, seed: number): Promise<Work> {
    for (const name of readdirSync(sandbox.project))
      if (name !== '.git') rmSync(join(sandbox.project, name), { recursive: true });
    for (const [path, text] of Object.entries(task.files)) sandbox.saveInProject(path, text);
    if (await passes(sandbox, task)) throw new Error(`The test of ${task.name} passes with nothing done.`);

    writeFileSync(limiter, extension(limits, seed));
    const flags = ['--mode', 'json', '--extension', limiter, '--append-system-prompt', '/no_think'];
    const { stdout, stderr } = await sandbox.follow(url, 'local', [
      ...flags,
      '-p',
      `${INSTRUCTIONS}\n\n${task.prompt}`,
    ]);
    const messages = stdout
      .split('\n')
      .filter((line) => line.startsWith('{"type":"message_end"'))
      .map((line) => JSON.parse(line).message);
    if (messages.length === 0) throw new Error(`pi did not start: ${stderr}`);
    return { done: await passes(sandbox, task), messages };
  };
}
