/** A small open model on real llama-server. It is downloaded and converted once, into the user's cache. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { cacheFolder } from '../../scripts/programs/catalog';
import { findOnPath } from '../../scripts/programs/locate';
import { fixture } from '../support/files';
import { type LlamaServer, type LlamaServerOptions, startLlamaServer } from '../support/llama-server';
import { programPath } from '../support/programs';
import { convertToGguf } from './convert';

export const MODEL_NAME = 'HuggingFaceTB/SmolLM2-135M-Instruct';
/** The smallest of the family that makes a sound call unforced. */
export const CAPABLE_MODEL = 'HuggingFaceTB/SmolLM2-1.7B-Instruct';

const FILES = ['config.json', 'tokenizer.json', 'model.safetensors'];

function run(command: string, ...args: string[]): void {
  execFileSync(command, args, { stdio: 'pipe' });
}

/** Hugging Face's own client: from PATH, else installed with pip. */
function hubClient(): string {
  const environment = cacheFolder(process.env, 'hf');
  const client = findOnPath(['hf'])[0] ?? join(environment, 'bin', 'hf');
  if (existsSync(client)) return client;
  const [python] = findOnPath(['python3']);
  if (python === undefined) throw new Error(`Downloading a model needs hf or python3 on PATH.`);
  run(python, '-m', 'venv', environment);
  run(join(environment, 'bin', 'pip'), 'install', 'huggingface_hub');
  return client;
}

/** The path of the model as a Q8_0 GGUF file. It holds no chat template. */
function realModelPath(name: string): string {
  const folder = cacheFolder(process.env, 'models');
  const file = join(folder, `${basename(name)}-Q8_0.gguf`);
  if (existsSync(file)) return file;

  const quantize = join(dirname(programPath('llama-7423')), 'llama-quantize');
  mkdirSync(folder, { recursive: true });
  // Beside the result, so that an interrupted run never leaves half a model under its name.
  const work = mkdtempSync(join(folder, 'converting-'));
  try {
    run(hubClient(), 'download', name, ...FILES, '--local-dir', work);
    const [config, tokenizer, weights] = FILES.map((part) => join(work, part));
    const read = (path) => JSON.parse(readFileSync(path, 'utf8'));
    const [full, small] = [join(work, 'full.gguf'), join(work, 'small.gguf')];
    convertToGguf(name, read(config), read(tokenizer), weights, full);
    run(quantize, full, small, 'Q8_0', '1');
    renameSync(small, file);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
  return file;
}

/** With one thread, one slot and a Hermes-style template, since the model's own has no tools. */
export function startRealModel(
  options: Omit<LlamaServerOptions, 'script'>,
  name = MODEL_NAME,
): Promise<LlamaServer> {
  const model = ['-m', realModelPath(name), '--chat-template-file', fixture('real-model', 'template.jinja')];
  const args = [...model, '-c', '2048', '-np', '1', ...(options.args ?? [])];
  return startLlamaServer({ ...options, args });
}
