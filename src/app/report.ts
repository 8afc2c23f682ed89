/** What both front ends need to make a report on this machine. */
import { readFileSync } from 'node:fs';
import { arch, homedir, hostname, release, type, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { version } from '../../package.json';
import { TurnAnalysis } from '../analysis/analyse';
import {
  buildReport,
  zipReport,
  type Report,
  type ReportContents,
  type Surroundings,
} from '../report/report';
import { Failure } from '../base/failure';
import { setKept } from '../storage/captures/kept';
import { currentPath, isRecordedTurn } from '../storage/captures/names';
import { turnId } from '../storage/reading/turn-id';
import { indexOfTurn, TURN_GONE } from '../view/turn-source';
import { Transcript } from '../storage/reading/transcript';
import type { TraceRecord } from '../trace/records';
import type { SetUpCheck } from '../trace/set-up-check';
import type { AnalysedTurn, Finding } from '../turn/types';
import type { Upstream } from '../backends/client';
import type * as api from './api';
import type { Control } from './experiments/experiment';
import { checkNotInput, savePrivateFile } from './files';
import { type InRun, inRunOf, runFaultsOf } from './in-run';
import { checkOf } from './saved-checks';
import { controlOf, upstreamOf } from './servers';
import { chosenTurn, countEveryTurn, type Input, noSuchFinding, openInput } from './transcripts';
import { type Learnt, tryReport, type TryingOn } from './tried-report';
import { readTurn, type Target } from './writable-trace';

export type { Report };

export interface ReportRequest {
  target: Target;
  options: ReportContents;
  /** From an earlier build. It is read in place of the file, which may have changed or gone since. */
  frozenTurn?: Uint8Array;
  /** From a reader that has the run open. Without it, the whole run is read. */
  inRun?: InRun;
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

interface FrozenTurn extends InRun {
  records: TraceRecord[];
  setUp?: SetUpCheck;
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

async function makeReport(
  analysis: TurnAnalysis,
  turn: AnalysedTurn,
  options: ReportContents,
  known: Learnt = {},
  server?: TryingOn,
): Promise<Pick<BuiltReport, 'report' | 'zip'> & { learnt: Learnt }> {
  const build = (learnt: Learnt): Promise<Report> =>
    buildReport(analysis, turn, { ...options, ...learnt }, surroundings(__dirname));
  const learnt = server ? await tryReport(analysis, turn, options, known, build, server) : known;
  const report = await build(learnt);
  return { report, zip: zipReport(report), learnt };
}

/** The turn is chosen, and a front end can say what the trials will cost. */
export interface ReportPlan {
  out: string;
  run(watching: api.WatchingOptions): Promise<Report>;
}

export async function planReport(input: Input, options: api.ReportOptions): Promise<ReportPlan> {
  const { out, finding: findingId, redaction: redact, full, conversation, patterns, keep, apiKey } = options;
  const upstream =
    options.upstream === undefined ? undefined : upstreamOf({ upstream: options.upstream, apiKey });
  checkNotInput(out, input);
  const transcript = await openInput(input, options);
  countEveryTurn(transcript, options);
  const isWanted = findingId === undefined ? undefined : ({ id }: Finding): boolean => id === findingId;
  const index = chosenTurn(transcript, options.turn, options, isWanted);
  const turn = transcript.turn(index);
  if (findingId !== undefined && !turn.findings.some(({ id }) => id === findingId))
    throw noSuchFinding(input, findingId, options.turn);

  async function run(watching: api.WatchingOptions): Promise<Report> {
    const file = transcript.fileOf(index);
    const [runFaults, includeShrunk] = [runFaultsOf(transcript), upstream !== undefined];
    const { report, zip } = await makeReport(
      transcript.analysis(index),
      turn,
      {
        findingId,
        redact,
        full,
        conversation,
        patterns,
        keep,
        runFaults,
        includeShrunk,
        setUp: checkOf(turn.server),
      },
      {},
      upstream && { ...controlOf(watching), upstream, file, mayShrink: true },
    );
    savePrivateFile(out, zip);
    // A capture that cannot be written to has no budget either.
    if (isRecordedTurn(file)) await setKept(file, true).catch(() => undefined);
    return report;
  }

  return { out: resolve(out), run };
}

function readRun(target: Target): InRun {
  const { file, turn, analysis } = target;
  const transcript = Transcript.open(currentPath(target.transcript ?? file), { follow: false, analysis });
  const index = indexOfTurn(transcript, turnId(file, turn));
  if (index < 0) throw new Failure('not-possible', TURN_GONE);
  while (transcript.turnCount > 1 && transcript.summariseNext());
  return inRunOf(transcript, index);
}

/** With no server it writes nothing, so its thread can be ended at any moment. With one, a recorded turn gets its shrink. */
export async function reportOnTarget(
  { target, options, frozenTurn, inRun, upstream, mayShrink = false }: ReportRequest,
  control: Control = { signal: new AbortController().signal },
): Promise<BuiltReport> {
  const frozen: FrozenTurn = frozenTurn
    ? (deserialize(frozenTurn) as FrozenTurn)
    : { records: readTurn(target).records, ...(inRun ?? readRun(target)) };
  const analysis = new TurnAnalysis(target.analysis);
  for (const record of frozen.records) analysis.push(record);
  const turn = analysis.result();
  if (!frozenTurn) frozen.setUp = checkOf(turn.server);
  const { findings, runFaults, setUp } = frozen;
  const { report, zip, learnt } = await makeReport(
    analysis,
    { ...turn, findings },
    { ...options, runFaults, setUp },
    frozen.learnt,
    upstream && { ...control, upstream, mayShrink, file: target.temporary ? undefined : target.file },
  );
  return { report, zip, frozenTurn: frozenTurn && !upstream ? frozenTurn : serialize({ ...frozen, learnt }) };
}
