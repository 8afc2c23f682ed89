/** What both front ends need to make a report on this machine, and to save it. */
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { arch, homedir, hostname, release, type, userInfo } from 'node:os';
import { join } from 'node:path';
import { version } from '../../package.json';
import { zipReport, type Report, type Surroundings } from '../report/report';
import { errorMessage } from '../trace/json';

function userName(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // An account in a container often has no entry.
    return process.env.USER;
  }
}

/** `dist` is the folder with the built timeline. */
export function surroundings(dist: string): Surroundings {
  const asset = (name: string): string => readFileSync(join(dist, name), 'utf8');
  const os = `${type()} ${release()} ${arch()}`;
  return {
    machine: { os, version, userName: userName(), hostName: hostname(), homeFolder: homedir() },
    assets: { script: asset('webview.js'), style: asset('webview.css') },
  };
}

/** An earlier file stays whole if this fails. */
export function saveReport(report: Report, path: string): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, zipReport(report), { mode: 0o600 });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new Error(`Cannot write ${path}: ${errorMessage(error).replace(/, \w+ '.*/, '')}`, {
      cause: error,
    });
  }
}
