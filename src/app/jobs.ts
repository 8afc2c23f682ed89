/** What `runJob` can run. A job takes and gives data that survives `postMessage`. */
import type { ServerProbe } from '../backends/backend';
import type { Upstream } from '../backends/client';
import { probeServer } from '../backends/registry';
import type { FailureCode } from '../base/failure';
import { recentHistories, type AgentHistory } from '../storage/agent-histories';
import { sendRecorded } from '../telemetry/send-turns';
import { comparePage, listTurns, rerun } from './compare';
import { doctor, savedDiagnosis } from './doctor';
import { compactCapture, extractTurn } from './compact';
import { runExperiment } from './experiments/run';
import { recoverInPause, restoreCache } from '../experiments/in-pauses';
import { reportOnTarget } from './report';
import { contextOf } from './run/served-model';
import { verify, verifyCost } from './verify';

const probe = ({ upstream, model }: { upstream: Upstream; model?: string }): Promise<ServerProbe> =>
  probeServer(upstream, model);

const listHistories = ({
  folders,
  editorStorage,
}: {
  folders: string[];
  editorStorage: string;
}): Promise<AgentHistory[]> => recentHistories(folders, { editorStorage });

const saveTurn = ({ file, out }: { file: string; out: string }): void => extractTurn(file, out);

export const JOBS = {
  probe,
  contextOf,
  compactCapture,
  saveTurn,
  listHistories,
  runExperiment,
  recoverInPause,
  restoreCache,
  listTurns,
  comparePage,
  rerun,
  doctor,
  verifyCost,
  verify,
  savedDiagnosis,
  reportOnTarget,
  sendRecorded,
};

export type JobName = keyof typeof JOBS;
export type JobInput<Name extends JobName> = Parameters<(typeof JOBS)[Name]>[0];
export type JobOutput<Name extends JobName> = Awaited<ReturnType<(typeof JOBS)[Name]>>;

export type FromJob =
  | { type: 'progress'; message: string; fraction: number | null }
  | { type: 'done'; output: unknown }
  | { type: 'failed'; code: FailureCode; message: string };
