import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { errorMessage } from '../base/failure';
import { registerCommands } from './commands';
import { complain } from './print';

const FIRST_STEPS = `
Start your agent with the guard on, where URL is your server's address:
  tokenscope run --upstream URL --out capture --guard -- AGENT

After a fault, prove its cause, and start the agent with the fix:
  tokenscope prove capture --upstream URL --save-fix fix.json
  tokenscope run --upstream URL --fix fix.json -- AGENT`;

const program = new Command('tokenscope')
  .description("Mend a local model's bad tool calls, prove their cause, and fix it.")
  .version(version)
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .addHelpText('after', FIRST_STEPS)
  .showHelpAfterError('(add --help for the usage)')
  .exitOverride();

registerCommands(program);
program.commandsGroup('Learn more:').helpCommand('help [command]', "show a command's options");

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on('error', () => undefined);

// Under VS Code's own Electron, commander would otherwise guess another layout of the arguments.
program.parseAsync(process.argv, { from: 'node' }).catch((error: unknown) => {
  if (!(error instanceof CommanderError)) complain(errorMessage(error));
  // Commander exits 1 on bad usage, which here would mean findings.
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
});
