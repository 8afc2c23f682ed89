/** A result belongs to a call by the call's ID and its place in the history. */
import type { HistoryDigest, TurnDigest } from './digest';
import { type CallDigest, type CallResult, entriesAfter, type HistoryEntry, type Said } from './history';

/** In a history that the client has changed, a reply is looked for among so many of the last messages. */
const REACH = 200;

/** As much of a linked turn as is needed here. */
interface Answered {
  digest: TurnDigest;
  children: readonly { digest: TurnDigest; relation: string }[];
}

export function sharedKeys({ keys }: Said, other: Said | null): number {
  return keys.filter((key) => other?.keys.includes(key)).length;
}

/** The turn's reply as it came back, in a later history that starts with the turn's own. */
export function echoAtItsPlace(
  { history: own, reply }: TurnDigest,
  later: HistoryDigest,
): HistoryEntry | undefined {
  const length = own?.length ?? 0;
  const next = [...entriesAfter(length, later.last)].findLast(({ said }) => said);
  if (!next?.said) return undefined;
  const { said } = next;
  // After another message, it may as well be a new reply that makes the same call.
  if (next.length > length + 1) return said.keys[0] === reply.keys[0] ? next : undefined;
  return sharedKeys(reply, said) > 0 || echoesOf(reply.calls, said.calls).some(Boolean) ? next : undefined;
}

function echoInChanged({ history: own, reply }: TurnDigest, later: HistoryDigest): HistoryEntry | undefined {
  const rank = ({ said, length }: HistoryEntry): number =>
    2 * sharedKeys(reply, said) + Number(length - 1 === own?.length);
  return [...entriesAfter(later.length - REACH, later.last)]
    .filter(({ said }) => sharedKeys(reply, said) > 0)
    .sort((a, b) => rank(b) - rank(a))[0];
}

/** For each call, the one that came back for it. A client may change a call's ID, or its name and values, but hardly both. */
function echoesOf(calls: readonly CallDigest[], sentBack: readonly CallDigest[]): (CallDigest | undefined)[] {
  const echoes: (CallDigest | undefined)[] = calls.map(() => undefined);
  const taken = new Set<CallDigest>();
  const keys: ((call: CallDigest) => string)[] = [
    ({ id, name, argument }) => `${id} ${name} ${argument}`,
    ({ name, argument }) => `${name} ${argument}`,
    ({ id, name }) => id || name,
  ];
  for (const keyOf of keys) {
    const take = taker(
      sentBack.filter((call) => !taken.has(call)),
      keyOf,
    );
    for (const [at, call] of calls.entries()) {
      const echo = (echoes[at] ??= take(keyOf(call)));
      if (echo) taken.add(echo);
    }
  }
  return echoes;
}

/** Hands out each item once: of those with a key, the first that is left. */
function taker<T>(items: readonly T[], keyOf: (item: T) => string): (key: string) => T | undefined {
  const left = new Map<string, T[]>();
  for (const item of items.toReversed()) {
    const same = left.get(keyOf(item));
    if (same) same.push(item);
    else left.set(keyOf(item), [item]);
  }
  return (key) => left.get(key)?.pop();
}

/** Some APIs give calls no ID, and answer them in order. */
function paired(calls: readonly CallDigest[], results: readonly CallResult[]): (CallResult | null)[] {
  const ids = new Set(calls.map(({ id }) => id));
  if (!results.some(({ callId }) => ids.has(callId))) return calls.map((_, at) => results[at] ?? null);
  const take = taker(results, ({ callId }) => callId);
  return calls.map(({ id }) => take(id) ?? null);
}

/** The results that follow the first `length` messages, up to the next reply. */
export function resultsAfter(length: number, { last }: HistoryDigest): CallResult[] {
  const later = [...entriesAfter(length, last)].reverse();
  const end = later.findIndex(({ said }) => said);
  return later.slice(0, end === -1 ? undefined : end).flatMap(({ result }) => result ?? []);
}

/** What each call that the agent got gave, in their order; `null` where nothing says. */
export function resultsOf({ digest, children }: Answered): (CallResult | null)[] {
  const { reply } = digest;
  let best: { match: number; echo: Said; results: CallResult[] } | undefined;
  for (const {
    digest: { history },
    relation,
  } of reply.calls.length > 0 ? children : []) {
    const echo = history && (relation === 'continues' ? echoAtItsPlace : echoInChanged)(digest, history);
    if (!history || !echo?.said) continue;
    const [match, results] = [sharedKeys(reply, echo.said), resultsAfter(echo.length, history)];
    if (results.length > 0 && match >= (best?.match ?? 0)) best = { match, echo: echo.said, results };
  }
  if (best === undefined) return paired(reply.calls, digest.results);
  const { calls } = best.echo;
  const results = new Map(paired(calls, best.results).map((result, at) => [calls[at], result]));
  return echoesOf(reply.calls, calls).map((echo) => results.get(echo) ?? null);
}

/** The same, for each call that the model wrote. */
export function resultsOfWritten(turn: Answered): (CallResult | null)[] {
  const results = resultsOf(turn);
  return turn.digest.places.map((place) => results[place ?? -1] ?? null);
}
