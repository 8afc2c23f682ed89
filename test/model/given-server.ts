/** A llama-server and a model that the person who runs a benchmark supplies. */
import { resolve } from 'node:path';
import { freePort, scratchDir } from '../support/files';
import type { LlamaServer } from '../support/llama-server';
import { answers, startProcess } from '../support/processes';

export function given(variable: string, what: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`Set ${variable} to ${what}.`);
  return value;
}

/** `TOKENSCOPE_SERVER_FLAGS` come last, so they overrule `args`. */
export async function startGivenServer(
  args: string[],
  modelVariable = 'TOKENSCOPE_MODEL',
): Promise<LlamaServer> {
  const program = resolve(given('TOKENSCOPE_SERVER', 'the path of a llama-server'));
  const model = resolve(given(modelVariable, 'the path of a GGUF file'));
  const flags = process.env.TOKENSCOPE_SERVER_FLAGS?.match(/\S+/g) ?? [];
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const address = ['--host', '127.0.0.1', '--port', `${port}`];
  // ik_llama.cpp writes a log into the folder that it starts in.
  const server = startProcess(program, ['-m', model, '--jinja', ...address, ...args, ...flags], {
    cwd: scratchDir(),
  });
  await server.waitFor('it was ready', () => answers(`${url}/health`));
  return { url, pid: server.pid, log: () => server.stdout() + server.stderr(), stop: server.stop };
}
