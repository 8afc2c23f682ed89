import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';
import { figure } from './figures';
import { longHistory } from './long-history';

const SHORT = 150;
const MAX_GROWTH = 12;

const cpuReporter = join(scratchDir(), 'cpu.cjs');
writeFileSync(
  cpuReporter,
  `process.on('exit', () => console.error('\\n' + (process.cpuUsage().user + process.cpuUsage().system)));`,
);

/** The whole process's CPU time in seconds, for each command. */
async function timeCommands(form, turns: number) {
  const [home, folder] = [scratchDir(), scratchDir()];
  const store = join(home, ...(form === 'Codex' ? ['sessions', '2026', '01', '01'] : ['projects', 'app']));
  const file = join(store, 'rollout-day.jsonl');
  mkdirSync(store, { recursive: true });
  writeFileSync(file, longHistory(form, turns, folder));
  const commands = {
    check: ['check', file],
    view: ['view', file, '--out', join(folder, 'run.html')],
    report: ['report', file, '--out', join(folder, 'report.zip')],
    history: ['history', '1', '--folder', folder],
  };
  const env = { CLAUDE_CONFIG_DIR: home, CODEX_HOME: home, NODE_OPTIONS: `--require ${cpuReporter}` };
  const seconds: Record<string, number> = {};
  for (const [name, args] of Object.entries(commands)) {
    const { code, stdout, stderr } = await runCli(args, { env });
    const listsFindings = name === 'check' || name === 'history';
    expect(code, stderr).toBe(Number(listsFindings));
    if (listsFindings) expect(stdout).toContain(`${turns.toLocaleString('en-US')} turns in 1 conversation`);
    seconds[name] = Number(stderr.trim().split('\n').at(-1)) / 1e6;
  }
  return seconds;
}

test.each(['Claude Code', 'Codex'])('ten times the turns of a history of %s', async (form) => {
  const [short, long] = [await timeCommands(form, SHORT), await timeCommands(form, 10 * SHORT)];
  for (const [command, seconds] of Object.entries(long)) {
    const growth = seconds / short[command];
    figure(
      `${command}, ${10 * SHORT} turns of ${form}`,
      `${seconds.toFixed(1)} s of CPU, ${growth.toFixed(1)}× that of ${SHORT} turns (${short[command].toFixed(2)} s)`,
      `${MAX_GROWTH}×`,
      growth <= MAX_GROWTH,
    );
  }
});
