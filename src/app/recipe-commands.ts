/** Recipes as commands to paste, for a proxy that is already running. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { failureWhile } from '../base/failure';
import { type Agent, NO_KEY, type Recipe, type RecipeTarget } from './agent-recipes';
import { commandLine } from './command-line';
import { dataFolder } from './data-folder';

export const MODEL_PLACEHOLDER = 'MODEL';
export const KEY_PLACEHOLDER = 'YOUR_KEY';

/** A server chooses its models' names. One could pass for a flag, or for opencode's `{file:…}`, even when quoted. */
export function isPlainName(model: string): boolean {
  return /^[\p{L}\p{N}/][\p{L}\p{N} _.:/\\@+,()=-]*$/u.test(model);
}

interface KnownOfServer {
  model?: string;
  context?: number;
  wantsKey?: boolean;
}

/** A key is never written out, since a recipe goes to a screen or a clipboard. */
export function recipeTarget(proxy: string, { model, context, wantsKey }: KnownOfServer = {}): RecipeTarget {
  return {
    proxy,
    model: model !== undefined && isPlainName(model) ? model : MODEL_PLACEHOLDER,
    apiKey: wantsKey ? KEY_PLACEHOLDER : NO_KEY,
    context,
    folder: join(dataFolder('recipes'), new URL(proxy).port),
  };
}

export function saveRecipeFile({ file }: Recipe): void {
  if (file === undefined) return;
  try {
    mkdirSync(dirname(file.path), { recursive: true, mode: 0o700 });
    writeFileSync(file.path, file.text, { mode: 0o600 });
  } catch (error) {
    throw failureWhile(`Cannot write ${file.path}:`, error, 'disk');
  }
}

/** It works once the recipe's file is saved. */
export function recipeCommand({ programs, chat = [] }: Agent, { env, args }: Recipe): string {
  return commandLine({ env, command: [programs[0], ...args, ...chat] });
}
