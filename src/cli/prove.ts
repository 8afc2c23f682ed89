import type { Command } from 'commander';
import { NO_REQUEST } from '../turn/askable';
import { isFault } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { runExperiment } from '../app/experiments/run';
import type { Target } from '../app/writable-trace';
import { firstProvable } from '../experiments/prove';
import { readCurrent } from '../storage/captures/names';
import { Transcript } from '../storage/reading/transcript';
import { percent, visible } from '../base/quote';
import type { ExperimentRecord } from '../trace/records';
import { analysisOf, withAnalysisFlags, type AnalysisFlags } from './analysis-flags';
import { copiesFolder } from './copies';
import { parseTurnNumber } from './flag-values';
import { noSuchFinding, placeName, transcriptsOf } from './input';
import { paint, sentence } from './terminal';
import { Progress } from './progress';
import { apiKeyOption, serverOf, upstreamOption, type ServerFlags } from './server-flags';
import { Failure } from '../base/failure';

interface ProveFlags extends ServerFlags, AnalysisFlags {
  turn?: number;
  json?: boolean;
  finding?: string;
}

interface Found {
  target: Target;
  turn: AnalysedTurn;
  finding: Finding;
}

/** In time order. With `--turn`, only that one. */
function* turnsOf(path: string, flags: ProveFlags): Generator<{ target: Target; turn: AnalysedTurn }> {
  const analysis = analysisOf(flags);
  let index = 0;
  for (const { file, transcript } of transcriptsOf(path, analysis)) {
    for (let turn = 0; turn < transcript.turnCount; turn++) {
      if ((flags.turn ?? index) === index)
        yield { target: { file, turn, analysis, named: true }, turn: transcript.turn(turn) };
      if (flags.turn === index++) return;
    }
  }
  if (flags.turn !== undefined) throw new Failure('bad-input', `${path} has no turn ${flags.turn + 1}.`);
}

/** The first error or warning, or failing that the first note. */
function findTarget(path: string, flags: ProveFlags): Found {
  const id = flags.finding;
  let fallback: Found | undefined;
  for (const { target, turn } of turnsOf(path, flags)) {
    const finding = id === undefined ? firstProvable(turn) : turn.findings.find((found) => found.id === id);
    if (finding && isFault(finding)) return { target, turn, finding };
    fallback ??= finding && { target, turn, finding };
  }
  if (fallback) return fallback;
  if (id !== undefined) throw noSuchFinding(path, id, flags.turn);
  throw new Failure(
    'not-possible',
    `${placeName(path, flags.turn)} has no finding that a request can show again, so there is nothing to prove.`,
  );
}

function resultOf({ faulty, odds, faults, trials }: ExperimentRecord['runs'][number]): string {
  if (trials !== undefined) return `${faults ?? 0} of ${trials} wrong`;
  const result = faulty === undefined ? 'cannot tell' : faulty ? 'has the fault' : 'no fault';
  return result + (odds === undefined ? '' : `, odds of the fault ${percent(odds)}`);
}

function printProof(finding: Finding, proof: ExperimentRecord): void {
  const lead = paint('dim', `…${visible(proof.lead.slice(-24).toWellFormed(), 24)}`);
  const runs = proof.runs.flatMap((run) => [
    `  ${run.label}: ${resultOf(run)}`,
    // A trial is a whole reply, whose call comes last.
    run.trials === undefined && proof.lead !== ''
      ? `    ${lead}${visible(run.text, 100)}`
      : `    ${paint('dim', '…')}${visible(run.text.slice(-100).toWellFormed(), 120)}`,
  ]);
  const verdict = `${paint('bold', `Cause: ${proof.cause ?? 'unknown'}.`)} ${sentence(proof.summary)}`;
  const remedies = (proof.remedies ?? []).flatMap(({ summary, set, flag }) => [
    `${paint('bold', 'Remedy:')} ${sentence(summary)}`,
    ...(set ? [`  In the request: ${JSON.stringify(set)}`] : []),
    ...(flag ? [`  For llama-server: ${flag}`] : []),
  ]);
  console.log([sentence(finding.message), ...runs, verdict, ...remedies].join('\n'));
}

async function runProve(path: string, flags: ProveFlags): Promise<void> {
  const progress = new Progress();
  const { upstream, signal } = serverOf(flags);
  const { target, turn, finding } = findTarget(path, flags);
  // Known now, so no copy is made in vain.
  if (turn.cannotAsk === NO_REQUEST) throw new Failure('not-possible', NO_REQUEST);
  const { file, record: proof } = await runExperiment(
    { call: { name: 'prove', finding: finding.id }, target, upstream, folders: { copies: copiesFolder() } },
    { signal, onProgress: progress.show },
  ).finally(progress.clear);
  if (proof === undefined) throw new Failure('internal', 'The proof left no record.');

  const saved = readCurrent(file, (current) =>
    Transcript.open(current, { follow: false, analysis: target.analysis }),
  );
  const proven = saved
    .turn(0)
    .findings.find(({ id, rule, token }) =>
      proof.findingId === undefined
        ? rule === finding.rule && token === proof.findingToken
        : id === proof.findingId,
    );
  if (flags.json) {
    const { cause, summary, token, lead, runs, remedies = [] } = proof;
    console.log(
      JSON.stringify({
        cause,
        summary,
        finding: proven,
        token,
        lead,
        runs,
        remedies,
        saved: saved.fileOf(0),
      }),
    );
    return;
  }
  if (target.file !== path) console.log(paint('bold', visible(target.file, 1000)));
  printProof(proven ?? finding, proof);
  if (file !== target.file)
    console.log(
      `The original is unchanged. The proof is saved in a copy of the turn: ${visible(file, 1000)}`,
    );
}

export function registerProve(program: Command): void {
  withAnalysisFlags(program.command('prove'))
    .description(
      "settle the first finding's cause and try remedies, by asking the server again; this uses the server's cache",
    )
    .argument('<path>', 'a file or a capture folder')
    .addOption(upstreamOption())
    .addOption(apiKeyOption())
    .option('--turn <n>', 'the turn, from 1 (default: the first with such a finding)', parseTurnNumber)
    .option('--finding <id>', 'another finding, by its ID in "check --json"')
    .option('--json', 'print JSON')
    .action(runProve);
}
