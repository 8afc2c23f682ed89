import type { Command } from 'commander';
import type { Experiment } from '../app/experiments/experiment';
import { EXPERIMENTS } from '../app/experiments/list';
import { runOnEachTrace } from '../app/recover';
import { inputAt } from './input';
import { complain } from './print';
import { Progress } from './progress';
import { apiKeyOption, interruption, upstreamOption, type ServerFlags } from './server-flags';
import { sentence } from './terminal';

async function run(experiment: Experiment<object>, path: string, flags: ServerFlags): Promise<void> {
  const progress = new Progress();
  const options = { ...flags, ...progress.watching, signal: interruption() };
  try {
    for await (const result of runOnEachTrace(experiment, inputAt(path), options)) {
      progress.clear();
      if ('problem' in result) {
        complain(`${result.file}: ${result.problem}`);
        process.exitCode = 2;
      } else if (result.summary !== null) console.log(sentence(`${result.file}: ${result.summary}`));
    }
  } finally {
    progress.clear();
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
      .action((path: string, flags: ServerFlags) => run(experiment, path, flags));
  }
}
