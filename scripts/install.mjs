// Plain JavaScript with no dependencies, because it runs before any are installed.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import process from 'node:process';
import { fileURLToPath, URL } from 'node:url';

const NODE_FLOOR = 20;
const root = fileURLToPath(new URL('..', import.meta.url));

function readJson(...parts) {
  try {
    return JSON.parse(readFileSync(join(root, ...parts), 'utf8'));
  } catch {
    return undefined;
  }
}

function matchesLockfile() {
  const locked = readJson('package-lock.json')?.packages;
  // npm writes its own record last, so an interrupted install has none.
  const installed = readJson('node_modules', '.package-lock.json')?.packages;
  if (!locked || !installed || Object.keys(installed).some((path) => !locked[path])) return false;
  return Object.entries(locked).every(([path, wanted]) => {
    if (path === '') return true;
    // An optional package is absent on other platforms, or where it failed to compile.
    if (!installed[path] || !existsSync(join(root, path, 'package.json'))) return wanted.optional === true;
    return installed[path].version === wanted.version;
  });
}

/** For `npm install --global` from a git URL, npm runs `prepare` in a clone in which it has installed nothing. */
const forBuild = process.argv.includes('--for-build');
const linksGlobally =
  process.env.npm_config_global === 'true' && process.env.npm_config_install_links !== 'true';
const isReady = () => (forBuild ? existsSync(join(root, 'node_modules', 'tsx')) : matchesLockfile());

function install() {
  const args = ['ci', '--include=dev', '--no-audit', '--no-fund'];
  if (forBuild) args.push('--global=false', '--ignore-scripts');
  const options = { cwd: root, stdio: 'inherit' };
  const npm = process.env.npm_execpath;
  // On Windows npm is a batch file, which only a shell can start.
  const { status } = npm?.endsWith('npm-cli.js')
    ? spawnSync(process.execPath, [npm, ...args], options)
    : spawnSync(`npm ${args.join(' ')}`, { ...options, shell: true });
  return status ?? 1;
}

if (Number.parseInt(process.versions.node) < NODE_FLOOR) {
  process.stderr.write(`Tokenscope needs Node ${NODE_FLOOR} or later, and this is ${process.version}.\n`);
  process.exitCode = 1;
} else if (forBuild && !isReady() && linksGlobally) {
  process.stderr.write(
    'Add --install-links to this npm install. Without it npm links to a clone that it then deletes.\n',
  );
  process.exitCode = 1;
} else if (!isReady()) {
  process.stdout.write('Installing the dependencies with npm ci.\n');
  process.exitCode = install();
}
