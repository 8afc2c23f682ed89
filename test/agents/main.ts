/** `npm run test:agents`: installs what is missing, then runs the tests with no network. */
import { installHint, provideProgram } from '../../scripts/programs/install';
import type { AgentId } from '../../src/app/agent-recipes';
import { runOffline } from './offline';
import { PROGRAMS } from './programs';

if (!provideProgram('llama-9222')) throw new Error(installHint('llama-9222'));
const agents = Object.keys(PROGRAMS) as AgentId[];
process.exitCode = runOffline(agents, 'test/agents/vitest.config.mts', process.argv.slice(2));
