import { freePort, scratchDir } from './files';
import { answers, startProcess } from './processes';
import { programPath } from './programs';
import { type Script, scriptedModelFile, scriptedProjectorFile, type ScriptName } from './scripted-model';

export interface LlamaServerOptions {
  build: 7423 | 9222;
  /** With none, no model is given, as router mode needs. */
  script?: Script | ScriptName;
  /** Loads a vision projector beside the model. */
  projector?: boolean;
  args?: string[];
  env?: Record<string, string>;
  /** To come back where an earlier server was. */
  port?: number;
}

export interface LlamaServer {
  url: string;
  pid: number;
  log(): string;
  stop(): Promise<void>;
}

/** A real llama-server, ready for requests. */
export async function startLlamaServer({
  build,
  script,
  projector,
  args = [],
  env,
  port: chosenPort,
}: LlamaServerOptions): Promise<LlamaServer> {
  const port = chosenPort ?? (await freePort());
  const url = `http://127.0.0.1:${port}`;
  const model = script ? ['-m', scriptedModelFile(script)] : [];
  if (script && projector) model.push('--mmproj', scriptedProjectorFile(script));
  const context = args.includes('-c') || args.includes('--ctx-size') ? [] : ['-c', '8192'];
  // The developer's own server settings and downloaded models must not reach the test.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('LLAMA_'));
  const home = scratchDir();
  const server = startProcess(
    programPath(`llama-${build}`),
    [...model, '--jinja', '-t', '1', ...context, '--host', '127.0.0.1', '--port', String(port), ...args],
    {
      env: {
        ...Object.fromEntries(inherited),
        LLAMA_CACHE: home,
        HF_HOME: home,
        OMP_NUM_THREADS: '1',
        MKL_NUM_THREADS: '1',
        ...env,
      },
    },
  );
  await server.waitFor('it was ready', () => answers(`${url}/health`));
  return { url, pid: server.pid, log: () => server.stdout() + server.stderr(), stop: server.stop };
}
