/** The inside of a task's thread. Any message from the host cancels the job. */
import type { MessagePort } from 'node:worker_threads';
import { attachGrammar, branchFrom, proveFinding, recoverTurn } from '../../experiments/tasks';
import type { Work } from '../../experiments/work';
import { readCurrent } from '../../storage/captures/names';
import { errorMessage } from '../../base/failure';
import { Transcript } from '../../storage/reading/transcript';
import type { FromTask, Job, TaskOptions } from './protocol';
import { writableTrace } from './writable-trace';

function needsRecovery(file: string): boolean {
  const turn = readCurrent(file, (path) => Transcript.open(path, { follow: false }).turn(0));
  return turn.cannotAsk === null && turn.unknownTokens > 0;
}

async function doJob(job: Job, file: string, control: Omit<Work, 'upstream'>): Promise<string | null> {
  if (job.name === 'attachGrammar') {
    await attachGrammar(file, job.gbnf, control.analysis);
    return 'The grammar is attached.';
  }
  const work = { ...control, upstream: job.upstream };
  switch (job.name) {
    case 'recover':
      return 'ifNeeded' in job && !needsRecovery(file) ? null : (await recoverTurn(file, work)).summary;
    case 'prove':
      return (await proveFinding(file, job.finding, work)).summary;
    case 'branch':
      return (await branchFrom(file, job.token, job.candidate, work)).summary;
  }
}

export async function performTask({ job, target, folders }: TaskOptions, port: MessagePort): Promise<void> {
  const post = (message: FromTask): void => port.postMessage(message);
  const abort = new AbortController();
  port.on('message', () => abort.abort());
  try {
    const file = writableTrace(target, folders);
    const summary = await doJob(job, file, {
      analysis: target.analysis,
      signal: abort.signal,
      onProgress: (message, fraction) => post({ type: 'progress', message, fraction }),
    });
    post({ type: 'done', result: { file, summary } });
  } catch (error) {
    post({ type: 'failed', message: errorMessage(error) });
  }
}
