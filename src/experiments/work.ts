import type { Upstream } from '../server/client';

/** What every task that asks the server again needs. */
export interface Work {
  upstream: Upstream;
  signal: AbortSignal;
  /** `fraction` is `null` where the amount of work is not known. */
  onProgress?(message: string, fraction: number | null): void;
}
