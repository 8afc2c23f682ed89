import { stripVTControlCharacters } from 'node:util';
import type { Command } from 'commander';
import { commandLine } from '../app/command-line';
import { KEY_PLACEHOLDER } from '../app/recipe-commands';
import { outcomeOf } from '../app/run/outcome';
import { type StartedRun, startRun } from '../app/run/start';
import { normaliseAddress, publicAddress } from '../app/servers';
import { errorMessage } from '../base/failure';
import { formatCount, quote, visible } from '../base/quote';
import { type Blocks, line, quiet, toned } from '../view/document';
import { type NextCommands, noTurnsDocument, runDocument } from '../view/wording/run';
import { runInForeground } from './foreground';
import { complain } from './print';
import { withProgress } from './progress';
import { type RecordingFlags, recordingOptions, withRecordingFlags } from './recording-flags';
import { apiKeyOption, type ServerFlags, upstreamOption } from './server-flags';
import { terminalText } from './terminal';

const FIX_FILE = 'fix.json';
const MOST_PROBLEMS = 3;

interface RunFlags extends ServerFlags, RecordingFlags {
  out?: string;
  model?: string;
}

/** Standard output is the agent's alone. */
function say(...blocks: Blocks[]): void {
  const text = terminalText(...blocks);
  console.error(process.stderr.isTTY ? text : stripVTControlCharacters(text));
}

function opening({ agent, model = '', context, proxy }: StartedRun, name: string): Blocks {
  const size = context
    ? `a context of ${formatCount(context)} tokens`
    : 'no size of the context, as the server gives none';
  const given = agent ? `${quote(model, 200)} and ${size}` : `the address ${proxy.url}`;
  return line(quiet(`Tokenscope starts ${name} with ${given}.`));
}

function nextCommands({ upstream, apiKey, out }: RunFlags, folder: string): NextCommands {
  // A name that starts with a hyphen would pass for a flag.
  const capture = out === undefined || out.startsWith('-') ? folder : out;
  const server = ['--upstream', publicAddress(normaliseAddress(upstream))];
  if (apiKey !== process.env.LLAMA_API_KEY) server.push('--api-key', KEY_PLACEHOLDER);
  const tokenscope = (...args: string[]): string => commandLine({ command: ['tokenscope', ...args] });
  return {
    check: tokenscope('check', capture),
    prove: (turn) => tokenscope('prove', capture, '--turn', `${turn}`, ...server, '--save-fix', FIX_FILE),
    fix: `--fix ${FIX_FILE}`,
  };
}

async function run(program: string, args: string[], flags: RunFlags): Promise<void> {
  // The terminal may close while the agent runs.
  process.stderr.on('error', () => undefined);
  let requests = 0;
  let turns = 0;
  // Nothing is printed while the agent has the terminal.
  const problems = new Set<string>();
  const takeProblems = (): Blocks => {
    const first = [...problems].slice(0, MOST_PROBLEMS);
    problems.clear();
    return first.map((problem) => line(toned('warning', `Tokenscope: ${problem}`)));
  };
  const started = await startRun({
    ...{ ...flags, ...recordingOptions(flags), program, args },
    onRequest: () => requests++,
    onTurn: () => turns++,
    onProgress: (message) => say(line(quiet(message))),
    onProblem: (message) => problems.add(message),
  });
  const { proxy, agent } = started;
  const name = agent?.name ?? visible(program, 200);
  // A fault in recording one turn must not cut the agent off.
  process.on('unhandledRejection', (error) => proxy.report(`Recording failed: ${errorMessage(error)}`));
  say(takeProblems(), opening(started, name));

  const { code, problem } = await runInForeground(program, started.args, started.env).finally(() =>
    started.end(),
  );
  process.exitCode = code;
  if (problem !== undefined) {
    complain(problem);
    return;
  }
  try {
    const closing =
      turns === 0
        ? noTurnsDocument(name, requests, agent !== undefined)
        : runDocument(
            await withProgress((watching) =>
              outcomeOf(proxy.transcript(), proxy.out, Boolean(flags.fix?.length), watching),
            ),
            nextCommands(flags, proxy.out),
          );
    say(line(''), takeProblems(), closing);
  } catch (error) {
    // The exit code stays the agent's.
    complain(`The run in ${proxy.out} cannot be summed up. ${errorMessage(error)}`);
  }
}

export function registerRun(program: Command): void {
  const command = program
    .command('run')
    .summary('start an agent and record it; --guard mends bad replies')
    .description('start an agent behind a proxy of its own, and sum the run up; exits as the agent does')
    .usage('--upstream <url> [options] -- <command> [args...]')
    .argument('<command>', 'an agent, such as claude, codex, opencode or pi, or any other program')
    .argument('[args...]', 'its arguments')
    .addOption(upstreamOption())
    .addOption(apiKeyOption())
    .option('--model <name>', 'the model, where the server has several')
    .option('--out <dir>', 'the folder for the turns (default: a new one in your data folder)');
  withRecordingFlags(command).action(run);
}
