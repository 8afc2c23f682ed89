/** What both front ends need to make a report on this machine. */
import { readFileSync } from 'node:fs';
import { arch, homedir, hostname, release, type, userInfo } from 'node:os';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { version } from '../../package.json';
import { TurnAnalysis } from '../analysis/analyse';
import { buildReport, zipReport, type Report, type ReportOptions, type Surroundings } from '../report/report';
import type { TraceRecord } from '../trace/records';
import type { AnalysedTurn } from '../turn/types';
import { readTurn, type Target } from './writable-trace';

export interface ReportRequest {
  target: Target;
  options: ReportOptions;
  /** From an earlier build. It is read in place of the file, which may have changed or gone since. */
  frozenTurn?: Uint8Array;
}

export interface BuiltReport {
  report: Report;
  zip: Uint8Array;
  frozenTurn: Uint8Array;
}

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

export async function makeReport(
  analysis: TurnAnalysis,
  turn: AnalysedTurn,
  options: ReportOptions,
): Promise<Pick<BuiltReport, 'report' | 'zip'>> {
  const report = await buildReport(analysis, turn, options, surroundings(__dirname));
  return { report, zip: zipReport(report) };
}

/** It writes nothing, so its thread can be ended at any moment. */
export async function reportOnTarget({ target, options, ...request }: ReportRequest): Promise<BuiltReport> {
  const frozenTurn = request.frozenTurn ?? serialize(readTurn(target).records);
  const analysis = new TurnAnalysis(target.analysis);
  for (const record of deserialize(frozenTurn) as TraceRecord[]) analysis.push(record);
  return { ...(await makeReport(analysis, analysis.result(), options)), frozenTurn };
}
