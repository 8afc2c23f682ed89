import { agentActivity } from '../agent-activity';
import type { Upstream } from '../../backends/client';
import { writableTrace, type Folders, type Target } from '../writable-trace';
import type { Control, Experiment, ExperimentResult } from './experiment';
import { EXPERIMENTS, type ExperimentCall } from './list';
import { recoverTurn } from '../../experiments/tasks';

export interface ExperimentRequest {
  call: ExperimentCall;
  target: Target;
  folders: Folders;
  upstream?: Upstream;
}

export interface SavedOutcome extends ExperimentResult {
  /** Where the result went: the target's file, or a copy. */
  file: string;
}

export async function runExperiment(
  { call, target, folders, upstream }: ExperimentRequest,
  control: Control,
): Promise<SavedOutcome> {
  const file = writableTrace(target, folders);
  const experiment: Experiment<object> = EXPERIMENTS[call.name];
  const outcome = await experiment.run(file, call, {
    ...control,
    upstream,
    analysis: target.analysis,
    agentIsBusy: agentActivity(target.file),
  });
  return { ...outcome, file };
}

/** For a trace that Tokenscope has just recorded from that server. Gives a summary. */
export async function recoverRecorded(
  { file, upstream }: { file: string; upstream: Upstream },
  control: Control,
): Promise<string> {
  return (await recoverTurn(file, { ...control, upstream })).summary;
}
