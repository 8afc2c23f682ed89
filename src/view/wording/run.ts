/** The closing lines of `tokenscope run`. */
import { formatList, plural } from '../../base/quote';
import type { FaultGroup } from '../../conversation/story';
import { type TimeSpent, totalOf } from '../../conversation/time';
import { type Blocks, line, quiet, section, toned } from '../document';
import { seconds } from '../story-rows';

const MOST_GROUPS = 4;

export interface RunOutcome {
  turns: number;
  calls: number;
  faults: number;
  /** The replies that the guard mended. */
  mends: number;
  groups: FaultGroup[];
  /** The turns in which something could not be checked, and those that could not be read at all. */
  unchecked: number;
  unreadable: number;
  time: TimeSpent | null;
  /** The time of the guard's attempts. */
  mendingMs: number;
  /** The guard was off, and has a mend for a fault that reached the agent. */
  guardWouldHelp: boolean;
  /** Its number in the capture, from 1. */
  turnToProve: number | null;
}

/** As they are pasted. */
export interface NextCommands {
  check: string;
  prove(turn: number): string;
  /** The flag that applies the fix which `prove` saves. */
  fix: string;
}

/** Rereading shows only where the server says what it reused. */
function timeLost({ time, mendingMs }: RunOutcome): Blocks {
  if (time === null) return false;
  const losses = [
    ...(time.rereading > 0 ? [`${seconds(time.rereading)} rereading prompts`] : []),
    ...(mendingMs > 0 ? [`${seconds(mendingMs)} in the guard's attempts`] : []),
  ];
  const lost = losses.length > 0 ? formatList(losses) : 'none seen';
  return line(`Time lost: ${lost}, of ${seconds(totalOf(time))} in all.`);
}

function nextStep({ faults, turnToProve, guardWouldHelp }: RunOutcome, commands: NextCommands): Blocks {
  const step = (lead: string, command: string): Blocks => [line(lead), line('  ', toned('strong', command))];
  if (turnToProve === null)
    return step(faults > 0 ? 'Next, read the causes and the advice:' : 'To read the run:', commands.check);
  return [
    step('Next, prove the cause and look for a fix:', commands.prove(turnToProve)),
    line(
      `Then run again with ${commands.fix}${guardWouldHelp ? ', or with --guard to mend such replies as they come' : ''}.`,
    ),
  ];
}

export function runDocument(outcome: RunOutcome, commands: NextCommands): Blocks {
  const { turns, calls, faults, mends, groups, unchecked, unreadable } = outcome;
  const counts = [
    plural(turns, 'turn'),
    plural(calls, 'call'),
    faults > 0 ? plural(faults, 'fault') : 'no fault found',
    ...(mends > 0 ? [`${mends} mended`] : []),
  ];
  return section(
    `Tokenscope: ${counts.join(', ')}`,
    groups
      .slice(0, MOST_GROUPS)
      .map(({ label, severity, mended }) => line(toned(mended ? 'good' : severity, label))),
    groups.length > MOST_GROUPS && line(`And ${plural(groups.length - MOST_GROUPS, 'other kind')} of fault.`),
    unreadable > 0 && line(toned('warning', `${plural(unreadable, 'turn')} could not be read.`)),
    unchecked > 0 && line(quiet(`${plural(unchecked, 'turn')} could be checked only in part.`)),
    timeLost(outcome),
    nextStep(outcome, commands),
  );
}

/** `isKnown`: the command is an agent with a recipe. */
export function noTurnsDocument(name: string, requests: number, isKnown: boolean): Blocks {
  if (requests > 0) return line(`Tokenscope passed on ${plural(requests, 'request')}, and recorded no turn.`);
  return section(
    'Tokenscope saw no request',
    line(toned('warning', `If ${name} answered a prompt, it may have used another provider.`)),
    line(
      isKnown
        ? 'Look for a provider or an address in its own settings.'
        : 'It was given the address in OPENAI_BASE_URL, ANTHROPIC_BASE_URL and OLLAMA_HOST. If it reads none of them, set its address to that of "tokenscope proxy".',
    ),
  );
}
