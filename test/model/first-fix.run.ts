/**
 * A new user's three commands on a real model whose set-up is broken. The second and third are those that Tokenscope prints.
 * The third is run for ten other tasks, since one run of a small model says little.
 */
import { cpSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, ROOT } from '../../scripts/paths';
import { commandLine } from '../../src/app/command-line';
import { sandboxFor } from '../agents/sandbox';
import { runCli } from '../support/cli';
import { startOllama } from '../support/ollama';
import { given, startGivenServer } from './given-server';
import { extension, INSTRUCTIONS, passes } from './tasks/pi';
import { EDITS, PRACTICE, type Task } from './tasks/tasks';

const OUT = join(ROOT, 'out', 'first-fix');
const HOUR = 3_600_000;
const SEED = Number(process.env.TOKENSCOPE_MODEL_SEED ?? 1);
const TEST = 'python3 -B test.py';

// Both servers get the sampler that SmolLM3's publisher recommends. With less context, `run` says to raise it.
async function llamaServer() {
  return (await startGivenServer(['-c', '32768', '--temp', '0.6', '--top-p', '0.95'])).url;
}

async function ollama() {
  const { url, create } = await startOllama({});
  const parameters = ['num_ctx 32768', 'temperature 0.6', 'top_p 0.95', 'repeat_penalty 1'];
  const modelfile = ['FROM ./model.gguf', ...parameters].join('\nPARAMETER ');
  await create('real', given('TOKENSCOPE_MODEL', 'the path of a GGUF file'), modelfile);
  return url;
}

function stepOf({ name, arguments: given, failed }) {
  if (name === 'bash' && /python.*test\.py/.test(JSON.stringify(given))) return 'test';
  return failed ? 'failed' : name;
}

test.each(Object.entries({ 'llama-server': llamaServer, ollama }))(
  'on %s, pi reads, edits and tests after three commands',
  { timeout: 2 * HOUR },
  async (name, start) => {
    const upstream = await start();
    const sandbox = sandboxFor('pi', { patienceMs: HOUR, confined: true });
    const limits = join(sandbox.home, 'limits.js');
    const kept = join(OUT, name);
    rmSync(kept, { recursive: true, force: true });
    mkdirSync(kept, { recursive: true });

    async function shown(step: ReturnType<typeof sandbox.run>) {
      const started = Date.now();
      const { stdout, stderr } = await step;
      console.log(`--- ${Math.round((Date.now() - started) / 1000)} s\n${stdout}${stderr}`);
      cpSync(sandbox.project, kept, { recursive: true });
      return stdout + stderr;
    }

    function runPi(task: Task, seed: number, out: string, flags: string[] = []) {
      for (const file of readdirSync(sandbox.project))
        if (file.endsWith('.py')) rmSync(join(sandbox.project, file));
      for (const [path, text] of Object.entries(task.files)) sandbox.saveInProject(path, text);
      sandbox.saveInProject('test.py', `${task.test}\nprint("ok")\n`);
      // Short replies with no reasoning, so that a run on a CPU ends.
      writeFileSync(limits, extension({ turns: 8, tokens: 300 }, seed));
      const prompt = `${INSTRUCTIONS}\n\n${task.prompt} Then run ${TEST}`;
      const pi = ['--extension', limits, '--append-system-prompt', '/no_think', '-p', prompt];
      return shown(sandbox.start(upstream, out, flags, pi));
    }

    const first = await runPi(PRACTICE[0], SEED, 'before');
    const [, prove] = /^ *tokenscope (prove .*)$/m.exec(first);
    const [, fix] = /run again with --fix (\S+?)[.,]?\s/.exec(first);
    await shown(sandbox.run(`${commandLine({ command: [process.execPath, CLI] })} ${prove}`));

    const results = [];
    for (const [at, task] of EDITS.entries()) {
      await runPi(task, SEED + at, task.name, ['--fix', fix]);
      const { turns } = JSON.parse((await runCli(['check', join(kept, task.name), '--json'])).stdout);
      const calls = turns.flatMap(({ guard, calls: own }) => guard?.delivered ?? own);
      const steps = calls.map(stepOf).join(' ');
      const tookAll = /read.*(edit|write).*test/.test(steps);
      // The model could have changed test.py.
      results.push({ task: task.name, steps, tookAll, passes: await passes(sandbox, task) });
    }
    console.table(results);
    // How many it gets right is the model's affair. With no fix it can do none.
    expect(results).toContainEqual(expect.objectContaining({ tookAll: true, passes: true }));
  },
);
