import type { Upstream } from '../backends/client';
import { recoverTurn } from '../experiments/tasks';
import type { Control } from './experiments/experiment';

/** For a trace that Tokenscope has just recorded from that server. Gives a summary. */
export async function recoverRecorded(
  { file, upstream }: { file: string; upstream: Upstream },
  control: Control,
): Promise<string> {
  return (await recoverTurn(file, { ...control, upstream })).summary;
}
