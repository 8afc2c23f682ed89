import { accessSync, constants, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { agentActivity } from '../app/agent-activity';
import { shrinkTrace } from '../app/experiments/shrink';
import { type Target, writableTrace } from '../app/writable-trace';
import { Failure, failureWhile } from '../base/failure';
import { plural, visible } from '../base/quote';
import { DEFAULT_LIMIT, LOWEST_LIMIT } from '../experiments/shrink/shrink';
import { requestOf } from '../experiments/trials/request';
import { type Count, interval } from '../experiments/trials/statistics';
import { savePrivateFile } from '../storage/save-file';
import { isFault } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { type AnalysisFlags, analysisOf, withAnalysisFlags } from './analysis-flags';
import { copiesFolder } from './copies';
import { parseTurnNumber, wholeNumber } from './flag-values';
import { noSuchFinding, placeName, transcriptsOf } from './input';
import { Progress } from './progress';
import { checkNotInput } from './same-file';
import { apiKeyOption, type ServerFlags, serverOf, upstreamOption } from './server-flags';
import { sentence } from './terminal';

interface ShrinkFlags extends ServerFlags, AnalysisFlags {
  out: string;
  turn?: number;
  finding?: string;
  maxTrials: number;
  json?: boolean;
}

function findFault(
  path: string,
  flags: ShrinkFlags,
): { target: Target; turn: AnalysedTurn; finding: Finding } {
  const analysis = analysisOf(flags);
  const isWanted = (finding: Finding): boolean =>
    flags.finding === undefined ? isFault(finding) : finding.id === flags.finding;
  let index = 0;
  for (const { file, transcript } of transcriptsOf(path, analysis)) {
    for (let at = 0; at < transcript.turnCount; at++, index++) {
      if ((flags.turn ?? index) !== index) continue;
      // The turn by itself, as a trial will be.
      const turn = transcript.analysis(at).result();
      const finding = turn.findings.find(isWanted);
      if (finding) return { target: { file, turn: at, analysis, named: true }, turn, finding };
    }
  }
  if (flags.turn !== undefined && flags.turn >= index)
    throw new Failure('bad-input', `${path} has no turn ${flags.turn + 1}.`);
  if (flags.finding !== undefined) throw noSuchFinding(path, flags.finding, flags.turn);
  throw new Failure(
    'not-possible',
    `${placeName(path, flags.turn)} has no error or warning that one turn shows, so there is nothing to shrink.`,
  );
}

/** Before the trials, which may take an hour. */
function checkWritable(out: string): void {
  try {
    const stats = statSync(out, { throwIfNoEntry: false });
    if (stats?.isDirectory()) throw new Failure('bad-input', 'It is a folder.');
    accessSync(stats ? out : dirname(out), constants.W_OK);
  } catch (error) {
    throw failureWhile(`Cannot write ${out}:`, error, 'disk');
  }
}

async function runShrink(path: string, flags: ShrinkFlags): Promise<void> {
  const server = serverOf(flags);
  checkNotInput(flags.out, path);
  checkWritable(flags.out);
  const { target, turn, finding } = findFault(path, flags);
  const size = plural(Buffer.byteLength(requestOf(turn).body), 'byte');
  const saved = writableTrace(target, { copies: copiesFolder() });
  console.error(sentence(finding.message));
  console.error(`Shrinking ${size} in at most ${flags.maxTrials} trials. Ctrl+C keeps the best so far.`);
  const progress = new Progress();
  const { shrunk, record } = await shrinkTrace(
    saved,
    { finding: finding.id, limit: flags.maxTrials },
    {
      ...server,
      analysis: target.analysis,
      agentIsBusy: agentActivity(target.file),
      onProgress: progress.show,
    },
  ).finally(progress.clear);

  const { request, path: route, bytes, before, after, trials, end, problem } = shrunk;
  if (request !== null) savePrivateFile(flags.out, request);
  const out = request === null ? null : resolve(flags.out);
  const rate = (count: Count): object => ({ ...count, interval: interval(count) });
  const { summary } = record;
  const json = {
    summary,
    end,
    out,
    route,
    bytes,
    trials,
    before: rate(before),
    after: after && rate(after),
    saved,
  };
  const lines = [
    summary,
    out &&
      `Wrote ${visible(out, 1000)}, for ${route}. It is not redacted; "report --upstream" makes one to post.`,
    saved !== target.file &&
      `The original is unchanged. The result is saved in a copy of the turn: ${visible(saved, 1000)}`,
  ];
  console.log(flags.json ? JSON.stringify(json) : lines.filter(Boolean).join('\n'));
  if (problem !== undefined) throw new Failure('not-possible', problem);
  if (request === null || after?.faults === 0) process.exitCode = 1;
}

export function registerShrink(program: Command): void {
  withAnalysisFlags(program.command('shrink'))
    .description("cut a turn's request while its fault remains; this uses the server's cache")
    .argument('<path>', 'a file or a capture folder')
    .addOption(upstreamOption())
    .addOption(apiKeyOption())
    .requiredOption('--out <file>', 'the request to write, as JSON')
    .option('--turn <n>', 'the turn, from 1 (default: the first with an error or a warning)', parseTurnNumber)
    .option('--finding <id>', 'the finding, by its ID in "check --json"')
    .option('--max-trials <n>', 'the most trials', wholeNumber(LOWEST_LIMIT, 100_000), DEFAULT_LIMIT)
    .option('--json', 'print JSON')
    .action(runShrink);
}
