/** Notices a server that hangs, after a wait that fits its known speed. */
import { publicAddress } from '../../backends/client';
import { Failure } from '../../base/failure';
import { duration } from '../../base/quote';
import { capabilitiesOf } from '../../trace/capabilities';
import type { AnalysedTurn } from '../../turn/types';
import type { TaskContext } from '../asked-turn';

const CHARACTERS_PER_TOKEN = 3;
/** Fewer say nothing of a server's speed. */
const FEWEST_TOKENS = 4;
const SHORTEST_WAIT_MS = 10_000;
const LOADING_MS = 120_000;
/** How many tokens may pass unseen: a whole reply that rambles, or a call that a stream's parser holds back. */
const UNSEEN_TOKENS = { unstreamed: 2048, streamed: 256 };

export interface ServerSpeed {
  msPerToken: number;
  msPerPromptToken: number;
  replyTokens: number;
}

/** A large model on a CPU. */
const SLOW: ServerSpeed = { msPerToken: 200, msPerPromptToken: 50, replyTokens: 100 };

export function paceOf({ tokens, text, tokensPerSecond, end, usage }: AnalysedTurn): ServerSpeed | undefined {
  const replyTokens = tokens.count || text.length / CHARACTERS_PER_TOKEN;
  const msPerToken = tokensPerSecond ? 1000 / tokensPerSecond : (end?.t ?? 0) / replyTokens;
  if (replyTokens < FEWEST_TOKENS || !(msPerToken > 0)) return undefined;
  const read = (usage.prompt ?? 0) - (usage.reused ?? 0);
  // A prompt is read in batches, which is faster than writing. A few tokens past the cache do not show that.
  const measured = usage.milliseconds && read > 0 ? usage.milliseconds / read : Infinity;
  return { msPerToken, msPerPromptToken: Math.min(measured, msPerToken / 2), replyTokens };
}

export interface Expected {
  pace?: ServerSpeed;
  /** In characters. */
  requestLength: number;
  streamed?: boolean;
  /** The most tokens that the reply may have. */
  limit?: number;
  mayLoadModel?: boolean;
}

/** In milliseconds of silence: when to tell the user, and when to give up. */
export function waitsFor({ pace = SLOW, limit = Infinity, ...expected }: Expected): [number, number] {
  const reading = (expected.requestLength / CHARACTERS_PER_TOKEN) * pace.msPerPromptToken;
  const writing = (tokens: number): number => Math.min(limit, tokens) * pace.msPerToken;
  const longest = Math.max(
    4 * pace.replyTokens,
    UNSEEN_TOKENS[expected.streamed ? 'streamed' : 'unstreamed'],
  );
  const giveUp = Math.max(3 * SHORTEST_WAIT_MS, 2 * reading + writing(longest));
  return [
    Math.max(SHORTEST_WAIT_MS, reading + 2 * writing(pace.replyTokens)),
    giveUp + (expected.mayLoadModel ? LOADING_MS : 0),
  ];
}

/** Runs `work`, and ends it if the server stays silent. Each new request starts the wait anew, as does `heard`. */
export async function unlessSilent<T>(
  context: TaskContext,
  expected: Expected,
  work: (context: TaskContext, heard: () => void) => Promise<T>,
): Promise<T> {
  const { upstream } = context;
  const [notice, giveUp] = waitsFor(expected);
  const silent = (ms: number): string => `has sent nothing for ${duration(ms / 1000)}`;
  const hung = new AbortController();
  const timers = [
    setTimeout(() => context.onProgress?.(`The server ${silent(notice)}. Still waiting.`, null), notice),
    setTimeout(() => {
      const message =
        `The server at ${publicAddress(upstream.url)} ${silent(giveUp)}, which is too long for its speed. ` +
        'It hangs, or is busy with another client.';
      hung.abort(new Failure('server-down', message));
    }, giveUp),
  ];
  const heard = (): void => timers.forEach((timer) => timer.refresh());
  const onRequest = (target: string): void => {
    heard();
    upstream.onRequest?.(target);
  };
  const signal = AbortSignal.any([context.signal, hung.signal]);
  try {
    return await work({ ...context, signal, upstream: { ...upstream, onRequest } }, heard);
  } finally {
    timers.splice(0).forEach(clearTimeout);
    // However the work took the end of its request, this is why.
    hung.signal.throwIfAborted();
  }
}

/** For questions about a turn, each of which the server answers whole. */
export function unlessSilentOn<T>(
  turn: AnalysedTurn,
  context: TaskContext,
  work: (context: TaskContext) => Promise<T>,
): Promise<T> {
  const pace = paceOf(turn);
  const limit = Math.max(UNSEEN_TOKENS.streamed, 2 * turn.tokens.count);
  const mayLoadModel = capabilitiesOf(turn.server).has('continues-text');
  return unlessSilent(
    context,
    { pace, limit, mayLoadModel, requestLength: turn.request?.body.length ?? 0 },
    work,
  );
}
