/** The turn of a request that cannot be recorded: its place in the capture, the reason, and how it ended. */
import { header, type NoteRecord } from '../../trace/records';
import type { ProxyEvent } from '../control/protocol';
import type { Receiver } from '../transport/exchange';
import { startHeartbeat } from '../../storage/captures/heartbeat';
import { TraceFile, type Destination } from '../../storage/captures/trace-file';

export interface UnrecordedTurn {
  receiver: Receiver;
  /** Settles when the file is closed. */
  closed: Promise<void>;
}

/** `why` is the start of a sentence. */
export function notRecorded(why: string): NoteRecord {
  return {
    type: 'note',
    code: 'not-recorded',
    message: `${why}, so it was passed on as it came and not recorded.`,
  };
}

export function beginUnrecorded(
  out: Destination,
  why: string,
  agent: Receiver,
  onEvent: (event: ProxyEvent) => void,
): UnrecordedTurn {
  const onProblem = (message: string): void => onEvent({ type: 'problem', message });
  const note = notRecorded(why);
  const file = new TraceFile(out, [header('proxy', { started: new Date().toISOString() }), note], onProblem);
  const endHeartbeat = startHeartbeat(file, onProblem);
  if (file.path !== undefined) onEvent({ type: 'turn-started', file: file.path });
  onProblem(note.message);

  let onEnd = (): void => undefined;
  const closed = new Promise<void>((resolve) => (onEnd = resolve)).then(async () => {
    await file.close();
    await endHeartbeat();
    if (file.path !== undefined) onEvent({ type: 'turn-ended', file: file.path });
  });
  const receiver: Receiver = {
    head: (reply) => {
      agent.head(reply);
      file.append({ type: 'response', status: reply.statusCode ?? 0 });
    },
    data: (bytes) => agent.data(bytes),
    end: (ending) => {
      agent.end(ending);
      file.append({ type: 'end', ...ending });
      onEnd();
    },
  };
  return { receiver, closed };
}
