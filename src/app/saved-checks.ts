/** Keeps the doctor's latest result for each set-up, where the editor and a report on that set-up find it again. */
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'valibot';
import { decode } from '../base/decode';
import { parseJson } from '../base/json';
import { digest, identityOf } from '../experiments/trials/server-identity';
import type { ServerRecord } from '../trace/records';
import { SET_UP_CHECK, type SetUpCheck } from '../trace/set-up-check';
import { dataFolder } from './data-folder';
import { savePrivateFile } from './files';

const fileFor = (key: unknown): string => join(dataFolder('checks'), `${digest(JSON.stringify(key))}.json`);

/** A set-up is a build, a model, a template and the sampler's defaults. Nothing for a server that does not show them. */
function fileOf(server: ServerRecord | null): string | undefined {
  const identity = identityOf(server);
  return identity.template === undefined ? undefined : fileFor(identity);
}

/** Gives the file, or null: a result is worth showing even where it cannot be kept. */
export function saveCheck(check: SetUpCheck, server: ServerRecord | null, address: string): string | null {
  const file = fileOf(server) ?? fileFor(address);
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    savePrivateFile(file, `${JSON.stringify(parse(SET_UP_CHECK, check), null, 2)}\n`);
    return file;
  } catch {
    return null;
  }
}

export function readCheck(file: string): SetUpCheck | undefined {
  try {
    return decode(SET_UP_CHECK, parseJson(readFileSync(file, 'utf8')));
  } catch {
    return undefined;
  }
}

export function checkOf(server: ServerRecord | null): SetUpCheck | undefined {
  const file = fileOf(server);
  return file === undefined ? undefined : readCheck(file);
}
