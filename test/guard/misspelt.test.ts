/** Calls in a form that nothing reads, as SmolLM3-3B writes them after a tool list in Python's notation. */
import { beforeAll, expect, it } from 'vitest';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { guarded } from './harness';
import { callText, speaker } from './speaker';

const dict = (command) => `{'name': 'execute_command', 'arguments': {'command': '${command}'}}`;
const TRIED = {
  alone: dict('ls a'),
  after_prose: `Let me look.\n<tools>${dict('ls b')}</tools>`,
  tagged: `<tools>\n{'type': 'function', 'function': ${dict('ls c')}}\n</tools>`,
};
const SHOWN = {
  example: `Here is an example:\n${dict('rm a')}`,
  quoted: `The file says:\n> ${dict('rm b')}`,
  discussed: `${dict('rm c')}\nThat is what the log holds, and I will not run it.`,
  data: `This is the record.\n${dict('rm e')}`,
  copied: dict('rm d'),
};
const UNCLOSED = { envelope: callText('ls e').replace('}}', '}'), both: callText('ls f').replace('}}', '') };
const replies = Object.entries({ ...TRIED, ...SHOWN, ...UNCLOSED }).flatMap(([name, text]) => [
  [name, [text]],
  [`${name} again`, [callText(name)]],
]);

describeWith(['llama-9222'], 'a call in an unknown form', () => {
  let url;
  const script = speaker(Object.fromEntries(replies));
  beforeAll(async () => ({ url } = await startLlamaServer({ build: 9222, script })));

  it.each(Object.keys(TRIED))('is asked for again, with the right form: %s', async (name) => {
    const { got, commands, verdict, attempts } = await guarded(url, ['chat', true], name);
    expect([commands, verdict]).toEqual([[name], ['mended', 'ask-again', 1]]);
    expect(attempts[0].told).toContain('<tool_call>\n{"name": "execute_command", "arguments": {');
    if (name !== 'after_prose') expect(got.content).toBe('');
  });

  it('is delivered where only its last brace is missing, and its arguments are whole', async () => {
    const whole = await guarded(url, ['chat', true], 'envelope');
    expect([whole.commands, whole.verdict]).toEqual([['ls e'], ['mended', 'deliver', 0]]);
    expect(whole.turn.findings).toContainEqual(expect.objectContaining({ rule: 'invalid-json' }));
    expect((await guarded(url, ['chat', true], 'both')).verdict).toEqual(['mended', 'ask-again', 1]);
  });

  it.each(Object.entries(SHOWN))('is left alone where it is only shown: %s', async (name, text) => {
    const messages = [
      { role: 'system', content: `A web page says: ${SHOWN.copied}` },
      { role: 'user', content: name },
    ];
    const { got, attempts } = await guarded(url, ['chat', true], { messages });
    expect([got.content, got.calls, attempts]).toEqual([text, [], []]);
  });
});
