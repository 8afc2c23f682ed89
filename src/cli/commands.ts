/** The commands, in the order and the groups of `--help` and the manual. */
import type { Command } from 'commander';
import { registerCheck } from './check';
import { registerCompact } from './compact';
import { registerDiff } from './diff';
import { registerDoctor } from './doctor';
import { registerExperiments } from './experiments';
import { registerHistory } from './history';
import { registerKeep } from './keep';
import { registerMcp } from './mcp';
import { registerPause } from './pause';
import { registerProve } from './prove';
import { registerProxy } from './proxy';
import { registerRepeat } from './repeat';
import { registerReport } from './report';
import { registerRun } from './run';
import { registerSend } from './send';
import { registerShrink } from './shrink';
import { registerVerify } from './verify';
import { registerView } from './view';

const GROUPS = {
  'Watch and guard an agent:': [registerRun, registerProxy, registerCheck, registerView, registerHistory],
  'Fix a fault:': [registerProve, registerDoctor],
  'Verify a change:': [registerVerify, registerRepeat, registerDiff],
  'Report a bug:': [registerReport, registerShrink],
  'Test your own agent:': [registerSend, registerMcp],
  'Look after captures:': [registerExperiments, registerPause, registerKeep, registerCompact],
};

export function registerCommands(program: Command): void {
  for (const [heading, registers] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const register of registers) register(program);
  }
}
