/** What both front ends need to make a report on this machine. */
import { readFileSync } from 'node:fs';
import { arch, homedir, hostname, release, type, userInfo } from 'node:os';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { version } from '../../package.json';
import { TurnAnalysis } from '../analysis/analyse';
import { buildReport, zipReport, type Report, type ReportOptions, type Surroundings } from '../report/report';
import { Tally, withRecurrence } from '../rules/recurrence';
import { Transcript } from '../storage/reading/transcript';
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

interface FrozenTurn {
  records: TraceRecord[];
  /** The stray starts of each call in the turn's capture. Empty where they were not needed. */
  captureCalls?: string[][];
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

function straysOfCalls(transcript: Transcript, index: number): string[][] {
  try {
    const { calls, findings } = transcript.turn(index);
    return calls.map((_, at) => findings.flatMap(({ call, stray }) => (call === at ? (stray ?? []) : [])));
  } catch {
    // As in the timeline, a turn that cannot be read counts for nothing.
    return [];
  }
}

function readCaptureCalls({ transcript: path, analysis }: Target): string[][] {
  if (path === undefined) return [];
  const transcript = Transcript.open(path, { analysis });
  if (transcript.turnCount < 2) return [];
  return Array.from({ length: transcript.turnCount }, (_, index) => straysOfCalls(transcript, index)).flat();
}

/** It writes nothing, so its thread can be ended at any moment. */
export async function reportOnTarget({ target, options, frozenTurn }: ReportRequest): Promise<BuiltReport> {
  const frozen: FrozenTurn = frozenTurn ? (deserialize(frozenTurn) as FrozenTurn) : readTurn(target);
  const { records } = frozen;
  const analysis = new TurnAnalysis(target.analysis);
  for (const record of records) analysis.push(record);
  const turn = analysis.result();
  const mayRecur = turn.findings.some(({ stray }) => stray !== undefined);
  const captureCalls = frozen.captureCalls ?? (mayRecur ? readCaptureCalls(target) : []);
  const tally = new Tally();
  for (const strays of captureCalls) tally.addCall(strays);
  const findings = withRecurrence(turn.findings, tally, 'in this capture');
  return {
    frozenTurn: frozenTurn ?? serialize({ records, captureCalls } satisfies FrozenTurn),
    ...(await makeReport(analysis, { ...turn, findings }, options)),
  };
}
