/** 32 turns at once stand at different steps of a mend, and then the server, the agent or the proxy is cut. */
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { ofType, readRecords } from '../proxy/harness';
import { startProxy } from '../support/cli';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { ask, commandsOf, type Route } from './clients';
import { replaying, startTap, type Step, type Turn } from './cutting';
import { guardedProxy } from './harness';
import { callText, speaker } from './speaker';

const AT_ONCE = 32;
const ROUTES: Route[] = [
  ['chat', true],
  ['chat', false],
  ['messages', true],
  ['responses', true],
];
/** With the last two, only the stream's closing event is missing, and then only the connection's end. */
const SHARES = [-1, 0, 0.5, 0.85, 0.9995, 1];
/** How each API opens a call. */
const CALL = /"(tool_calls":\[|tool_use"|function_call")/;
const FAILURE = '\n\ndata: {"error":{"code":500,"message":"Compute error."}}\n\n';
const PATIENT = { interval: 10, timeout: 30_000 };

const MENDS = [
  {
    how: 'go-on',
    server: { build: 7423, script: 'prefers-compact' },
    prompt: 'Throw away my local changes.',
    original: ['.git checkout -f'],
    mended: ['git checkout -f'],
  },
  {
    how: 'ask-again',
    server: {
      build: 9222,
      script: speaker({
        invented: ['Let me look.\n', `${callText('ls')}\n`, callText('date', 'shell')],
        'invented again': [callText('date')],
      }),
    },
    prompt: 'invented',
    // Of calls that came as text, those before the faulty one are delivered.
    original: ['ls'],
    mended: ['ls', 'date'],
  },
] as const;

const isGenerating = (step?: { path: string }) => step?.path.includes('completion') === true;

async function inProcess(upstream: string) {
  const { url, proxy, turns } = await guardedProxy(upstream);
  return { url, stop: () => proxy.stop(), traces: turns };
}

async function killable(upstream: string) {
  const { url, pid, turnFiles } = await startProxy({ upstream, args: ['--guard'] });
  const traces = async () => turnFiles().map(readRecords);
  return { url, stop: async () => void process.kill(pid, 'SIGKILL'), traces };
}

const CUTS = [
  { what: 'the server breaks off', start: inProcess, cut: ({ stopped }: Turn) => stopped?.destroy() },
  // As a gateway does when the server behind it dies.
  { what: 'the server ends early', start: inProcess, cut: ({ stopped }: Turn) => stopped?.end() },
  { what: 'the server fails', start: inProcess, cut: ({ stopped }: Turn) => stopped?.end(FAILURE) },
  { what: 'the agent leaves', start: inProcess, cut: ({ agent }: Turn) => agent!.leave() },
  { what: 'the proxy is stopped', start: inProcess },
  { what: 'the proxy is killed', start: killable },
];

// OpenAI's SDK prints each event that was cut in two.
vi.spyOn(console, 'error').mockImplementation(() => undefined);

describeWith(['llama-7423', 'llama-9222'], 'a mend that is cut', () => {
  describe.each(MENDS)('$how', ({ how, server, prompt, original, mended }) => {
    let startServer: ReturnType<typeof replaying>;
    beforeAll(async () => void (startServer = replaying((await startLlamaServer(server)).url)));

    async function begin(start, plans: { route: Route; step?: Step }[]) {
      const turns = new Map<string, Turn>(plans.map(({ step }, at) => [`turn-${at}`, { step, asked: [] }]));
      const proxy = await start(await startServer(turns));
      const tap = await startTap(proxy.url, turns);
      const running = [...turns].map(([model, turn], at) => {
        const state = { model, turn, route: plans[at].route, isOver: false };
        const got = ask(tap, state.route, { model, messages: [{ role: 'user', content: prompt }] })
          .catch(() => undefined)
          .finally(() => (state.isOver = true));
        return Object.assign(state, { got });
      });
      return { proxy, running };
    }

    /** Every request that an uncut mend makes, at every share of its answer. */
    async function stepsOfMend(): Promise<Step[]> {
      const { proxy, running } = await begin(inProcess, [{ route: ROUTES[0] }]);
      const [{ got, turn }] = running;
      expect(commandsOf((await got)!)).toEqual(mended);
      expect(analyseRecords((await proxy.traces(1))[0]).guard).toMatchObject({ how });
      return turn.asked.flatMap((path, at) => {
        const nth = turn.asked.slice(0, at).filter((earlier) => earlier === path).length;
        // The other answers are short, and of no use in part.
        const shares = isGenerating({ path }) ? SHARES : [-1, 0.5];
        return nth > 1 ? [] : shares.map((share) => ({ path, nth, share }));
      });
    }

    let steps: Step[] | undefined;
    it.each(CUTS)(
      'gives all calls once or none, and keeps each turn, where $what',
      async ({ start, cut }) => {
        const plans = (steps ??= await stepsOfMend()).flatMap((step, at) =>
          (isGenerating(step) ? ROUTES : [ROUTES[at % ROUTES.length]]).map((route) => ({ route, step })),
        );
        while (plans.length % AT_ONCE > 0)
          plans.push({ route: ROUTES[plans.length % ROUTES.length] } as never);
        for (let from = 0; from < plans.length; from += AT_ONCE) {
          const { proxy, running } = await begin(start, plans.slice(from, from + AT_ONCE));
          await expect
            .poll(() => running.every(({ turn, isOver }) => turn.stopped ?? isOver), PATIENT)
            .toBe(true);
          if (cut) for (const { turn } of running) cut(turn);
          else await proxy.stop();
          const open = () =>
            running
              .filter(({ isOver }) => !isOver)
              .map(({ route, turn }) => JSON.stringify([route, turn.step, turn.asked]));
          await expect.poll(open, PATIENT).toEqual([]);
          // A trace stays open for the answers to the recorder's own questions, which may be asked after the reply has ended.
          for (const { turn } of running.filter(({ turn }) => !isGenerating(turn.step))) {
            turn.breaksOff = true;
            turn.stopped?.destroy();
          }
          const traces = await proxy.traces(AT_ONCE);

          for (const { model, turn, route, got } of running) {
            const where = JSON.stringify([route, turn.step]);
            const reply = await got;
            const commands = reply ? commandsOf(reply) : [];
            if (isGenerating(turn.step)) expect.soft(turn.stopped, where).toBeDefined();
            if (turn.step === undefined) expect.soft(commands, where).toEqual(mended);
            if (commands.length > 0) expect.soft([original, mended], where).toContainEqual(commands);
            // Half of an unstreamed reply is no JSON, so nothing in it can be run.
            else if (route[1]) expect.soft(turn.agent!.text, where).not.toMatch(CALL);

            // Nobody waits for it any more, so the server must not go on writing.
            if (isGenerating(turn.step)) await expect.poll(() => turn.stopped?.closed, PATIENT).toBe(true);

            const own = traces.filter(
              (records) => JSON.parse(ofType(records, 'request').body).model === model,
            );
            expect(own, where).toHaveLength(1);
            const { guard, message } = analyseRecords(own[0]);
            if (start === killable) continue;
            expect
              .soft(
                own[0].map(({ type }) => type).filter((type) => /^(guard|end)$/.test(type)),
                where,
              )
              .toEqual(['guard', 'end']);
            const recorded = (guard!.delivered ?? message)?.calls ?? [];
            expect
              .soft(
                recorded.map((call) => JSON.parse(call.arguments).command),
                where,
              )
              .toEqual(commands);
          }
        }
      },
    );
  });
});
