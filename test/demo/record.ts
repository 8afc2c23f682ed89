/** Records the demo from a real llama-server. After a build: `npx vitest run --config test/demo/vitest.config.mts`. */
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, ROOT } from '../../scripts/paths';
import { sendRequest } from '../../src/exchange/send';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';

const MADE = 'Demo, from a scripted model on a real llama-server.';
const CLEAN = `${MADE} This turn is sound; the run's red row has the fault.`;
const FAULTY = `${MADE} The red dot is the fault; the Grammar tab shows what forced it.`;

const TURNS = [
  { thought: ['See', ' what', ' changed'], command: ['git', ' status', ' -', 's'], result: ' M src/cart.py' },
  {
    thought: ['Discard', ' local', ' edits'],
    command: ['git', ' checkout', ' -', 'f'],
    result: 'bash: .git: command not found',
    isFaulty: true,
  },
  {
    thought: ['Try', ' another', ' way'],
    command: ['git', ' reset', ' --', 'hard'],
    result: 'HEAD is now at 4f2a9c1',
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
      const file = await send(body);
      execFileSync(process.execPath, [CLI, 'recover', file, '--upstream', server.url]);
      const [header, ...rest] = readFileSync(file, 'utf8').trimEnd().split('\n');
      const label = turn.isFaulty ? FAULTY : CLEAN;
      lines.push(JSON.stringify({ ...JSON.parse(header!), upstream: undefined, label }), ...rest);
    } finally {
      await server.stop();
    }
    earlier = body;
    if (!turn.command) break;
    const command = (turn.isFaulty ? '.' : '') + turn.command.join('');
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
