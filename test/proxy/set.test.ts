import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, expect, it } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { APIS } from '../../src/apis/registry';
import { requestOf } from '../../src/experiments/trials/request';
import { pauseProxy, proxyStatus, setProxyFields, setProxyFixes } from '../../src/proxy/control/client';
import { fixOf } from '../../src/view/fixes';
import { runCli, startProxy } from '../support/cli';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { scriptedRequest } from '../support/scripted-model';
import { call, CHAT, fakeServer, ofType, proxyTo, readRecords } from './harness';
import { MESSAGES_REQUEST, rawRequest, RESPONSES_REQUEST, SLOTS_DEBUG } from './requests';

const notesOf = (records) =>
  analyseRecords(records)
    .notes.filter(({ code }) => code.startsWith('fields'))
    .map(({ message }) => message);

describeWith(['llama-9222'], 'with --set', () => {
  let upstream: string;
  beforeAll(async () => {
    const args = ['-np', '1'];
    upstream = (await startLlamaServer({ build: 9222, script: 'prefers-compact', args, env: SLOTS_DEBUG }))
      .url;
  });
  const used = async () => (await (await fetch(`${upstream}/slots`)).json())[0].params;
  const set = { top_k: 7, repeat_last_n: 9, max_tokens: 5 };
  const ALL_SET = 'The proxy set `top_k: 7`, `repeat_last_n: 9`, `max_tokens: 5` in this request.';

  it.each([
    [CHAT, false, () => ({ ...scriptedRequest(), top_k: 3, max_completion_tokens: 90 })],
    ['/completion', false, () => rawRequest(upstream)],
    ['/v1/completions', false, () => rawRequest(upstream)],
    ['/v1/responses', false, () => RESPONSES_REQUEST],
    ['/v1/responses', true, () => RESPONSES_REQUEST],
    ['/v1/messages', true, () => MESSAGES_REQUEST],
  ])('the server uses the fields on %s (translated: %s)', async (path, translate, make) => {
    const { url, turns } = await proxyTo(upstream, { set, translate });
    const request = await make();
    expect((await call(url, request, { path })).status).toBe(200);
    const [records] = await turns(1);
    expect(await used()).toMatchObject(set);
    expect(records.filter(({ type }) => type === 'original')).toMatchObject([
      { type: 'original', path, body: JSON.stringify(request) },
    ]);
    expect(notesOf(records)).toEqual([ALL_SET]);
    expect(JSON.parse(requestOf(analyseRecords(records)).body)).toMatchObject({ top_k: 7, repeat_last_n: 9 });
  });

  it('translates where the agent’s route would drop a field, and says so where it cannot', async () => {
    const { url, turns } = await proxyTo(upstream, { set });
    const { text } = await call(url, MESSAGES_REQUEST, { path: '/v1/messages' });
    expect(text).toContain('message_stop');
    expect(await used()).toMatchObject(set);
    await call(url, { ...MESSAGES_REQUEST, stop_sequences: ['END'] }, { path: '/v1/messages' });
    expect((await turns(2)).map(notesOf)).toEqual([
      [ALL_SET],
      [
        'The proxy set `top_k: 7`, `max_tokens: 5` in this request.',
        'The proxy could not set `repeat_last_n`: this server ignores that field on /v1/messages.',
      ],
    ]);
    expect(await used()).toMatchObject({ top_k: 7, repeat_last_n: 64 });
  });

  it('a fix raises a limit and never lowers one, and leaves another model alone', async () => {
    const file = join(scratchDir(), 'fix.json');
    const fix = fixOf([{ hook: 'raise-limit', tokens: 1024 }], 'scripted.gguf');
    writeFileSync(file, `\uFEFF${JSON.stringify(fix)}`, 'utf16le');
    const proxy = await startProxy({ upstream, args: ['--fix', file] });
    const limitFor = async (fields) => {
      await call(proxy.url, scriptedRequest(fields));
      return (await used()).max_tokens;
    };
    expect(await limitFor({ max_tokens: 5 })).toBe(1024);
    expect(await limitFor({ max_completion_tokens: 8000 })).toBe(8000);
    expect(await limitFor({ max_tokens: undefined })).toBe(-1);
    await setProxyFixes(proxy.port, [fixOf([{ hook: 'raise-limit', tokens: 1024, overServer: true }])]);
    expect(await limitFor({ max_tokens: undefined })).toBe(1024);
    await setProxyFixes(proxy.port, [{ ...fix, model: 'other.gguf' }]);
    expect(await limitFor({ max_tokens: 5 })).toBe(5);
    const [raised, , , , leftOut] = (await proxy.waitForTurns(5)).map(readRecords);
    expect(ofType(raised, 'original').hooks).toEqual(fix.hooks);
    expect(leftOut).toContainEqual(expect.objectContaining({ code: 'fix-left-out' }));
  });

  it('a window replaces the fields, they outlast a pause, and it undoes them', async () => {
    const proxy = await startProxy({ upstream, args: ['--set', 'top_k=7', '--set', 'stop=["é="]'] });
    await call(proxy.url, scriptedRequest());
    expect(await used()).toMatchObject({ top_k: 7, stop: expect.arrayContaining(['é=']) });
    await setProxyFields(proxy.port, { top_k: 8 });
    await expect(setProxyFields(proxy.port, { stream: false })).rejects.toThrow('cannot set');
    expect((await proxyStatus(proxy.port))?.set).toEqual({ top_k: 8 });
    await pauseProxy(proxy.port, true);
    await call(proxy.url, scriptedRequest());
    expect((await used()).top_k).toBe(8);
    await pauseProxy(proxy.port, false);
    await setProxyFields(proxy.port, {});
    await call(proxy.url, scriptedRequest());
    expect((await used()).top_k).toBe(40);
    const records = readRecords((await proxy.waitForTurns(2))[1]);
    expect([ofType(records, 'original'), notesOf(records)]).toEqual([undefined, []]);
  });
});

it.each([
  [CHAT, '{ "2":1.0, "top_k" : 3,"1":"é" }', '{ "2":1.0, "top_k" : 7,"1":"é" ,"dry_multiplier":0}', []],
  ['/api/chat', '{"options":{"seed":1}}', '{"options":{"seed":1,"top_k":7}}', ['`dry_multiplier`']],
  [CHAT, '{"broken', '{"broken', ['`top_k`, `dry_multiplier`']],
])('changes no other byte on %s of %s', async (path, came, sent, left) => {
  const server = await fakeServer('', (response) => response.end('{}'));
  const { url, turns, proxy } = await proxyTo(server.url, { set: { top_k: 7, dry_multiplier: 0 } });
  await call(url, Buffer.from(came), { path });
  const [records] = await turns(1);
  proxy.setFields({});
  await call(url, Buffer.from(came), { path });
  expect(server.seen.filter(({ url }) => url === path).map(({ body }) => String(body))).toEqual([sent, came]);
  expect(notesOf(records).flatMap((note) => /could not set (.*?): /.exec(note)?.[1] ?? [])).toEqual(left);
});

it('says that nothing was set in a request that it cannot read', async () => {
  const server = await fakeServer('', (response) => response.end('{}'));
  const { url, turns } = await proxyTo(server.url, { set: { top_k: 7 } });
  await call(url, gzipSync('{}'), { headers: { 'content-encoding': 'gzip' } });
  expect(notesOf((await turns(1))[0])).toEqual([expect.stringContaining('could not set `top_k`')]);
});

it.each([
  ['top_k', 'KEY=JSON'],
  ['model=big', 'needs quotes'],
  ['stream=false', 'cannot set'],
])('refuses --set %s', async (value, why) => {
  const { url } = await fakeServer('', (response) => response.end());
  const args = ['proxy', '--upstream', url, '--port', '0', '--out', scratchDir(), '--set', value];
  expect(await runCli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(why) });
});

it('warns of a field that no server knows, and refuses a file that is no fix', async () => {
  const { url } = await fakeServer('', (response) => response.end());
  const proxy = await startProxy({ upstream: url, args: ['--set', 'temprature=0', '--set', 'top_k=1'] });
  expect(proxy.stderr().match(/Warning.*/g)).toEqual([
    expect.stringContaining('Did you mean `temperature`?'),
  ]);
  const file = join(scratchDir(), 'fix.json');
  for (const [fix, why] of [
    [{ hooks: [] }, 'not a fix'],
    [{ ...fixOf([]), hooks: [{ hook: 'run', code: 'x' }] }, 'cannot read "hooks.0.hook"'],
    [fixOf([{ hook: 'set', fields: { stream: false } }]), 'cannot set'],
  ]) {
    writeFileSync(file, JSON.stringify(fix));
    const args = ['proxy', '--upstream', url, '--port', '0', '--out', scratchDir(), '--fix', file];
    expect(await runCli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(why) });
  }
});

it('announces a request on every route that generates', async () => {
  const server = await fakeServer('', (response) => response.end('{}'));
  const { url, events } = await proxyTo(server.url);
  const paths = [...APIS.flatMap((api) => api.paths), '/infill'];
  for (const path of [...paths, '/tokenize']) await call(url, {}, { path });
  expect(events.filter(({ type }) => type === 'request')).toHaveLength(paths.length);
});
