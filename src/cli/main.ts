import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { errorMessage } from '../base/failure';
import { registerCheck } from './check';
import { registerCompact } from './compact';
import { registerDiff } from './diff';
import { registerHistory } from './history';
import { registerKeep } from './keep';
import { registerMcp } from './mcp';
import { registerPause } from './pause';
import { complain } from './print';
import { registerProve } from './prove';
import { registerProxy } from './proxy';
import { registerExperiments } from './experiments';
import { registerReport } from './report';
import { registerRepeat } from './repeat';
import { registerRun } from './run';
import { registerDoctor } from './doctor';
import { registerShrink } from './shrink';
import { registerSend } from './send';
import { registerVerify } from './verify';
import { registerView } from './view';

const FIRST_STEPS = `
From a bad call to a fix, where URL is your server's address:
  tokenscope history 1
  tokenscope run --upstream URL --out capture -- AGENT
  tokenscope check capture
  tokenscope prove capture --upstream URL
  tokenscope report capture --out report.zip`;

const program = new Command('tokenscope')
  .description("See a local model's tool calls token by token, and find out why one went wrong.")
  .version(version)
  .addHelpText('after', FIRST_STEPS)
  .showHelpAfterError('(add --help for the usage)')
  .exitOverride();

// Help lists them in this order, which is that of the walk-through.
for (const register of [
  registerHistory,
  registerRun,
  registerProxy,
  registerCheck,
  registerView,
  registerProve,
  registerDoctor,
  registerRepeat,
  registerVerify,
  registerReport,
  registerSend,
  registerExperiments,
  registerShrink,
  registerDiff,
  registerMcp,
  registerPause,
  registerKeep,
  registerCompact,
])
  register(program);

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on('error', () => undefined);

// Under VS Code's own Electron, commander would otherwise guess another layout of the arguments.
program.parseAsync(process.argv, { from: 'node' }).catch((error: unknown) => {
  if (!(error instanceof CommanderError)) complain(errorMessage(error));
  // Commander exits 1 on bad usage, which here would mean findings.
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
});
