import type { AnalysisOptions } from '../turn/options';
import type { Upstream } from '../backends/client';

/** What every task that asks the server again needs. */
export interface TaskContext {
  upstream: Upstream;
  /** How the turn is read. */
  analysis?: AnalysisOptions;
  signal: AbortSignal;
  /** `fraction` is `null` where the amount of work is not known. */
  onProgress?(message: string, fraction: number | null): void;
}
