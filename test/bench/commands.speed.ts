/** Every command's time on the clock, as a user starts it, on a short run and on a long one. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { turnIn } from '../storage/captures/turns';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { loadScript, scriptedRequest } from '../support/scripted-model';
import { figure } from './figures';
import { longRun, longTrace } from './long-run';
import { startServerFor } from './long-run-server';

const SIZES = [2, 240];

async function timeCommands(turns: number) {
  const cwd = scratchDir();
  const requests = [...longRun({ turns })];
  const last = requests.at(-1);
  const request = scriptedRequest({
    messages: last.messages,
    tools: [...last.tools, ...scriptedRequest().tools],
  });
  const body = Buffer.from(JSON.stringify(request));
  writeFileSync(join(cwd, 'request.json'), body);
  writeFileSync(join(cwd, 'short.json'), JSON.stringify(scriptedRequest()));
  const capture = (name: string, traces: string[]) => {
    mkdirSync(join(cwd, name));
    return traces.map((trace, second) => turnIn(join(cwd, name), second, trace));
  };
  const files = capture('run', requests.map(longTrace));
  const faulty = ['--upstream', (await startServerFor(7423, body, loadScript('prefers-compact'))).url];
  const sound = ['--upstream', (await startLlamaServer({ build: 9222, script: 'prefers-space' })).url];
  await runCli(['send', 'short.json', ...sound, '--out', 'good.tokens.jsonl'], { cwd });
  capture('good', Array(turns).fill(readFileSync(join(cwd, 'good.tokens.jsonl'), 'utf8')));
  const commands: [string, number, string[]][] = [
    ['run', 0, ['run', ...sound, '--out', 'run', '--', 'true']],
    ['check', 1, ['check', 'run']],
    ['view', 0, ['view', 'run', '--out', 'run.html']],
    ['report', 0, ['report', 'run', '--turn', `${turns}`, '--out', 'report.zip', '--no-clipboard']],
    ['diff', 0, ['diff', files[0], files.at(-1)]],
    ['keep', 0, ['keep', 'run']],
    ['compact', 0, ['compact', 'run']],
    ['check, compacted', 1, ['check', 'run']],
    ['extract', 0, ['extract', `${files.at(-1)}.gz`, '--out', 'turn.tokens.jsonl']],
    ['send', 0, ['send', 'request.json', ...faulty, '--out', 'bad.tokens.jsonl']],
    ['recover', 0, ['recover', 'bad.tokens.jsonl', ...faulty]],
    ['prove', 0, ['prove', 'bad.tokens.jsonl', ...faulty]],
    ['repeat', 0, ['repeat', 'bad.tokens.jsonl', ...faulty, '--times', '5']],
    ['shrink', 0, ['shrink', 'bad.tokens.jsonl', ...faulty, '--out', 'small.json']],
    ['verify', 0, ['verify', 'good', ...sound]],
    ['doctor', 0, ['doctor', ...sound]],
  ];
  const seconds = new Map<string, number>();
  for (const [name, wanted, args] of commands) {
    const started = performance.now();
    const { code, stdout, stderr } = await runCli(args, { cwd });
    seconds.set(name, (performance.now() - started) / 1000);
    expect.soft(code, `${name}: ${stdout.slice(-500)}${stderr.slice(-500)}`).toBe(wanted);
  }
  return seconds;
}

test('each command on a short run and a long one', { timeout: 1_800_000 }, async () => {
  const [short, long] = [await timeCommands(SIZES[0]), await timeCommands(SIZES[1])];
  for (const [name, seconds] of long) {
    const measured = `${short.get(name).toFixed(2)} s for ${SIZES[0]} turns, ${seconds.toFixed(2)} s for ${SIZES[1]}`;
    figure(name, measured, '10 s', seconds <= 10);
  }
});
