import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fixture, scratchDir } from './files';
import { scriptedGguf, type Script, widthOf } from './scripted-gguf';
import { projectorGguf } from './scripted-projector';

export type { Script };
export type ScriptName = 'prefers-compact' | 'prefers-space';

function readFixture(name: string) {
  return JSON.parse(readFileSync(fixture('scripted-model', `${name}.json`), 'utf8'));
}

/** A fresh copy, which a test may change. */
export function loadScript(name: ScriptName): Script {
  return readFixture(name);
}

/** Rows for `Script.next` in which each piece is sure to follow the one before it. */
export function chain(...pieces: string[]): Script['next'] {
  const steps = pieces.slice(0, -1);
  const repeated = steps.find((piece, index) => steps.indexOf(piece) !== index);
  if (repeated !== undefined) {
    throw new Error(`${JSON.stringify(repeated)} comes twice, but the model knows only its last token.`);
  }
  return Object.fromEntries(steps.map((piece, index) => [piece, { [pieces[index + 1]!]: 1 }]));
}

/** Writes the model, alone in a scratch folder, and returns its path. */
export function scriptedModelFile(script: Script | ScriptName): string {
  const file = join(scratchDir(), 'scripted.gguf');
  writeFileSync(file, scriptedGguf(typeof script === 'string' ? loadScript(script) : script));
  return file;
}

/** Writes a vision projector that fits the model, and returns its path. */
export function scriptedProjectorFile(script: Script | ScriptName): string {
  const file = join(scratchDir(), 'projector.gguf');
  writeFileSync(file, projectorGguf(widthOf(typeof script === 'string' ? loadScript(script) : script)));
  return file;
}

/** The streamed, greedy chat request that the scripts answer. An `undefined` override removes its field. */
export function scriptedRequest(overrides: Record<string, unknown> = {}) {
  return JSON.parse(JSON.stringify({ ...readFixture('request'), ...overrides }));
}
