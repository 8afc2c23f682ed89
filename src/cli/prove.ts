import type { Command } from 'commander';
import { isFault } from '../turn/summary';
import type { Finding } from '../turn/types';
import { firstProvable, prove } from '../experiments/prove';
import { Subject } from '../experiments/subject';
import { TurnFile, type OpenTurn } from '../experiments/turn-file';
import { errorMessage } from '../base/failure';
import { percent, visible } from '../base/quote';
import type { ExperimentRecord } from '../trace/records';
import { analysisOf, withAnalysisFlags, type AnalysisFlags } from './analysis-flags';
import { parseTurnNumber } from './flag-values';
import { filesOf, noSuchFinding, placeName } from './input';
import { paint, sentence } from './print';
import { Progress } from './progress';
import { apiKeyOption, serverOf, upstreamOption, type ServerFlags } from './server-flags';

interface ProveFlags extends ServerFlags, AnalysisFlags {
  turn?: number;
  json?: boolean;
  finding?: string;
}

interface Target {
  file: TurnFile;
  open: OpenTurn;
  finding: Finding;
}

/** In time order. With `--turn`, only that one. */
function* turnsOf(path: string, flags: ProveFlags): Generator<Omit<Target, 'finding'>> {
  let index = 0;
  for (const name of filesOf(path)) {
    const file = new TurnFile(name, analysisOf(flags));
    for (const open of file.turns) {
      if ((flags.turn ?? index) === index) yield { file, open };
      if (flags.turn === index++) return;
    }
  }
  if (flags.turn !== undefined) throw new Error(`${path} has no turn ${flags.turn + 1}.`);
}

/** The first error or warning, or failing that the first note. */
function findTarget(path: string, flags: ProveFlags): Target {
  const id = flags.finding;
  let fallback: Target | undefined;
  for (const { file, open } of turnsOf(path, flags)) {
    const turn = open.analysis.result();
    const finding = id === undefined ? firstProvable(turn) : turn.findings.find((found) => found.id === id);
    if (finding && isFault(finding)) return { file, open, finding };
    fallback ??= finding && { file, open, finding };
  }
  if (fallback) return fallback;
  if (id !== undefined) throw noSuchFinding(path, id, flags.turn);
  throw new Error(
    `${placeName(path, flags.turn)} has no finding in the model's own tokens, so there is nothing to prove.`,
  );
}

function printProof(finding: Finding, proof: ExperimentRecord): void {
  const runs = proof.runs.flatMap(({ label, text, faulty, odds }) => [
    `  ${label}: ${faulty ? 'has the fault' : 'no fault'}${odds === undefined ? '' : `, odds of the fault ${percent(odds)}`}`,
    `    ${paint('dim', `…${visible(proof.lead.slice(-24).toWellFormed(), 24)}`)}${visible(text, 100)}`,
  ]);
  const verdict = `${paint('bold', `Cause: ${proof.cause ?? 'unknown'}.`)} ${sentence(proof.summary)}`;
  console.log([sentence(finding.message), ...runs, verdict].join('\n'));
}

async function runProve(path: string, flags: ProveFlags): Promise<void> {
  const progress = new Progress();
  const work = { ...serverOf(flags), onProgress: progress.show };
  const { file, open, finding } = findTarget(path, flags);
  const proof = await prove(new Subject(open, work), finding).finally(progress.clear);
  const { cause, summary, token, lead, runs } = proof;
  const proven = open.analysis
    .result()
    .findings.find((f) => f.rule === finding.rule && f.token === proof.findingToken);
  if (flags.json) console.log(JSON.stringify({ cause, summary, finding: proven, token, lead, runs }));
  else {
    if (file.path !== path) console.log(paint('bold', visible(file.path, 1000)));
    printProof(proven ?? finding, proof);
  }
  try {
    if (file.isTrace) file.save();
  } catch (error) {
    console.error(`tokenscope: The proof was not saved. ${sentence(errorMessage(error))}`);
  }
}

export function registerProve(program: Command): void {
  withAnalysisFlags(program.command('prove'))
    .description("settle the first finding's cause by asking the server again; this uses the server's cache")
    .argument('<path>', 'a trace or a capture folder')
    .addOption(upstreamOption())
    .addOption(apiKeyOption())
    .option('--turn <n>', 'the turn, from 1 (default: the first with such a finding)', parseTurnNumber)
    .option('--finding <id>', 'another finding, by its ID in "check --json"')
    .option('--json', 'print JSON')
    .action(runProve);
}
