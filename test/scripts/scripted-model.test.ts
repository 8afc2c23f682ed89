import { describe, expect, it } from 'vitest';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { startRelay } from '../support/relay';
import { chain, loadScript, scriptedModelFile, scriptedRequest } from '../support/scripted-model';

function chat(url, overrides) {
  return fetch(`${url}/v1/chat/completions`, {
    method: 'POST',
    body: JSON.stringify(scriptedRequest(overrides)),
  });
}

describe('a script', () => {
  it('cannot chain one piece to two followers', () => {
    expect(() => chain('a', 'b', 'a', 'c')).toThrow('"a" comes twice');
  });

  it('cannot hold an impossible probability', () => {
    const script = { ...loadScript('prefers-space'), next: { a: { b: 0 } } };
    expect(() => scriptedModelFile(script)).toThrow('"b" after "a" has probability 0');
  });
});

describeWith(['llama-7423'], 'the scripted model on b7423', () => {
  it('writes the stray dot, and the server is gone after stop', async () => {
    const server = await startLlamaServer({ build: 7423, script: loadScript('prefers-compact') });
    const reply = await (await chat(server.url, { stream: false })).json();
    const call = reply.choices[0].message.tool_calls[0].function;
    expect(JSON.parse(call.arguments)).toEqual({ command: '.git checkout -f' });
    await server.stop();
    expect(() => process.kill(server.pid, 0)).toThrow('ESRCH');
  });

  it("reports the server's own words when it cannot start", async () => {
    await expect(startLlamaServer({ build: 7423, args: ['--no-such-flag'] })).rejects.toThrow(
      '--no-such-flag',
    );
  });
});

describeWith(['llama-9222'], 'the scripted model on b9222', () => {
  it("has the probabilities of a test's own script", async () => {
    const next = { ...chain('Hello', ' wörld', '!'), '<|im_middle|>': { Hello: 0.75, Bye: 0.25 } };
    const server = await startLlamaServer({ build: 9222, script: { ...loadScript('prefers-space'), next } });
    const reply = await (await chat(server.url, { stream: false, tools: undefined, n_probs: 2 })).json();
    expect(reply.choices[0].message.content).toBe('Hello wörld!');
    const [first, second] = reply.choices[0].logprobs.content[0].top_logprobs;
    expect([first.token, second.token]).toEqual(['Hello', 'Bye']);
    expect(Math.exp(first.logprob)).toBeCloseTo(0.75, 3);
  });

  it('streams through the relay only as many frames as are released', async () => {
    const server = await startLlamaServer({ build: 9222, script: loadScript('prefers-space') });
    const relay = await startRelay(server.url);
    relay.hold();
    const response = await chat(relay.url, {});
    let text = '';
    const read = (async () => {
      for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) text += chunk;
    })();
    const slots = async () => (await fetch(`${relay.url}/slots`)).json();
    await expect.poll(async () => (await slots()).some((slot) => slot.is_processing)).toBe(false);
    expect(text).toBe('');

    relay.release(3);
    await expect.poll(() => text.split('\n\n').length - 1).toBe(3);
    await slots();
    expect(text.split('\n\n')).toHaveLength(4);

    relay.release();
    await read;
    expect(text).toMatch(/data: \[DONE\]\n\n$/);
  });
});
