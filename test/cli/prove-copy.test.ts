import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sendRequest } from '../../src/exchange/send';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { readTurn } from '../support/turns';

describeWith(['llama-7423'], 'a proof on a file that cannot be added to', () => {
  test('is saved in a copy, which the output names', async () => {
    const { url } = await startLlamaServer({ build: 7423, script: 'prefers-compact' });
    const body = JSON.stringify(scriptedRequest());
    const trace = await sendRequest({ upstream: { url }, body, out: { dir: scratchDir() } });
    const [file, twoTurns] = [join(scratchDir(), 'two.log'), readFileSync(trace, 'utf8').repeat(2)];
    writeFileSync(file, twoTurns);
    const env = { XDG_DATA_HOME: scratchDir() };
    const prove = (...flags) => runCli(['prove', file, '--upstream', url, '--turn', '2', ...flags], { env });

    const { stdout, stderr } = await prove('--json');
    expect(stderr).toBe('');
    const { saved, finding } = JSON.parse(stdout);
    expect(finding).toMatchObject({ cause: 'grammar', proven: true });
    expect(saved).toContain(env.XDG_DATA_HOME);
    expect((await prove()).stdout).toContain(`saved in a copy of the turn: ${saved}`);
    expect(readTurn(saved).experiments).toHaveLength(2);
    expect(readFileSync(file, 'utf8')).toBe(twoTurns);
  });
});
