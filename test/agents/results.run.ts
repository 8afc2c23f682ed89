/** Each real agent meets calls that work, fail and are refused. What it makes of them is read from the wire and from its history. */
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ROOT } from '../../scripts/paths';
import type { AgentId } from '../../src/app/agent-recipes';
import { runCli } from '../support/cli';
import { FILES, startCaller, stepsFor, WORKERS } from './steps';
import { sandboxFor } from './sandbox';

/** What `check` says of each call, in the steps' terms. */
async function check(path: string, steps) {
  const { turns } = JSON.parse((await runCli(['check', path, '--json'])).stdout);
  return turns
    .filter(({ calls }) => calls.length > 0)
    .map(({ calls: [{ failed }], findings }, at) => {
      const faults = findings.filter(({ severity }) => severity !== 'note');
      const { kind } = faults.find(({ rule }) => rule === 'failed-call') ?? faults[0] ?? {};
      return { what: steps[at].what, failed, kind };
    });
}

describe.each(Object.keys(WORKERS) as AgentId[])('%s', (id) => {
  it('has each result read for what it is', async () => {
    const out = join(ROOT, 'out', 'agents', `${id}-results`);
    rmSync(out, { recursive: true, force: true });
    mkdirSync(out, { recursive: true });
    const sandbox = sandboxFor(id);
    for (const [path, text] of Object.entries(FILES)) sandbox.saveInProject(path, text);
    const steps = stepsFor(id, sandbox.project);
    const run = await sandbox.start(
      await startCaller(steps),
      join(out, 'capture'),
      ['--translate'],
      WORKERS[id]!.args,
    );
    writeFileSync(join(out, 'agent.log'), run.stdout + run.stderr);
    const history = await sandbox.saveHistory(join(out, 'history'));
    expect(run.code, run.stdout + run.stderr).toBe(0);

    const truth = steps.map(({ what, failed, kind }) => ({ what, failed, kind }));
    expect(await check(history, steps)).toEqual(truth);

    // The wire has fewer flags, so it may not tell. It is never wrong, and gives the same findings.
    const wire = await check(join(out, 'capture'), steps);
    expect(wire).toEqual(truth.map((step) => ({ ...step, failed: expect.toBeOneOf([step.failed, null]) })));
    expect(wire.filter(({ kind }) => kind === 'refused').map(({ failed }) => failed)).toEqual([
      true,
      true,
      true,
    ]);
    // opencode sends a command's output and nothing else.
    expect(wire[0].failed).toBe(id === 'opencode' ? null : true);
  });
});
