/** Settles a finding's cause. */
import { patience, type Upstream } from '../backends/client';
import { detectServer } from '../backends/registry';
import { Failure } from '../base/failure';
import { asString } from '../base/json';
import { firstProvable } from '../experiments/proof/prove';
import { modelOfFix } from '../experiments/proof/remedies';
import { fieldsOf } from '../experiments/trials/request';
import { checkSameModel, earlierFix, saveFix } from '../hooks/fix-file';
import { readCurrent } from '../storage/captures/names';
import type { ExperimentRecord } from '../trace/records';
import { NO_REQUEST } from '../turn/askable';
import { isFault } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import type { Proof, ProveOptions } from './api';
import { runExperiment } from './experiments/run';
import { copiesFolder } from './files';
import { controlOf, upstreamOf } from './servers';
import { saveTemplate } from './template-file';
import { type Input, noSuchFinding, placeName, targetsOf, Transcript } from './transcripts';
import type { Target } from './writable-trace';

interface Found {
  target: Target;
  turn: AnalysedTurn;
  finding: Finding;
}

export interface Proved {
  result: Proof;
  record: ExperimentRecord;
  /** As it reads after the proof, where it is still found. */
  finding: Finding;
  /** The turn's own file. */
  file: string;
  /** Where the proof went, if that file could not take it. */
  copy?: string;
}

/** The first error or warning, or failing that the first note. */
function findTarget(input: Input, options: ProveOptions): Found {
  const id = options.finding;
  let fallback: Found | undefined;
  for (const { target, transcript } of targetsOf(input, options)) {
    const turn = transcript.turn(target.turn);
    const finding = id === undefined ? firstProvable(turn) : turn.findings.find((found) => found.id === id);
    if (finding && isFault(finding)) return { target, turn, finding };
    fallback ??= finding && { target, turn, finding };
  }
  if (fallback) return fallback;
  if (id !== undefined) throw noSuchFinding(input, id, options.turn);
  throw new Failure(
    'not-possible',
    `${placeName(input, options.turn)} has no finding that a request can show again, so there is nothing to prove.`,
  );
}

/** A proof can take minutes, so a file that cannot take its fix is refused first. */
async function checkFixFile(file: string, { request }: AnalysedTurn, upstream: Upstream): Promise<void> {
  const earlier = earlierFix(file);
  if (earlier?.model === undefined) return;
  const asked = asString(fieldsOf(request?.body ?? '').model);
  const { facts } = await detectServer(upstream, asked, patience());
  const model = modelOfFix(facts, asked);
  // A server that is down is the proof's to report.
  if (model !== undefined) checkSameModel(file, earlier, model);
}

export async function prove(input: Input, options: ProveOptions): Promise<Proved> {
  const upstream = upstreamOf(options);
  const { target, turn, finding } = findTarget(input, options);
  if (options.saveFix !== undefined) await checkFixFile(options.saveFix, turn, upstream);
  // Known now, so no copy is made in vain.
  if (turn.cannotAsk === NO_REQUEST) throw new Failure('not-possible', NO_REQUEST);
  const { file, record } = await runExperiment(
    { call: { name: 'prove', finding: finding.id }, target, upstream, folders: { copies: copiesFolder() } },
    controlOf(options),
  );
  if (record === undefined) throw new Failure('internal', 'The proof left no record.');

  const saved = readCurrent(file, (current) =>
    Transcript.open(current, { follow: false, analysis: target.analysis }),
  );
  const proven = saved.turn(0).findings.find(({ id }) => id === record.findingId);
  const { cause, summary, token, lead, runs, remedies = [] } = record;
  const { fix, template } = remedies.find((remedy) => remedy.fix) ?? {};
  const fixFile = fix && options.saveFix;
  if (fix && fixFile !== undefined) saveFix(fixFile, fix);
  return {
    result: {
      cause,
      summary,
      finding: proven,
      token,
      lead,
      runs,
      remedies,
      fix: fix ?? null,
      fixFile: fixFile ?? null,
      templateFile: template && fixFile !== undefined ? saveTemplate(fixFile, template) : null,
      cancelled: Boolean(record.unfinished),
      saved: saved.fileOf(0),
    },
    record,
    finding: proven ?? finding,
    file: target.file,
    copy: file === target.file ? undefined : file,
  };
}
