/** The released commands and routes that need a server. */
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { runCli, startProxy } from '../support/cli';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { expectPinned, fieldsOf, storedCopy } from './pins';

describeWith(['llama-7423'], 'with a server', () => {
  let upstream;
  const run = (line, cwd = storedCopy()) => runCli([...line.split(' '), '--upstream', upstream], { cwd });

  beforeAll(async () => {
    upstream = (await startLlamaServer({ build: 7423, script: 'prefers-compact' })).url;
  });

  test('a stored turn is proven as it was', async () => {
    const { code, stdout } = await run('prove recovered.tokens.jsonl --json');
    const proof = JSON.parse(stdout);
    expectPinned('prove', { exitCode: code, proof: { ...proof, saved: basename(proof.saved) } });
  });

  test.each([
    ['repeat', 'repeat proven.tokens.jsonl --times 2 --set top_k=5 --json'],
    ['shrink', 'shrink proven.tokens.jsonl --out small.json --json'],
    ['doctor', 'doctor --json'],
  ])('%s has its fields', async (name, line) => {
    const { code, stdout } = await run(line);
    expectPinned(name, { exitCode: code, fields: fieldsOf(JSON.parse(stdout)) });
  });

  test.each([
    [0, 'send request.json --out sent.tokens.jsonl'],
    [2, 'send missing.json --out sent.tokens.jsonl'],
    [0, 'recover chat-streamed.tokens.jsonl'],
    [0, 'recover gzipped.tokens.jsonl.gz'],
    [2, 'recover missing.tokens.jsonl'],
    [2, 'prove responses.tokens.jsonl'],
    [0, 'diff proven.tokens.jsonl --out again.tokens.jsonl'],
  ])('exits %i: %s', async (expected, line) => {
    const cwd = storedCopy();
    writeFileSync(join(cwd, 'request.json'), JSON.stringify(scriptedRequest()));
    const { code, stderr } = await run(line, cwd);
    expect(code, stderr).toBe(expected);
  });

  test('the control routes answer as they did', async () => {
    const { url, port, pid, dir, waitForTurns } = await startProxy({ upstream });
    const control = (method, route) => fetch(`${url}/__tokenscope/${route}`, { method });
    const status = async (method, route) => (await control(method, route)).json();
    const idle = { name: 'tokenscope-proxy', upstream, out: dir, pid, port, activeTurns: 0, problem: null };

    expect(await status('GET', 'status')).toMatchObject({ ...idle, paused: false });
    expect(await status('POST', 'pause')).toMatchObject({ ...idle, paused: true });
    expect(await status('POST', 'resume')).toMatchObject({ ...idle, paused: false });
    for (const verb of ['pause', 'resume']) {
      expect((await runCli([verb, '--port', String(port)])).code).toBe(0);
      expect((await status('GET', 'status')).paused).toBe(verb === 'pause');
    }
    const set = (body) => fetch(`${url}/__tokenscope/set`, { method: 'POST', body });
    expect(await (await set('{"top_k":5}')).json()).toMatchObject({ ...idle, set: { top_k: 5 } });
    expect(await (await set('{}')).json()).not.toHaveProperty('set');
    expect((await set('[]')).status).toBe(400);
    expect((await control('GET', 'no-such-route')).status).toBe(404);

    const stream = await control('GET', 'events');
    expect(stream.headers.get('content-type')).toBe('text/event-stream');
    const body = JSON.stringify(scriptedRequest());
    await (await fetch(`${url}/v1/chat/completions`, { method: 'POST', body })).text();
    const [file] = await waitForTurns(1);
    let text = '';
    for await (const chunk of stream.body!.pipeThrough(new TextDecoderStream())) {
      text += chunk;
      if (/turn-ended.*\n\n/.test(text)) break;
    }
    const events = [...text.matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json));
    for (const event of [{ type: 'request' }, { type: 'turn-started', file }, { type: 'turn-ended', file }])
      expect(events).toContainEqual(expect.objectContaining(event));

    expect(await status('POST', 'stop')).toMatchObject(idle);
    await expect(control('GET', 'status')).rejects.toThrow();
  });
});
