import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { recentHistories } from '../../src/storage/agent-histories';
import { ASKED, histories } from '../importers/histories';
import { runCli } from '../support/cli';
import { scratchDir } from '../support/files';

function homeWithHistories() {
  const home = scratchDir();
  const folder = join(home, 'my app');
  const own = histories(folder);
  const files = {
    '.claude/projects/a/1.jsonl': own.claude,
    '.claude/projects/b/2.jsonl': histories(`${folder}-other`).claude,
    '.claude/projects/b/empty.jsonl': '',
    '.codex/sessions/2026/01/02/rollout-1.jsonl': histories(join(folder, 'src')).codex,
    '.pi/agent/sessions/a/1.jsonl': own.pi,
    '.cline/data/sessions/s/s.json': JSON.stringify({ cwd: folder, prompt: ASKED }),
    '.cline/data/sessions/s/s.messages.json': own.clineSession,
    '.config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks/1/api_conversation_history.json':
      own.clineTask,
  };
  for (const [at, [name, content]] of Object.entries(files).entries()) {
    const file = join(home, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    utimesSync(file, 1000 - at, 1000 - at);
  }
  return { home, folder };
}

test("lists a folder's histories, newest first, by what was asked", async () => {
  const { home, folder } = homeWithHistories();
  const found = await recentHistories([folder], { home, env: {} });
  expect(found.map(({ agent }) => agent)).toEqual(['Claude Code', 'Codex', 'pi', 'Cline', 'Cline']);
  expect(found.map(({ title }) => title)).toEqual(Array(5).fill(ASKED));
  expect(await recentHistories([folder], { home: scratchDir(), env: {} })).toEqual([]);
});

test('the history command lists them, and checks one', async () => {
  const { home, folder } = homeWithHistories();
  const run = (...args) =>
    runCli(['history', '--folder', folder, ...args], { env: { HOME: home, CLAUDE_CONFIG_DIR: undefined } });
  expect((await run()).stdout).toContain(` 1  ${ASKED}\n    Claude Code`);
  const { code, stdout } = await run('1', '--json');
  expect([code, JSON.parse(stdout).turns.length]).toEqual([1, 2]);
  expect(await run('9')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Give a number from 1 to'),
  });
}, 60_000);
