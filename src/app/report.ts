/** What both front ends need to make a report on this machine. */
import { readFileSync } from 'node:fs';
import { arch, homedir, hostname, release, type, userInfo } from 'node:os';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { version } from '../../package.json';
import { TurnAnalysis } from '../analysis/analyse';
import { buildReport, zipReport, type Report, type ReportOptions, type Surroundings } from '../report/report';
import { Failure } from '../base/failure';
import { currentPath } from '../storage/captures/names';
import { turnId } from '../storage/reading/turn-id';
import { indexOfTurn, TURN_GONE } from '../view/turn-source';
import { Transcript } from '../storage/reading/transcript';
import type { TraceRecord } from '../trace/records';
import type { AnalysedTurn, Finding } from '../turn/types';
import type { Upstream } from '../backends/client';
import type { Control } from './experiments/experiment';
import { type Learnt, tryReport, type TryingOn } from './tried-report';
import { readTurn, type Target } from './writable-trace';

export interface ReportRequest {
  target: Target;
  options: ReportOptions;
  /** From an earlier build. It is read in place of the file, which may have changed or gone since. */
  frozenTurn?: Uint8Array;
  /** With a server, the report's requests are run. A later build from `frozenTurn` has their counts. */
  upstream?: Upstream;
  /** Also shrink the user's request, if no other has the fault. A later build from `frozenTurn` shrinks no more. */
  mayShrink?: boolean;
}

export interface BuiltReport {
  report: Report;
  zip: Uint8Array;
  frozenTurn: Uint8Array;
}

interface FrozenTurn {
  records: TraceRecord[];
  /** As the turn's run shows them. A preview that an earlier version saved has neither. */
  findings?: readonly Finding[];
  runFaults?: string[];
  learnt?: Learnt;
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
  known: Learnt = {},
  server?: TryingOn,
): Promise<Pick<BuiltReport, 'report' | 'zip'> & { learnt: Learnt }> {
  const build = (learnt: Learnt): Promise<Report> =>
    buildReport(analysis, turn, { ...options, ...learnt }, surroundings(__dirname));
  const learnt = server ? await tryReport(analysis, turn, options, known, build, server) : known;
  const report = await build(learnt);
  return { report, zip: zipReport(report), learnt };
}

function freeze(target: Target): FrozenTurn {
  const { records } = readTurn(target);
  const { file, turn, analysis } = target;
  const transcript = Transcript.open(currentPath(target.transcript ?? file), { follow: false, analysis });
  const index = indexOfTurn(transcript, turnId(file, turn));
  if (index < 0) throw new Failure('not-possible', TURN_GONE);
  const isRun = transcript.turnCount > 1;
  while (isRun && transcript.summariseNext());
  const runFaults = isRun ? transcript.story().groups.map(({ label }) => label) : [];
  return { records, findings: transcript.turn(index).findings, runFaults };
}

/** With no server it writes nothing, so its thread can be ended at any moment. With one, a recorded turn gets its shrink. */
export async function reportOnTarget(
  { target, options, frozenTurn, upstream, mayShrink = false }: ReportRequest,
  control: Control = { signal: new AbortController().signal },
): Promise<BuiltReport> {
  const frozen = frozenTurn ? (deserialize(frozenTurn) as FrozenTurn) : freeze(target);
  const analysis = new TurnAnalysis(target.analysis);
  for (const record of frozen.records) analysis.push(record);
  const turn = analysis.result();
  const { findings = turn.findings, runFaults } = frozen;
  const { report, zip, learnt } = await makeReport(
    analysis,
    { ...turn, findings },
    { ...options, runFaults },
    frozen.learnt,
    upstream && { ...control, upstream, mayShrink, file: target.temporary ? undefined : target.file },
  );
  return { report, zip, frozenTurn: frozenTurn && !upstream ? frozenTurn : serialize({ ...frozen, learnt }) };
}
