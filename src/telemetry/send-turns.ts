import { version } from '../../package.json';
import { errorMessage, Failure } from '../base/failure';
import { asObject, asString } from '../base/json';
import { Transcript } from '../storage/reading/transcript';
import type { TurnId } from '../view/turn-source';
import { exportSpans } from './otlp-export';
import { spanOf, type TurnSpan } from './span';

export interface OtlpTarget {
  /** The receiver's route for traces. */
  url: string;
  /** Send prompts, replies and the findings' messages too. */
  content: boolean;
}

const BATCH_TURNS = 64;
/** How far back a recorded turn's parent is looked for, which findings such as a cache miss need. */
const EARLIER_TURNS = 4;

function indexesOf(transcript: Transcript, ids: readonly TurnId[]): number[] {
  const wanted = new Set(ids);
  return [...Array(transcript.turnCount).keys()].filter((index) => wanted.has(transcript.idOf(index)));
}

/** None for a turn that cannot be read, which `check` reports by itself. */
function spansAt(transcript: Transcript, index: number, content: boolean): TurnSpan[] {
  try {
    const turn = transcript.turn(index);
    return [spanOf(turn, transcript.analysis(index).evidence, transcript.fileOf(index), content)];
  } catch (error) {
    if (error instanceof Failure) return [];
    throw error;
  }
}

/** Sends one span for each turn, and gives up at the first batch that the receiver does not take. */
export async function sendTurns(
  transcript: Transcript,
  ids: readonly TurnId[],
  { url, content }: OtlpTarget,
): Promise<void> {
  // One history can be as large as a receiver lets a request be.
  const size = content ? 1 : BATCH_TURNS;
  for (let sent = 0; sent < ids.length; sent += size) {
    const indexes = indexesOf(transcript, ids.slice(sent, sent + size));
    const spans = indexes.flatMap((index) => spansAt(transcript, index, content));
    if (spans.length === 0) continue;
    await exportSpans(url, spans, version).catch((cause: unknown) => {
      const why = errorMessage(cause) || (asString(asObject(cause)?.code) ?? 'no reason given');
      throw new Failure('server-down', `Spans could not be sent to ${new URL(url).origin}: ${why}`, {
        cause,
      });
    });
  }
}

/** The proxy's job. It keeps nothing between batches, so a proxy that runs for weeks does not grow. */
export async function sendRecorded(job: {
  folder: string;
  ids: TurnId[];
  target: OtlpTarget;
}): Promise<void> {
  const transcript = Transcript.open(job.folder);
  const [first = 0] = indexesOf(transcript, job.ids);
  for (let index = Math.max(0, first - EARLIER_TURNS); index < first; index++) {
    try {
      transcript.turn(index);
    } catch {
      // The later turns are then judged without it.
    }
  }
  await sendTurns(transcript, job.ids, job.target);
}
