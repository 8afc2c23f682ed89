import { expect, it } from 'vitest';
import { normaliseAddress } from '../../src/backends/client';
import { probeServer } from '../../src/backends/registry';
import { fakeServer } from '../proxy/harness';
import { freePort } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { startStandIn } from '../support/stand-in';

it.each([
  [' localhost:8080/v1/ ', 'http://localhost:8080'],
  ['8080', 'http://127.0.0.1:8080'],
  ['https://box.test/llama/v1/chat/completions', 'https://box.test/llama'],
  ['[::1]:8080', 'http://[::1]:8080'],
])('reads the address %j', (input, address) => expect(normaliseAddress(input)).toBe(address));

it.each(['', 'ftp://box.test', 'two words'])('refuses the address %j', (input) => {
  expect(() => normaliseAddress(input)).toThrow('such as http://127.0.0.1:8080');
});

it('says that a server is down', async () => {
  await expect(probeServer({ url: `http://127.0.0.1:${await freePort()}` })).rejects.toMatchObject({
    code: 'server-down',
  });
});

it.each([
  [503, '{"error":{"message":"Loading model"}}', 'server-loading'],
  [404, 'Not found', 'server-unrecognised'],
  [200, '<html>', 'server-unrecognised'],
  [502, 'Bad gateway', 'server-refused'],
])('takes %d %s for %s', async (status, body, code) => {
  const url = await startStandIn((_, response) => response.writeHead(status).end(body));
  await expect(probeServer({ url })).rejects.toMatchObject({ code });
});

it.each(['ik-2025-12-dot-prefix', 'ik-2026-08'])('knows %s for the fork', async (name) => {
  const server = await fakeServer(name, (response) => response.end('{}'));
  expect(await probeServer(server)).toMatchObject({
    server: { flavor: 'fork', model: 'kimi.gguf' },
    grammar: 'visible',
  });
});

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `probing b${build}`, () => {
    const script = 'prefers-space';

    it('finds the grammar hidden on a stock server, and wants its key', async () => {
      const { url } = await startLlamaServer({ build, script, args: ['--api-key', 'k'] });
      await expect(probeServer({ url })).rejects.toMatchObject({ code: 'server-unauthorized' });
      await expect(probeServer({ url, apiKey: 'wrong' })).rejects.toThrow('did not accept');
      const probe = await probeServer({ url, apiKey: 'k' });
      expect(probe).toMatchObject({ server: { flavor: 'mainline' }, router: false, grammar: 'hidden' });
      expect(probe.summary).toContain('LLAMA_SERVER_SLOTS_DEBUG=1');
    });

    it.each([{ args: ['-v', '--log-disable'] }, { env: { LLAMA_SERVER_SLOTS_DEBUG: '1' } }])(
      'finds it visible with %j',
      async (options) => {
        expect((await probeServer(await startLlamaServer({ build, script, ...options }))).grammar).toBe(
          'visible',
        );
      },
    );
  });
}
