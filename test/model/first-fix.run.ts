/** A new user's three commands on a real model whose set-up is broken. The second and third are those that Tokenscope prints. */
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, ROOT } from '../../scripts/paths';
import { commandLine } from '../../src/app/command-line';
import { sandboxFor } from '../agents/sandbox';
import { runCli } from '../support/cli';
import { startOllama } from '../support/ollama';
import { given, startGivenServer } from './given-server';
import { extension, INSTRUCTIONS } from './tasks/pi';

const OUT = join(ROOT, 'out', 'first-fix');
const HOUR = 3_600_000;
const SEED = Number(process.env.TOKENSCOPE_MODEL_SEED ?? 1);
const TEST = 'python3 -B test_cart.py';
const TASK = `${INSTRUCTIONS}\n\nFix total() in cart.py, which returns one too little. Then run ${TEST}`;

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

test.each(Object.entries({ 'llama-server': llamaServer, ollama }))(
  'on %s, pi reads, edits and tests after three commands',
  { timeout: 2 * HOUR },
  async (name, start) => {
    const upstream = await start();
    const sandbox = sandboxFor('pi', { patienceMs: HOUR, confined: true });
    sandbox.saveInProject('cart.py', 'def total(prices):\n    return sum(prices) - 1\n');
    sandbox.saveInProject('test_cart.py', 'from cart import total\nassert total([1, 2]) == 3\nprint("ok")\n');
    // Short replies with no reasoning, so that a run on a CPU ends.
    const limits = join(sandbox.home, 'limits.js');
    writeFileSync(limits, extension({ turns: 8, tokens: 300 }, SEED));
    const pi = ['--extension', limits, '--append-system-prompt', '/no_think', '-p', TASK];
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

    const first = await shown(sandbox.start(upstream, 'before', [], pi));
    const [, prove] = /^ *tokenscope (prove .*)$/m.exec(first);
    const [, fix] = /run again with --fix (\S+?)[.,]?\s/.exec(first);
    await shown(sandbox.run(`${commandLine({ command: [process.execPath, CLI] })} ${prove}`));
    await shown(sandbox.start(upstream, 'after', ['--fix', fix], pi));

    const { turns } = JSON.parse((await runCli(['check', join(kept, 'after'), '--json'])).stdout);
    const calls = turns.flatMap(({ guard, calls: own }) => guard?.delivered ?? own);
    const worked = calls.filter(({ failed }) => !failed).map(({ name: tool }) => tool);
    expect(worked.join()).toMatch(/read.*(edit|write).*bash/);
    expect((await sandbox.run(TEST)).code).toBe(0);
  },
);
