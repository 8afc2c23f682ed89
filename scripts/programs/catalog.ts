import { homedir } from 'node:os';
import { join } from 'node:path';

/** What `npm test` needs. */
export const PROGRAM_NAMES = ['llama-7423', 'llama-9222', 'ollama', 'code-server', 'chromium'] as const;
/** Only a benchmark needs mitmdump. */
export type ProgramName = (typeof PROGRAM_NAMES)[number] | 'mitmdump';
export type Environment = Record<string, string | undefined>;

export interface CondaPackage {
  name: string;
  version: string;
  spec: string;
  /** Where it is installed in the user's cache. */
  prefix: string;
}

export interface Program {
  name: ProgramName;
  /** The environment variable that gives the executable's path. */
  setting: string;
  executables: string[];
  source: { conda: CondaPackage } | { apt: string };
}

const DEFAULT_CODE_SERVER = '4.114.0';
const MITMPROXY = '12.2.1';
const OLLAMA = '0.24.0';

export function isCi(env: Environment = process.env): boolean {
  return !['', '0', 'false'].includes((env.CI ?? '').toLowerCase());
}

export function cacheFolder(env: Environment, name: string): string {
  return join(
    env.TOKENSCOPE_CACHE || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tokenscope'),
    name,
  );
}

export function describeProgram(name: ProgramName, env: Environment = process.env): Program {
  const setting = `TOKENSCOPE_${name.toUpperCase().replaceAll('-', '_')}`;
  if (name === 'chromium') {
    const executables = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];
    return { name, setting, executables, source: { apt: 'chromium' } };
  }
  if (name === 'mitmdump') {
    const prefix = cacheFolder(env, `mitmproxy-${MITMPROXY}`);
    const conda = { name: 'mitmproxy', version: MITMPROXY, spec: `mitmproxy=${MITMPROXY}`, prefix };
    return { name, setting, executables: [name], source: { conda } };
  }
  if (name === 'ollama') {
    const prefix = cacheFolder(env, `${name}-${OLLAMA}`);
    const conda = { name, version: OLLAMA, spec: `${name}=${OLLAMA}=cpu*`, prefix };
    return { name, setting, executables: [name], source: { conda } };
  }
  if (name === 'code-server') {
    const version = env.TOKENSCOPE_CODE_SERVER_VERSION || DEFAULT_CODE_SERVER;
    if (!/^\d+\.\d+\.\d+$/.test(version)) {
      throw new Error(
        `TOKENSCOPE_CODE_SERVER_VERSION is "${version}", not a version such as ${DEFAULT_CODE_SERVER}.`,
      );
    }
    const prefix = cacheFolder(env, `${name}-${version}`);
    const conda = { name, version, spec: `${name}=${version}`, prefix };
    return { name, setting, executables: [name], source: { conda } };
  }
  const version = name.slice('llama-'.length);
  const conda = {
    name: 'llama.cpp',
    version,
    spec: `llama.cpp=${version}=cpu*`,
    prefix: cacheFolder(env, name),
  };
  return { name, setting, executables: ['llama-server'], source: { conda } };
}
