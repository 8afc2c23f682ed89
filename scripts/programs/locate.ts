import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { type CondaPackage, describeProgram, type Environment, type ProgramName } from './catalog';

const SUFFIXES = process.platform === 'win32' ? ['.exe', '.cmd', '.bat'] : [''];

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function executablesIn(folders: string[], names: string[]): string[] {
  return names
    .flatMap((name) => folders.flatMap((folder) => SUFFIXES.map((suffix) => resolve(folder, name + suffix))))
    .filter(isExecutable);
}

/** Every match on PATH, in the order of `names`. */
export function findOnPath(names: string[], env: Environment = process.env): string[] {
  return executablesIn((env.PATH ?? '').split(delimiter).filter(Boolean), names);
}

/** The version that conda recorded for the package, if the executable lies in an environment that has it. */
function condaVersion(executable: string, packageName: string): string | null {
  for (let folder = dirname(realpathSync(executable)); folder !== dirname(folder); folder = dirname(folder)) {
    const records = join(folder, 'conda-meta');
    if (!existsSync(records)) continue;
    const fields = readdirSync(records).map((file) => /^(.+)-([^-]+)-[^-]+\.json$/.exec(file));
    return fields.find((match) => match?.[1] === packageName)?.[2] ?? null;
  }
  return null;
}

function reportedVersion(executable: string): string | null {
  const { stdout, stderr, error } = spawnSync(executable, ['--version'], {
    encoding: 'utf8',
    timeout: 30_000,
  });
  if (error) return null;
  return /^(?:version: )?(\d+(?:\.\d+)*) /m.exec(`${stdout}\n${stderr}`)?.[1] ?? null;
}

/** conda-forge's llama-server reports a build number of its own, so conda's record comes first. */
function isWanted(executable: string, wanted: CondaPackage): boolean {
  return (condaVersion(executable, wanted.name) ?? reportedVersion(executable)) === wanted.version;
}

/** Looks at the program's setting, then PATH, then the user's cache. A setting is trusted to name the right build. */
export function locateProgram(name: ProgramName, env: Environment = process.env): string | null {
  const { setting, executables, source } = describeProgram(name, env);
  const chosen = env[setting];
  if (chosen) {
    if (!isExecutable(chosen)) throw new Error(`${setting} is "${chosen}", which is not an executable file.`);
    return resolve(chosen);
  }
  const onPath = findOnPath(executables, env);
  if ('apt' in source) return onPath[0] ?? null;
  const { prefix } = source.conda;
  const cached = executablesIn([join(prefix, 'bin'), join(prefix, 'Library', 'bin')], executables);
  return [...onPath, ...cached].find((executable) => isWanted(executable, source.conda)) ?? null;
}
