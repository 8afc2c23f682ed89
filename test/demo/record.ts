/** Records the demo from a real llama-server: `npm run demo`. */
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, ROOT } from '../../scripts/paths';
import { sendRequest } from '../../src/exchange/send';
import { setProxyGuard } from '../../src/proxy/control/client';
import { isRecordedTurn } from '../../src/storage/captures/names';
import { proxyTo } from '../proxy/harness';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';

const MADE = 'Demo, from a scripted model on a real llama-server.';
const SOUND = `${MADE} This turn is sound; turn 2 has the fault, and turn 3 a mend.`;

const TURNS = [
  { thought: ['See', ' what', ' changed'], command: ['git', ' status', ' -', 's'], result: ' M src/cart.py' },
  {
    thought: ['Discard', ' local', ' edits'],
    command: ['git', ' checkout', ' -', 'f'],
    result: 'bash: .git: command not found',
    isFaulty: true,
    label: `${MADE} The guard was off, so the agent ran this. Turn 3 has it on.`,
  },
  {
    thought: [
      'That',
      ' command',
      ' had',
      ' a',
      ' typo',
      ',',
      ' so',
      ' I',
      ' will',
      ' run',
      ' it',
      ' again',
      '.',
    ],
    command: ['git', ' checkout', ' -', 'f'],
    result: "Your branch is up to date with 'origin/main'.",
    isFaulty: true,
    isGuarded: true,
    label: `${MADE} The same fault, now with the guard on.`,
  },
  { thought: ['It', ' worked'], answer: ['Your', ' changes', ' are', ' gone', '.'] },
];

function scriptOf({ thought, command, answer, isFaulty }: (typeof TURNS)[number]) {
  const script = loadScript('prefers-compact');
  Object.assign(script.next, chain('<think>', ...thought, '</think>'));
  if (command) Object.assign(script.next, chain(...command, '"}'));
  if (answer) Object.assign(script.next, chain('</think>', ...answer, script.eos));
  if (!isFaulty) script.next['":'] = { ' "': 0.98, '"': 0.02 };
  return script;
}

async function sendGuarded(upstream: string, body: string): Promise<string> {
  const proxy = await proxyTo(upstream);
  await setProxyGuard(proxy.port, { mode: 'mend' });
  await (await fetch(`${proxy.url}/v1/chat/completions`, { method: 'POST', body })).text();
  await proxy.turns(1);
  return join(proxy.out, readdirSync(proxy.out).find(isRecordedTurn)!);
}

async function record(): Promise<string> {
  const messages: object[] = scriptedRequest().messages;
  const lines: string[] = [];
  let earlier: string | undefined;
  for (const [index, turn] of TURNS.entries()) {
    const server = await startLlamaServer({ build: 7423, script: scriptOf(turn), args: ['--verbose'] });
    const send = (body: string) =>
      sendRequest({ upstream: { url: server.url }, body, out: { dir: scratchDir() } });
    const body = JSON.stringify(scriptedRequest({ messages }));
    try {
      // Each script needs a server of its own, whose cache is filled as the turn before would have left it.
      if (earlier) await send(earlier);
      const file = turn.isGuarded ? await sendGuarded(server.url, body) : await send(body);
      execFileSync(process.execPath, [CLI, 'recover', file, '--upstream', server.url]);
      if (turn.isFaulty && !turn.isGuarded)
        execFileSync(process.execPath, [CLI, 'prove', file, '--upstream', server.url]);
      const [header, ...rest] = readFileSync(file, 'utf8').trimEnd().split('\n');
      const { label = SOUND } = turn;
      lines.push(JSON.stringify({ ...JSON.parse(header!), upstream: undefined, label }), ...rest);
    } finally {
      await server.stop();
    }
    earlier = body;
    if (!turn.command) break;
    const command = (turn.isFaulty && !turn.isGuarded ? '.' : '') + turn.command.join('');
    const call = { name: 'execute_command', arguments: JSON.stringify({ command }) };
    const id = `functions.execute_command:${index}`;
    messages.push(
      {
        role: 'assistant',
        reasoning_content: turn.thought.join(''),
        tool_calls: [{ id, type: 'function', function: call }],
      },
      { role: 'tool', tool_call_id: id, content: turn.result },
    );
  }
  return `${lines.join('\n').replace(/[^"]*\/(?=scripted\.gguf)/g, '')}\n`;
}

test('records the demo', async () => {
  const text = await record();
  expect(text).not.toMatch(/127\.0\.0\.1|\/scripted\.gguf/);
  writeFileSync(join(ROOT, 'media', 'demo', 'run.tokens.jsonl'), text);
});
