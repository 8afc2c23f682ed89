/** Starts the recording proxy in this process, with its background work. */
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { describeFields } from '../../apis/fields';
import { normaliseAddress } from '../../backends/client';
import { Failure, failureWhile } from '../../base/failure';
import { readFix } from '../../hooks/fix-file';
import type { Kept } from '../../experiments/in-pauses';
import type { Completion } from '../../proxy/background/completer';
import { resuming } from '../../proxy/background/resuming';
import { RecordingProxy } from '../../proxy/proxy';
import { exposure } from '../../proxy/transport/origins';
import { removeIfEmpty } from '../../storage/captures/remove';
import type { Transcript } from '../../storage/reading/transcript';
import type { OtlpTarget } from '../../telemetry/send-turns';
import type { Fix } from '../../trace/fix';
import type { ProxyOptions, RunningProxy } from '../api';
import { analysisOf } from '../reading-options';
import { warnOfUnknownFields } from '../servers';
import { runJob, SpareThread } from '../threads';
import { RecordedTurns } from './recorded-turns';
import { proxyTelemetry } from './telemetry';

export { describeFields };

/** With what only a proxy that is a program of its own needs. */
export interface StartOptions extends ProxyOptions {
  /** Stop after this long with no request and no window. */
  idleExitMs?: number;
  otlp?: OtlpTarget;
  /** The name of the agent that it is started for, and ends with. */
  agent?: string;
  /** A request that makes the server generate has arrived, whether or not it will be recorded. */
  onRequest?: () => void;
  /** Gets a sentence on each recovery that `complete` has made. */
  onRecovered?: (file: string, message: string) => void;
}

export interface StartedProxy extends RunningProxy {
  readonly fixes: readonly Fix[];
  /** Settles when it has stopped, which a window can ask of it too. */
  readonly stopped: Promise<void>;
  /** Its own turns, without any that the folder held before. None has been analysed. */
  transcript(): Transcript;
  /** Tells `onProblem` and the attached windows. */
  report(message: string): void;
}

function temporaryFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), 'tokenscope-'));
  } catch (error) {
    throw failureWhile('Cannot make a folder for the turns:', error, 'disk');
  }
}

function completion(spare: SpareThread, { onRecovered }: StartOptions): Completion {
  return {
    recover: resuming<Kept>((job, signal) => runJob('recoverInPause', job, { signal, spare })),
    restore: (job, signal) => runJob('restoreCache', job, { signal, spare }),
    onDone: (file, message) => onRecovered?.(file, message),
  };
}

export async function startProxy(options: StartOptions): Promise<StartedProxy> {
  const { port = 0, host = '127.0.0.1', compress = true, budgetBytes, otlp } = options;
  const { candidates, translate, set, idleExitMs, allowHosts, allowOrigins } = options;
  const onProblem = (message: string): void => options.onProblem?.(message);
  const upstream = normaliseAddress(options.upstream);
  const fixes = options.fixes?.map(readFix) ?? [];
  warnOfUnknownFields(options);
  // An unset variable must not put conversations into the working folder.
  if (options.out === '') throw new Failure('bad-input', 'The name of the folder for the turns is empty.');

  // A test may change its working folder while the proxy runs.
  const out = resolve(options.out ?? temporaryFolder());
  // Not `proxy.report`, which tells windows that a turn could not be recorded.
  const telemetry = otlp && proxyTelemetry(out, otlp, onProblem);
  const spare = options.complete ? new SpareThread() : undefined;
  const recorded = new RecordedTurns(out, analysisOf(options));
  const endWorkers = async (): Promise<void> => {
    await Promise.all([telemetry?.close(), spare?.close()]);
  };
  const proxy = await RecordingProxy.start({
    ...{ upstream, port, host, out, candidates, translate, set, fixes, idleExitMs, allowHosts, allowOrigins },
    agent: options.agent,
    guard: { mode: options.guard ? 'mend' : 'off', analysis: analysisOf(options) },
    complete: spare && completion(spare, options),
    tidy: { compress, budgetBytes },
    onTurn: (turn) => recorded.add(turn),
    onEvent: (event) => {
      if (event.type === 'problem') onProblem(event.message);
      if (event.type === 'request') options.onRequest?.();
      if (event.type !== 'turn-ended') return;
      telemetry?.turnEnded(event.file);
      options.onTurn?.(event.file);
    },
  }).catch(async (error: unknown) => {
    await endWorkers();
    if (options.out === undefined) await removeIfEmpty(out);
    throw error;
  });
  const warning = exposure(host);
  if (warning !== undefined) onProblem(`Warning: ${warning}`);

  const stopped = proxy.stopped.then(endWorkers);
  return {
    url: proxy.url,
    out,
    fixes,
    stopped,
    turn: (responseId, { tokens = false } = {}) => recorded.one(responseId, tokens),
    turns: ({ tokens = false } = {}) => recorded.all(tokens),
    transcript: () => recorded.open(),
    report: (message) => proxy.report(message),
    stop: () => proxy.stop().then(() => stopped),
  };
}
