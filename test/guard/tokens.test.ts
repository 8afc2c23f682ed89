/** Mends that go on from a token, on stock servers. */
import { beforeAll, describe, expect, it } from 'vitest';
import { steady } from '../proxy/harness';
import { startLlamaServer } from '../support/llama-server';
import { ollamaScript, startOllama } from '../support/ollama';
import { describeWith } from '../support/programs';
import { chain, loadScript } from '../support/scripted-model';
import { ask, commandsOf, routesOf, TOOL } from './clients';
import { guarded } from './harness';
import { callText, speaker } from './speaker';

const RIGHT = ['git checkout -f'];
const THOUGHT = 'Discard local edits 🧹';
const XTC = { xtc_probability: 1, xtc_threshold: 0.015, min_p: 0, top_p: 1 };
const serve = async (build, script, args = []) => (await startLlamaServer({ build, script, args })).url;

describeWith(['llama-7423'], 'where the grammar masks the favourite', () => {
  let url;
  beforeAll(async () => void (url = await serve(7423, 'prefers-compact')));

  it.each(routesOf('chat', 'messages', 'responses'))(
    'the agent gets the right call on %s (streamed: %s)',
    async (...route) => {
      const { got, commands, turn, verdict, attempts } = await guarded(url, route);
      expect([commands, got.reasoning, got.content]).toEqual([RIGHT, THOUGHT, '']);
      expect(verdict).toEqual(['mended', 'go-on', 1]);
      expect(attempts[0].generated).toBeLessThan(12);
      expect(turn.calls[0].arguments).toEqual({ command: '.git checkout -f' });
      expect(turn.findings[0]).toMatchObject({ rule: 'anomalous-prefix', mended: true });
      expect(turn.guard.delivered.calls.map(({ arguments: text }) => text)).toEqual([
        '{"command":"git checkout -f"}',
      ]);
    },
  );

  it('asks the model where the route shows no tokens', async () => {
    const { commands, turn } = await guarded(url, ['messages', true], { stop_sequences: ['END'] });
    expect([turn.request.path, commands]).toEqual(['/v1/messages', RIGHT]);
  });

  it('does not write past the agent’s stop string or limit', async () => {
    const stopped = await guarded(url, ['chat', false], { stop: ['"git check'] });
    expect([stopped.commands, stopped.verdict[0]]).toEqual([['.git checkout -f'], 'unmended']);
    const cut = await guarded(url, ['chat', false], { max_tokens: 23 });
    expect(cut.verdict).toEqual(['unmended', undefined, 0]);
  });
});

describeWith(['llama-9222'], 'where the sampler damages three calls of one reply', () => {
  it('each goes on from its own token', async () => {
    const commands = ['git status', 'git diff', 'git log'];
    const [head, tail] = callText('X').split('X');
    const leads = [head, `${tail}\n${head}`, `${tail}\n\n${head}`, tail];
    const next = commands.map((command, at) => ({
      [leads[at]]: { [command]: 0.9, [`.${command}`]: 0.1 },
      [command]: { [leads[at + 1]]: 1 },
      [`.${command}`]: { [leads[at + 1]]: 1 },
    }));
    const url = await serve(9222, speaker({ three: [head] }, Object.assign({}, ...next)));
    const messages = [{ role: 'user', content: 'three' }];
    const got = await guarded(url, ['chat', true], { messages, temperature: 1, ...XTC });
    expect([got.commands, got.verdict]).toEqual([commands, ['mended', 'go-on', 3]]);
  });
});

describeWith(['llama-9222'], 'on a server whose grammar fits', () => {
  let url;
  beforeAll(async () => {
    const script = loadScript('prefers-space');
    script.next['":'] = { ' "': 0.8, ' ".': 0.2 };
    Object.assign(script.next, chain(' ".', 'git'));
    url = await serve(9222, script);
  });

  it.each(routesOf('chat', 'messages', 'responses'))(
    'a healthy reply is the same on %s (streamed: %s)',
    async (...route) => {
      // The first request fills the cache, whose size the reply shows.
      await ask(url, route);
      const direct = await ask(url, route);
      const { got, verdict } = await guarded(url, route);
      expect(steady(JSON.stringify(got))).toBe(steady(JSON.stringify(direct)));
      expect([commandsOf(got), verdict]).toEqual([RIGHT, ['passed', undefined, 0]]);
    },
  );

  it('mends a dot that was sampled, and one that XTC left', async () => {
    let seed = 0;
    const hot = () => ({ temperature: 1, min_p: 0, seed });
    while (commandsOf(await ask(url, ['chat', true], hot()))[0] === RIGHT[0]) seed++;
    for (const fields of [hot(), XTC]) {
      const { commands, verdict } = await guarded(url, ['chat', true], fields);
      expect([commands, verdict]).toEqual([RIGHT, ['mended', 'go-on', 1]]);
    }
  });

  it.each(routesOf('chat', 'messages', 'responses'))(
    'drops the keyword of a refused schema on %s (streamed: %s)',
    async (...route) => {
      const withPattern = (pattern) => ({
        tools: [
          {
            ...TOOL,
            parameters: {
              ...TOOL.parameters,
              properties: { command: { type: 'string', pattern, minLength: 2 } },
            },
          },
        ],
      });
      await expect(ask(url, route, withPattern('git'))).rejects.toThrow();
      const { commands, verdict, attempts, turn } = await guarded(url, route, withPattern('git'));
      expect([commands, verdict]).toEqual([RIGHT, ['mended', 'rewrite', 1]]);
      expect(attempts[0].hooks).toEqual([{ hook: 'drop-keywords', keywords: ['pattern'] }]);
      expect(turn.findings).toMatchObject([{ rule: 'server-error', mended: true }]);
      // The agent's own schema still judges the call.
      expect((await guarded(url, route, withPattern('svn'))).verdict).toEqual(['unmended', undefined, 2]);
    },
  );
});

describeWith(['llama-9222'], 'the model’s own choice', () => {
  it('of a value is not overruled', async () => {
    const script = loadScript('prefers-space');
    Object.assign(script.next, chain('":', ' ".', 'git'));
    const url = await serve(9222, script);
    const { commands, verdict } = await guarded(url, ['chat', true]);
    expect([commands, verdict]).toEqual([['.git checkout -f'], ['unmended', undefined, 0]]);
  });

  describe.each([
    ['in its reasoning', ' edits', '</think>'],
    ['just after its reasoning', '</think>', '<|tool_calls_section_begin|>'],
  ])('to end the turn %s', (_name, last, next) => {
    let url;
    beforeAll(async () => {
      const script = loadScript('prefers-space');
      Object.assign(script.next, chain(' edits', '</think>'), { [last]: { [script.eos]: 0.7, [next]: 0.3 } });
      url = await serve(9222, script);
    });

    it.each(routesOf('chat', 'messages', 'responses'))(
      'is gone on from on %s (streamed: %s)',
      async (...route) => {
        const { got, commands, verdict } = await guarded(url, route);
        expect([commands, got.reasoning, verdict]).toEqual([
          RIGHT,
          'Discard local edits',
          ['mended', 'go-on', 1],
        ]);
      },
    );
  });
});

describeWith(['ollama'], 'on Ollama', () => {
  let url;
  beforeAll(async () => {
    const script = ollamaScript();
    script.next['"command":'] = { ' "': 0.6, ' ".': 0.4 };
    ({ url } = await startOllama({ scripted: script }));
  });

  it.each(routesOf('ollama', 'chat'))(
    'a sampled dot is mended, and a healthy reply is not, on %s (streamed: %s)',
    async (...route) => {
      const seeded = (seed) => ({
        temperature: 1,
        ...(route[0] === 'chat' ? { seed } : { options: { seed } }),
      });
      let seed = 1;
      while (commandsOf(await ask(url, route, seeded(seed)))[0] === 'git status') seed++;
      const { got, commands, verdict } = await guarded(url, route, seeded(seed));
      expect([commands, got.content, verdict]).toEqual([['git status'], 'Sure', ['mended', 'go-on', 1]]);
      const [healthy, direct] = [await guarded(url, route), await ask(url, route)];
      expect([healthy.commands, healthy.got.usage, healthy.verdict[0]]).toEqual([
        ['git status'],
        direct.usage,
        'passed',
      ]);
    },
  );
});
