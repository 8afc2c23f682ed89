/** The `tokenscope.` settings. Their defaults and limits are in package.json. */
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import * as vscode from 'vscode';
import { errorMessage } from '../base/failure';
import { asCount, asString } from '../base/json';
import { GUARD_MODES, type GuardMode } from '../trace/guard-records';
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

export function translates(): boolean {
  return read('proxy.translate') === true;
}

/** Undefined when no spans are to be sent. */
export function otlpAddress(): string | undefined {
  const address = (asString(read('proxy.otlp')) ?? '').trim();
  if (address === '') return undefined;
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
    throw invalid('proxy.otlp', 'empty, or an address such as http://127.0.0.1:4318');
  return address;
}

export function guardMode(): GuardMode {
  const mode = GUARD_MODES.find((one) => one === read('proxy.guard'));
  if (mode === undefined) throw invalid('proxy.guard', `one of ${GUARD_MODES.join(', ')}`);
  return mode;
}

/** The settings that Tokenscope offers to change. */
interface Offered {
  'proxy.translate': boolean;
  'proxy.guard': GuardMode;
}

/** Whether the user has set it, to any value. */
export function hasChosen(name: keyof Offered): boolean {
  return vscode.workspace.getConfiguration('tokenscope').inspect(name)?.globalValue !== undefined;
}

export async function choose<Name extends keyof Offered>(name: Name, value: Offered[Name]): Promise<void> {
  await vscode.workspace
    .getConfiguration('tokenscope')
    .update(name, value, vscode.ConfigurationTarget.Global);
}

export function analysisTimeoutSeconds(): number {
  return Math.max(2, asCount(read('analysis.timeoutSeconds')) ?? 60);
}

function readFolder(name: string, otherwise: string): string {
  const folder = (asString(read(name)) ?? '').trim().replace(/^~(?=$|[\\/])/, homedir);
  if (folder === '') return otherwise;
  if (!isAbsolute(folder)) throw invalid(name, 'an absolute path, or start with ~');
  return resolve(folder);
}

export function capturesRoot(storage: string): string {
  return readFolder('captures.folder', join(storage, 'captures'));
}

/** Undefined for no limit. */
export function capturesBudgetBytes(): number | undefined {
  const megabytes = readWhole('captures.budgetMegabytes', 0, 100_000_000);
  return megabytes === 0 ? undefined : megabytes * 2 ** 20;
}

export function reportsFolder(storage: string): string {
  return readFolder('reports.folder', join(storage, 'reports'));
}

/** A bad entry is never skipped, since the report would then hold what it was meant to hide. */
export function redactionPatterns(): string[] {
  const name = 'redactionPatterns';
  const list = read(name);
  if (!Array.isArray(list) || !list.every((entry): entry is string => typeof entry === 'string')) {
    throw invalid(name, 'a list of regular expressions, each a string');
  }
  try {
    for (const source of list) new RegExp(source);
  } catch (error) {
    throw invalid(name, `a list of regular expressions, so no report was written. ${errorMessage(error)}`);
  }
  return list;
}
