import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sendRequest } from '../../src/exchange/send';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';
import { unzipFile } from './harness';

/** The call ends in ` /home/zqw张vlx7/a`, with the character split over two tokens. */
function leakingScript() {
  const script = loadScript('prefers-compact');
  for (const [piece, next] of Object.entries(script.next))
    if ('"}' in next) script.next[piece] = { ' /ho': 1 };
  Object.assign(script.next, chain(' /ho', 'me/zqw', '<0xE5><0xBC>', '<0xA0>', 'vlx', '7/a', '"}'));
  return script;
}

const LEAK = /zqw|张|\bvlx|\[229,188\]/;

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `a secret from b${build}`, () => {
    test('is gone from the trace, after recovery and a proof, and from the log', async () => {
      const server = await startLlamaServer({ build, script: leakingScript(), args: ['-v'] });
      const folder = join(scratchDir(), 'my report');
      mkdirSync(folder);
      const body = JSON.stringify(scriptedRequest());
      const trace = await sendRequest({ upstream: { url: server.url }, body, out: { dir: scratchDir() } });
      const out = join(folder, 'r.zip');
      const check = async (source) => {
        const { stdout, code } = await runCli(['report', source, '--full', '--out', out]);
        expect(code).toBe(0);
        const files = unzipFile(out);
        expect(files['turn.tokens.jsonl']).toContain('REDACTED_HOME_1');
        for (const text of [stdout, ...Object.values(files)]) expect(text.match(LEAK)?.[0]).toBeUndefined();
        return files;
      };
      await check(trace);
      writeFileSync(join(folder, 'server.log'), server.log());
      await check(join(folder, 'server.log'));
      await runCli(['recover', trace, '--upstream', server.url]);
      await runCli(['prove', trace, '--upstream', server.url]);
      const files = await check(trace);
      if (build === 7423) expect(files['report.md']).toMatch(/cause: \*\*grammar\*\*, proven[^]*masked/);

      for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
      for (const shell of ['sh', 'bash'])
        expect(String(execFileSync(shell, [join(folder, 'reproduce.sh'), server.url]))).toContain(
          'git checkout',
        );
    });
  });
}
