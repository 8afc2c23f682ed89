import { isUnavailable } from '../backends/client';
import type { Command } from 'commander';
import type { Experiment } from '../app/experiments/experiment';
import { EXPERIMENTS } from '../app/experiments/list';
import { errorMessage } from '../base/failure';
import { filesOf, leftCapture } from './input';
import { complain } from './print';
import { sentence } from './terminal';
import { Progress } from './progress';
import { apiKeyOption, serverOf, upstreamOption, type ServerFlags } from './server-flags';

async function runOnEachTrace(
  experiment: Experiment<object>,
  path: string,
  flags: ServerFlags,
): Promise<void> {
  const progress = new Progress();
  const work = { ...serverOf(flags), onProgress: progress.show };
  for (const file of filesOf(path)) {
    try {
      const { summary } = await experiment.run(file, {}, work).finally(progress.clear);
      if (summary !== null) console.log(sentence(`${file}: ${summary}`));
    } catch (error) {
      if (work.signal.aborted || isUnavailable(error)) throw error;
      if (leftCapture(file, path)) continue;
      complain(`${file}: ${errorMessage(error)}`);
      process.exitCode = 2;
    }
  }
}

export function registerExperiments(program: Command): void {
  for (const [name, experiment] of Object.entries<Experiment<object>>(EXPERIMENTS)) {
    if (experiment.commandHelp === undefined) continue;
    program
      .command(name)
      .description(experiment.commandHelp)
      .argument('<path>', 'a trace or a capture folder')
      .addOption(upstreamOption())
      .addOption(apiKeyOption())
      .action((path: string, flags: ServerFlags) => runOnEachTrace(experiment, path, flags));
  }
}
