/** The `tokenscope.` settings. Their defaults and limits are in package.json. */
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import * as vscode from 'vscode';
import { asCount, asString } from '../trace/json';
import { ActionableError, openSetting } from './notify';

function read(name: string): unknown {
  return vscode.workspace.getConfiguration('tokenscope').get(name);
}

function invalid(name: string, expected: string): Error {
  return new ActionableError(`The setting tokenscope.${name} must be ${expected}.`, {
    'Open Setting': openSetting(name),
  });
}

function readWhole(name: string, least: number, most: number): number {
  const value = asCount(read(name));
  if (value === undefined || value < least || value > most) {
    throw invalid(name, `a whole number from ${least} to ${most}`);
  }
  return value;
}

export function serverAddress(): string {
  return asString(read('server.address')) ?? '';
}

export function proxyPort(): number {
  return readWhole('proxy.port', 1, 65535);
}

export function proxyCandidates(): number {
  return readWhole('proxy.candidates', 1, 100);
}

export function recoversAutomatically(): boolean {
  return read('recoverAutomatically') === true;
}

export function analysisTimeoutSeconds(): number {
  return Math.max(2, asCount(read('analysis.timeoutSeconds')) ?? 60);
}

export function capturesRoot(storage: string): string {
  const folder = (asString(read('captures.folder')) ?? '').trim().replace(/^~(?=$|[\\/])/, homedir);
  if (folder === '') return join(storage, 'captures');
  if (!isAbsolute(folder)) throw invalid('captures.folder', 'an absolute path, or start with ~');
  return resolve(folder);
}
