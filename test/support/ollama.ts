import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fixture, freePort, scratchDir } from './files';
import { answers, startProcess } from './processes';
import { programPath } from './programs';
import { type Script, scriptedModelFile } from './scripted-model';

/** A fresh copy of the script whose model calls `.git status` at 60%, and `git status` at 40%. */
export function ollamaScript(): Script {
  return JSON.parse(readFileSync(fixture('scripted-model', 'ollama.json'), 'utf8'));
}

/** A real Ollama with a home of its own and no cloud. Its models are made from scripts, never pulled. `template` is in Go's syntax. */
export async function startOllama(models: Record<string, Script>, template?: string) {
  const host = `127.0.0.1:${await freePort()}`;
  const home = scratchDir();
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('OLLAMA_'));
  const own = { HOME: home, USERPROFILE: home, OLLAMA_HOST: host, OLLAMA_NO_CLOUD: '1' };
  const env = { ...Object.fromEntries(inherited), ...own };
  const server = startProcess(programPath('ollama'), ['serve'], { env });
  await server.waitFor('it was ready', () => answers(`http://${host}/api/version`));

  /** `modelfile` finds the script, or the file at that path, as `./model.gguf`. */
  async function create(name: string, model: Script | string, modelfile: string) {
    const cwd = scratchDir();
    writeFileSync(join(cwd, 'Modelfile'), modelfile);
    copyFileSync(typeof model === 'string' ? model : scriptedModelFile(model), join(cwd, 'model.gguf'));
    const run = startProcess(programPath('ollama'), ['create', name, '-f', 'Modelfile'], { env, cwd });
    if ((await run.closed) !== 0) throw new Error(`Ollama did not take ${name}: ${run.stderr()}`);
  }

  for (const [name, script] of Object.entries(models)) {
    // Ollama takes a model for a thinking one by its template.
    const thinking = script.markers.includes('<think>')
      ? '{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}'
      : '';
    const stock = readFileSync(fixture('scripted-model', 'Modelfile'), 'utf8');
    const modelfile = template ? stock.replace(/""".*"""/s, () => `"""${template}"""`) : stock;
    await create(name, script, modelfile.replace('{{ .Content }}', `${thinking}{{ .Content }}`));
  }
  return { url: `http://${host}`, create };
}
