import type { Upstream } from '../../backends/client';
import { writableTrace, type Folders, type Target } from '../writable-trace';
import type { Control, Experiment, Outcome } from './experiment';
import { EXPERIMENTS, type ExperimentCall } from './list';

export interface ExperimentRequest {
  call: ExperimentCall;
  target: Target;
  folders: Folders;
  upstream?: Upstream;
}

export interface SavedOutcome extends Outcome {
  /** Where the result went: the target's file, or a copy. */
  file: string;
}

export async function runExperiment(
  { call, target, folders, upstream }: ExperimentRequest,
  control: Control,
): Promise<SavedOutcome> {
  const file = writableTrace(target, folders);
  const experiment: Experiment<object> = EXPERIMENTS[call.name];
  const outcome = await experiment.run(file, call, { ...control, upstream, analysis: target.analysis });
  return { ...outcome, file };
}
