import { analyseRecords } from '../../src/analysis/analyse';
import { proxyTo } from '../proxy/harness';
import { ask, commandsOf, type Route } from './clients';

export const guardedProxy = (upstream: string, options = {}) =>
  proxyTo(upstream, { guard: { mode: 'mend' }, ...options });

/** One turn through a guard of its own: what the client got, and what the trace says. */
export async function guarded(upstream: string, route: Route, fields?: string | object) {
  const proxy = await guardedProxy(upstream);
  const got = await ask(proxy.url, route, fields);
  const [records] = await proxy.turns(1);
  const turn = analyseRecords(records);
  const { outcome, how, attempts } = turn.guard!;
  return {
    got,
    records,
    turn,
    commands: commandsOf(got),
    attempts,
    verdict: [outcome, how, attempts.length],
  };
}
