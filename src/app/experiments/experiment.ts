import type { Upstream } from '../../backends/client';
import { Failure } from '../../base/failure';
import type { TaskContext } from '../../experiments/asked-turn';
import type { ExperimentRecord } from '../../trace/records';
import type { AnalysisOptions } from '../../turn/options';

/** How a front end watches and stops long work. */
export interface Control {
  signal: AbortSignal;
  onProgress?: (message: string, fraction: number | null) => void;
}

export interface ExperimentSetting extends Control {
  upstream?: Upstream;
  analysis?: AnalysisOptions;
  agentIsBusy?: TaskContext['agentIsBusy'];
}

export interface ExperimentResult {
  /** `null` if there was nothing to do. */
  summary: string | null;
  record?: ExperimentRecord;
}

/** Something that is learnt about one turn, and added to its trace. */
export interface Experiment<Input> {
  /** With this it is also the command `tokenscope NAME PATH --upstream URL`, which runs it on each trace. */
  commandHelp?: string;
  run(trace: string, input: Input, setting: ExperimentSetting): Promise<ExperimentResult>;
}

export function withServer({ upstream, ...rest }: ExperimentSetting): TaskContext {
  if (upstream === undefined)
    throw new Failure('bad-input', 'This asks the model again, so it needs a server.');
  return { ...rest, upstream };
}
