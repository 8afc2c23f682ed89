import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { beforeAll, expect, it } from 'vitest';
import { verify } from '../../src/app';
import { call, proxyTo } from '../proxy/harness';
import { MESSAGES_REQUEST } from '../proxy/requests';
import { runCli } from '../support/cli';
import { freePort } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { ollamaScript, startOllama } from '../support/ollama';
import { describeWith } from '../support/programs';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';
import { passOn, startStandIn } from '../support/stand-in';

/** The stock script, with a choice between two sound commands. */
function choosing(checkout: number) {
  const script = loadScript('prefers-compact');
  script.next.git = { ' checkout': checkout, ' clean': 1 - checkout };
  Object.assign(script.next, chain(' clean', ' -'));
  return script;
}

const asking = (content: string, fields = {}) =>
  scriptedRequest({ messages: [{ role: 'user', content }], ...fields });
const times = (count: number, fields = {}) =>
  Array.from({ length: count }, (_, at) => asking(`Task ${at}`, fields));
const WITHOUT_PROBABILITIES = { ...MESSAGES_REQUEST, temperature: 0 };

async function capture(upstream: string, requests, options = {}) {
  const { url, turns, out } = await proxyTo(upstream, options);
  for (const request of requests)
    await call(url, request, request.system ? { path: '/v1/messages' } : undefined);
  await turns(requests.length);
  return out;
}

/** Passes requests on to a real server. `edit` may change a chat request, or give a status to refuse it with. */
function gateway(upstream: string, edit: (request) => number | void, editReply = (text: string) => text) {
  return startStandIn(async (incoming, response) => {
    let body = (await buffer(incoming)).toString();
    if (incoming.url === '/v1/chat/completions') {
      const request = JSON.parse(body);
      const status = edit(request);
      if (status) return void response.writeHead(status).end('{"error":{"message":"Not that one."}}');
      body = JSON.stringify(request);
    }
    const reply = await passOn(upstream, incoming, body);
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') ?? '' });
    response.end(editReply(await reply.text()));
  });
}

describeWith(['llama-7423', 'llama-9222'], 'verify', () => {
  let base: string, flatter: string, flipped: string, oldBuild: string;
  beforeAll(async () => {
    const start = async (build: 7423 | 9222, checkout: number) =>
      (await startLlamaServer({ build, script: choosing(checkout) })).url;
    [base, flatter, flipped, oldBuild] = await Promise.all([
      start(9222, 0.85),
      start(9222, 0.55),
      start(9222, 0.15),
      start(7423, 0.85),
    ]);
  });

  it('passes the same server, says the cost first, and leaves the capture as it was', async () => {
    const out = await capture(base, times(3, { temperature: 1 }));
    const bytes = () =>
      readdirSync(out)
        .filter((name) => name.endsWith('.jsonl'))
        .map((name) => readFileSync(join(out, name), 'utf8'));
    const before = bytes();
    const { code, stdout, stderr } = await runCli(['verify', out, '--upstream', base]);
    expect(stderr).toMatch(/^Verifying 3 good turns: about [\d,]+ tokens to read, \d+ tokens to write/);
    expect(stdout).toMatch(/^The 3 good turns hold\.\n.*\nCalls +3 +0 +0\n.*shift is 0\.00/);
    expect(code).toBe(0);
    expect(bytes()).toEqual(before);
  });

  it('passes the same server when it ignores the seed, and shows where replies part', async () => {
    const out = await capture(flatter, times(20, { temperature: 1 }));
    const upstream = await gateway(flatter, (request) => void delete request.seed);
    const result = await verify(out, { upstream });
    expect(result).toMatchObject({ holds: true, requests: 20, calls: { faulty: 0 } });
    expect(result.calls.different).toBeGreaterThan(0);
    for (const { parting } of result.turns.filter(({ standing }) => standing === 'different'))
      expect(parting).toMatchObject({ cause: 'chance', moved: expect.closeTo(0) });
  });

  it('passes a server that is faulty by chance as often as in the capture', async () => {
    // Without a fixed seed the dot comes 7 times in 10.
    const out = await capture(
      oldBuild,
      Array.from({ length: 30 }, (_, seed) => asking('Go', { temperature: 0.8, seed })),
    );
    const upstream = await gateway(oldBuild, (request) => void (request.seed = (request.seed % 1000) + 1000));
    const result = await verify(out, { upstream });
    expect(result).toMatchObject({ holds: true, reasons: [] });
    expect(result.leftOut).toBeGreaterThan(10);
    expect(result.calls.faulty).toBeGreaterThan(0);
  });

  it('sees other probabilities behind the very same call', async () => {
    const out = await capture(base, times(1));
    expect(await verify(out, { upstream: flatter })).toMatchObject({
      holds: false,
      reasons: ['probabilities'],
      calls: { same: 1, different: 0, faulty: 0 },
      probabilities: { noise: expect.closeTo(0) },
      turns: [{ parting: null }],
    });
  });

  it('shows where another call parts, and how far the probabilities moved there', async () => {
    const out = await capture(base, times(1));
    const { code, stdout } = await runCli(['verify', out, '--upstream', flipped]);
    expect(stdout).toMatch(/Calls +0 +1 +0/);
    expect(stdout).toContain('`␣checkout` (85% → 15%) gave way to `␣clean` (15% → 85%)');
    expect(stdout).toContain('70% of the probability moved there. That is more than rounding.');
    expect(code).toBe(1);
  });

  it.each([0, 0.8])(
    'blames a build whose grammar masks the favourite, at temperature %s',
    async (temperature) => {
      const out = await capture(
        base,
        [1, 2, 3, 4].map((seed) => asking('Go', { temperature, seed })),
      );
      const { code, stdout } = await runCli(['verify', out, '--upstream', oldBuild, '--json']);
      const result = JSON.parse(stdout);
      expect(result.reasons).toContain('override');
      expect(result.reasons).not.toContain('probabilities');
      expect(result.turns).toContainEqual(
        expect.objectContaining({
          standing: 'faulty',
          faults: expect.arrayContaining([expect.objectContaining({ rule: 'anomalous-prefix' })]),
          parting: expect.objectContaining({ cause: 'override' }),
        }),
      );
      expect(result.differences).toContainEqual(expect.objectContaining({ name: 'Server' }));
      expect(code).toBe(1);
    },
  );

  it('goes by repeated runs where there are no probabilities', async () => {
    const out = await capture(base, [WITHOUT_PROBABILITIES]);
    const { stdout, code } = await runCli(['verify', out, '--upstream', base]);
    expect(stdout).toContain('Not checked: the probabilities');
    expect(code).toBe(0);
    expect(await verify(out, { upstream: flipped })).toMatchObject({
      reasons: ['lasting-difference'],
      probabilities: null,
      turns: [{ standing: 'different', runs: 12, parting: { cause: 'unknown' } }],
    });
  });

  it('calls a fault a change when no seed avoids it', async () => {
    const out = await capture(base, times(1));
    const upstream = await gateway(base, (request) => void (request.max_tokens = 5));
    expect(await verify(out, { upstream })).toMatchObject({
      reasons: ['lasting-fault'],
      calls: { faulty: 1 },
      turns: [{ runs: 12, varies: false }],
    });
  });

  it('counts a refused request as faulty, and goes on', async () => {
    const out = await capture(base, times(2));
    const upstream = await gateway(base, ({ messages }) => (messages[0].content === 'Task 0' ? 400 : 0));
    expect(await verify(out, { upstream })).toMatchObject({
      reasons: ['refusal'],
      calls: { same: 1, faulty: 1 },
      turns: [{ faults: [{ message: expect.stringContaining('Not that one') }] }, { standing: 'same' }],
    });
  });

  it('finishes one conversation before the next, and asks for the model that is named', async () => {
    const [a, b] = ['A', 'B'].map((content) => [{ role: 'user', content }]);
    const more = [
      { role: 'assistant', content: 'Yes?' },
      { role: 'user', content: 'Go on' },
    ];
    const out = await capture(
      base,
      [a, b, [...a, ...more], [...b, ...more]].map((messages) => scriptedRequest({ messages })),
    );
    const asked = [];
    const upstream = await gateway(
      base,
      ({ messages, model }) => void asked.push(`${model} ${messages[0].content}${messages.length}`),
    );
    const { turns } = await verify(out, { upstream, model: 'new' });
    expect(asked).toEqual(['new A1', 'new A3', 'new B1', 'new B3']);
    expect(turns.map(({ turn }) => turn)).toEqual([1, 2, 3, 4]);
  });

  it('sees a parser that delivers the same tokens as another call', async () => {
    const out = await capture(base, times(1, { stream: false }));
    const upstream = await gateway(
      base,
      () => 0,
      (reply) => reply.replace('git checkout -f', 'git checkout'),
    );
    const { reasons } = await verify(out, { upstream });
    expect(reasons).toContain('delivery');
  });

  it('doubles the limit where the template writes another date', async () => {
    const script = choosing(0.85);
    script.template = `{{ strftime_now('%d %B') }}${script.template}`;
    const [west, east] = await Promise.all(
      ['AAA+12', 'BBB-14'].map(
        async (TZ) => (await startLlamaServer({ build: 9222, script, env: { TZ } })).url,
      ),
    );
    const out = await capture(west, times(1));
    const [same, other] = [await verify(out, { upstream: west }), await verify(out, { upstream: east })];
    expect(same.probabilities.dated).toBe(false);
    expect(other).toMatchObject({
      holds: true,
      probabilities: { dated: true, limit: expect.closeTo(2 * same.probabilities.limit) },
      differences: [{ name: 'Prompt' }],
    });
  });

  it('keeps what the proxy had set in a turn', async () => {
    const out = await capture(base, times(1, { max_tokens: 5 }), { set: { max_tokens: 100 } });
    expect(await verify(out, { upstream: base })).toMatchObject({ holds: true, calls: { same: 1 } });
  });

  it.each([false, true])('takes no faulty turn for a good one, with the guard %s', async (guard) => {
    const out = await capture(oldBuild, times(1), { guard });
    const { code, stderr } = await runCli(['verify', out, '--upstream', oldBuild]);
    expect(stderr).toContain('has no good turn');
    expect(code).toBe(2);
  });

  it('exits 2 without a server, and where the server is lost before a change is shown', async () => {
    const out = await capture(base, times(2));
    expect((await runCli(['verify', out, '--upstream', `http://127.0.0.1:${await freePort()}`])).code).toBe(
      2,
    );
    let served = 0;
    const upstream = await gateway(base, () => (served++ > 0 ? 500 : 0));
    const { code, stdout } = await runCli(['verify', out, '--upstream', upstream, '--json']);
    expect(JSON.parse(stdout)).toMatchObject({
      holds: null,
      stopped: expect.stringContaining('1 of 2 turns'),
    });
    expect(code).toBe(2);
  });
});

describeWith(['ollama'], 'verify on Ollama', () => {
  it('passes the recorded model, and tells another from it by probabilities with no IDs', async () => {
    const model = (status: number) => {
      const script = ollamaScript();
      Object.assign(script.next, {
        '"command":': { ' "': 1 },
        git: { ' status': status, ' log': 1 - status },
      });
      script.next[' log'] = script.next[' status'];
      return script;
    };
    const { url: upstream } = await startOllama({ before: model(0.9), after: model(0.1) });
    const out = await capture(upstream, times(2, { model: 'before' }));
    expect(await verify(out, { upstream })).toMatchObject({ holds: true, calls: { same: 2 } });
    expect(await verify(out, { upstream, model: 'after' })).toMatchObject({
      reasons: ['probabilities'],
      calls: { different: 2 },
      turns: [{ parting: { moved: expect.closeTo(0.8), cause: 'probabilities' } }, {}],
    });
  }, 120_000);
});
