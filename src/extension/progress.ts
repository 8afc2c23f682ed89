import * as vscode from 'vscode';
import { plainText } from './plain-text';

/** Gives `undefined` where `work` fails after the user has cancelled it. */
export async function unlessCancelled<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (signal.aborted) return undefined;
    throw error;
  }
}

/** Shows a notification with Cancel while `work` runs. Gives `undefined` if the user cancels, unless the work `endsEarly` with what it has. */
export async function withCancel<T>(
  title: string,
  work: (signal: AbortSignal, onProgress: (message: string) => void) => Promise<T>,
  { endsEarly = false } = {},
): Promise<T | undefined> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: plainText(title),
    cancellable: true,
  };
  return vscode.window.withProgress(options, async (progress, cancellation) => {
    const abort = new AbortController();
    cancellation.onCancellationRequested(() => abort.abort());
    const onProgress = (message: string): void => progress.report({ message: plainText(message) });
    const result = await unlessCancelled(work(abort.signal, onProgress), abort.signal);
    return abort.signal.aborted && !endsEarly ? undefined : result;
  });
}
