/** The entry of dist/compare-worker.js, which does one job off the extension host's thread. */
import { randomUUID } from 'node:crypto';
import { sep } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { isFault, summarise } from '../../turn/summary';
import type { AnalysedTurn } from '../../turn/types';
import { compareTurns, comparisonRecord } from '../../compare/compare';
import { comparisonPage } from '../../compare/page';
import { rerunTurn } from '../../experiments/rerun';
import { addExperiment } from '../../experiments/tasks';
import { setKept } from '../../storage/captures/kept';
import { isRecordedTurn } from '../../storage/captures/names';
import { notableTurn } from '../../storage/reading/notable-turn';
import { Transcript } from '../../storage/reading/transcript';
import type { CompareJob, CompareResults, TurnChoice, TurnRef } from './protocol';
import { indexOfTurn, TURN_GONE } from '../../view/turn-source';
import { Failure } from '../../base/failure';

/** More than anyone scrolls through, and each must be analysed. */
const LISTED_TURNS = 200;

function read({ path, turn, analysis }: TurnRef): { turn: AnalysedTurn; name: string; file: string } {
  const transcript = Transcript.open(path, { follow: false, analysis });
  const index = turn === undefined ? notableTurn(transcript) : indexOfTurn(transcript, turn);
  if (index < 0) throw new Failure('not-possible', TURN_GONE);
  const name = transcript.turnCount > 1 ? `${transcript.title}, turn ${index + 1}` : transcript.title;
  return { turn: transcript.turn(index), name, file: transcript.fileOf(index) };
}

function list({ path, analysis }: TurnRef): TurnChoice[] {
  const transcript = Transcript.open(path, { follow: false, analysis });
  return Array.from(
    { length: Math.min(transcript.turnCount, LISTED_TURNS) },
    (_, back) => transcript.turnCount - 1 - back,
  ).flatMap((turn) => {
    try {
      const { title, findings } = summarise(transcript.turn(turn));
      return [
        {
          turn: transcript.idOf(turn),
          label: `Turn ${turn + 1}: ${title}`,
          detail: findings.find(isFault)?.message.replaceAll('`', '') ?? '',
        },
      ];
    } catch {
      return [];
    }
  });
}

async function perform(job: CompareJob, signal: AbortSignal): Promise<CompareResults[CompareJob['name']]> {
  if (job.name === 'list') return list(job.of);
  const a = read(job.a);
  if (job.name === 'rerun')
    return rerunTurn(a.turn, { dir: job.dir }, { upstream: job.upstream, signal }, job.model);
  const b = read(job.b);
  const comparison = compareTurns({ a: a.turn, b: b.turn }, { a: a.name, b: b.name });
  try {
    const isOwn = (file: string): boolean => job.ownFolders.some((folder) => file.startsWith(folder + sep));
    if (isOwn(b.file) && isRecordedTurn(b.file)) await setKept(b.file, true);
    if (isOwn(a.file)) addExperiment(a.file, comparisonRecord(comparison));
  } catch {
    // Only a finished trace can keep it, and the page is what was asked for.
  }
  return comparisonPage(comparison, randomUUID());
}

const abort = new AbortController();
parentPort?.on('message', () => abort.abort());
void perform(workerData as CompareJob, abort.signal).then((result) => parentPort?.postMessage(result));
