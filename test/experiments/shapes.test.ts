import { expect, test } from 'vitest';
import { recoverTurn } from '../../src/experiments/tasks';
import { startProxy } from '../support/cli';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';
import { readTurn, tokensOf } from '../support/turns';
import { trueIds } from './scripts';

/** Tokens that straddle characters, two calls at times, and a favourite that b7423's grammar masks. */
function script() {
  const base = loadScript('prefers-compact');
  Object.assign(base.next, {
    ...chain(' edits', '<0x20><0xE4>', '<0xBD><0xA0><0xE5>', '<0xA5><0xBD>', ' '),
    '<|tool_call_end|>': { '<|tool_calls_section_end|>': 0.6, '<|tool_call_begin|>': 0.4 },
    ...chain('f', ' é', '\\"', '\\n', '"}'),
  });
  return base;
}

const SHAPES = {
  'a stream': {},
  'an unstreamed reply': { stream: false },
  'a turn cut in a name': { max_tokens: 17 },
  'a turn cut in a character': { max_tokens: 10 },
  'a stop string over two tokens': { stop: ['cal edi'] },
  'a stop string that never comes': { stop: [' checkout --'] },
  'parallel calls': { parallel_tool_calls: true },
  'no tools': { tools: undefined },
  'a penalty': { repeat_penalty: 1.1 },
};

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `recovery of every shape of turn on b${build}`, () => {
    test.each(Object.keys(SHAPES))('%s', async (shape) => {
      const [stock, verbose, proxy] = await (servers[build] ??= start(build));
      for (const seed of [1, 2, 3]) {
        const request = scriptedRequest({ temperature: 1, seed, ...SHAPES[shape] });
        const body = JSON.stringify(request);
        const turns = proxy.turnFiles().length;
        await (await fetch(`${proxy.url}/v1/chat/completions`, { method: 'POST', body })).text();
        const file = (await proxy.waitForTurns(turns + 1)).at(-1);
        const work = { upstream: { url: stock.url }, signal: new AbortController().signal };
        const { summary } = await recoverTurn(file, work);
        const ids = tokensOf(readTurn(file)).map((token) => token.id);
        expect(ids, summary).toEqual(await trueIds(verbose.url, request));
      }
    });
  });
}

const servers = {};

async function start(build) {
  const [stock, verbose] = await Promise.all(
    [[], ['-v', '--log-disable']].map((args) => startLlamaServer({ build, script: script(), args })),
  );
  return [stock, verbose, await startProxy({ upstream: stock.url })];
}
