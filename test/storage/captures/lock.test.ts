import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { ROOT } from '../../../scripts/paths';
import { turnIn } from './turns';

const LOCK = `const { withLockSync } = require('./src/storage/captures/lock.ts');`;

function start(script: string, ...args: string[]) {
  const child = spawn(process.execPath, ['--require', 'tsx/cjs', '-e', script, ...args], { cwd: ROOT });
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, ready: once(child.stdout, 'data'), exit: once(child, 'exit') };
}

// Both have seen that the lock is stale before either acts, and one is slower to remove it.
const RIVAL = `
  const fs = require('node:fs');
  const [file, delay] = process.argv.slice(1);
  const pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  for (const name of ['rmSync', 'rmdirSync']) {
    const remove = fs[name];
    fs[name] = (...args) => (pause(Number(delay)), remove(...args));
  }
  ${LOCK}
  console.log('ready');
  process.stdin.once('data', () => withLockSync(file, () => {
    fs.appendFileSync(file, 'in ');
    pause(600);
    fs.appendFileSync(file, 'out ');
  }));`;

it.each([
  ['a killed process', (lock: string) => mkdirSync(lock)],
  ['release 0.1.0', (lock: string) => writeFileSync(lock, '')],
])('gives the stale lock of %s to one process at a time', { timeout: 60_000 }, async (_, leave) => {
  const folder = mkdtempSync(join(tmpdir(), 'lock-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = turnIn(folder, 1, '');
  leave(`${file}.lock`);
  utimesSync(`${file}.lock`, 1, 1);
  const rivals = ['100', '300'].map((delay) => start(RIVAL, file, delay));
  await Promise.all(rivals.map(({ ready }) => ready));
  for (const { child } of rivals) child.stdin.end('go');
  await Promise.all(rivals.map(({ exit }) => exit));
  expect(readFileSync(file, 'utf8')).toBe('in out in out ');
  expect(readdirSync(folder)).toHaveLength(1);
});
