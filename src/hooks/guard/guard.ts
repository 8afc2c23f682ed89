/** The guard: it holds a reply's calls until the rules have passed them, and mends a reply that they fault. */
import { setTimeout as sleep } from 'node:timers/promises';
import { parseRequest } from '../../apis/conversation';
import type { ClientMessage } from '../../apis/message';
import { asksForSeveral } from '../../apis/request';
import { errorMessage } from '../../base/failure';
import { asObject, type JsonObject } from '../../base/json';
import {
  type Answer,
  type Hook,
  type HookContext,
  joined,
  type Outgoing,
  type Send,
} from '../../exchange/hook';
import { isLoop, isOfReply } from '../../rules/mends';
import type { AttemptRecord, GuardRecord } from '../../trace/records';
import type { TurnContext } from '../../turn/context';
import type { AnalysisOptions } from '../../turn/options';
import { isFault } from '../../turn/summary';
import { type Rewrite, rewritten } from '../rewrite';
import { translate } from '../translate';
import { askUser, type Decide, type Decided } from './breakpoint';
import { changesNothing, writtenReply } from './delivery';
import { draftOf } from './draft';
import { AgentLine, type KeepAliveTiming } from './holding/agent-line';
import { HeldReply } from './holding/held-reply';
import { isWhole, type Mended, Mender, MOST_ATTEMPTS } from './mender';
import { showingOwnCalls } from './own-calls';
import { rewriteFor } from './rewrites';
import { sendWatched, type WatchedReply } from './watched-reply';

export interface GuardOptions {
  /** A finding that the user has hidden is not mended. */
  analysis?: AnalysisOptions;
  /** With these, a reply is mended only if one of them faults it. */
  rules?: readonly string[];
  /** A fix has it do the work of the server's parser. */
  isParser?: boolean;
  /** With this, a faulty call stops at a breakpoint. */
  decide?: Decide;
  onOutcome?(outcome: GuardRecord): void;
  patience?: KeepAliveTiming;
}

/** A mend waits for the text of the reply's markers, and for its grammar, which is read from a slot that it would take over. */
const FACTS_MS = 3000;
const ignore = (): undefined => undefined;

/** A reply that goes to the agent as it comes, but for what is held. */
interface LiveReply extends WatchedReply {
  held: HeldReply;
  outgoing: Outgoing;
}

const FOR_EVERY_REQUEST = joined([translate, showingOwnCalls]);

class GuardedTurn {
  private readonly attempts: AttemptRecord[] = [];
  private readonly analysis: AnalysisOptions;
  private readonly started = performance.now();
  /** The reply that the agent gets if nothing better is found. */
  private standing?: LiveReply;

  constructor(
    private readonly outgoing: Outgoing,
    private readonly request: JsonObject,
    private readonly line: AgentLine,
    private readonly send: Send,
    private readonly context: HookContext,
    private readonly options: GuardOptions,
  ) {
    this.analysis = options.analysis ?? {};
  }

  async run(): Promise<Answer> {
    const first = (this.standing = await this.sendLive(this.outgoing));
    try {
      await this.settle(first);
    } catch (error) {
      const message = `The guard failed, so the reply passed as it came. ${errorMessage(error)}`;
      this.outgoing.sink?.append({ type: 'note', code: 'guard-failed', message });
      if (!this.line.isOver) this.release(first, 'unmended');
    }
    return first.answer;
  }

  private async sendLive(outgoing: Outgoing): Promise<LiveReply> {
    const choice = this.request.tool_choice;
    const tools = (asObject(choice)?.type ?? choice) === 'none' ? null : parseRequest(this.request).tools;
    const held = new HeldReply(this.line, this.request, tools);
    const watch = { analysis: this.analysis, cutsLoops: this.options.rules?.includes('repetition') ?? true };
    const watched = await sendWatched({ ...outgoing, receiver: held }, this.send, watch, () =>
      held.letThrough(),
    );
    return { ...watched, held, outgoing };
  }

  private async settle(first: LiveReply): Promise<void> {
    if (!hasFault(first.read(), this.options.rules)) {
      this.release(first, 'passed');
      return;
    }
    const { type: _end, ...ending } = first.answer.end;
    this.outgoing.sink?.append({ type: 'held', ...ending });

    const live = (this.standing = await this.pastRefusal(first));
    if (live !== first && !hasFault(live.read())) {
      this.release(first, 'mended');
      return;
    }
    await Promise.race([live.answer.facts, sleep(FACTS_MS, undefined, { ref: false })]);
    const reply = live.read();
    if (!hasFault(reply)) {
      this.release(first, live === first ? 'passed' : 'mended');
      return;
    }
    const loop = isWhole(reply) ? undefined : reply.turn.findings.find(isLoop);
    const isCut = live.answer.end.reason !== 'complete' && !live.wasLooping;
    if (live.held.isForeign || isCut) {
      this.release(first, 'unmended');
      return;
    }

    const mender = this.menderOf(first.read(), live, reply);
    const canAttempt = isWhole(reply) || loop !== undefined;
    const found = canAttempt ? await mender.mend(reply, loop) : mender.beforeLimit(reply);
    const mend = found && !changesNothing(live.held, found.draft) ? found : undefined;
    const { decide } = this.options;
    const stops =
      decide &&
      canAttempt &&
      live === first &&
      reply.turn.findings.some((one) => isFault(one) && one.call !== null);
    const { mended, asked, isPartial }: Decided = stops
      ? await askUser(reply, mender, mend, decide, this.outgoing.signal)
      : { mended: mend, asked: false };
    const given = mended ?? (this.options.isParser ? mender.asParsed(reply) : undefined);
    if (given === undefined || this.outgoing.signal.aborted) {
      this.release(first, 'unmended', asked);
      return;
    }
    this.conclude({
      outcome: isPartial || given !== mended ? 'unmended' : 'mended',
      how: given.how,
      asked,
      delivered: this.deliver(live, reply, given),
    });
  }

  /** Gives the first reply again unless a rewritten request was taken. */
  private async pastRefusal(first: LiveReply): Promise<LiveReply> {
    const hooks: Rewrite[] = [];
    for (let live = first; this.attempts.length < MOST_ATTEMPTS && !this.outgoing.signal.aborted;) {
      const rewrite = live.held.hasPassedAny ? undefined : rewriteFor(live.read(), live.outgoing);
      if (rewrite === undefined) break;
      hooks.push(rewrite);
      live = await this.sendLive({ ...rewritten(live.outgoing, rewrite), sink: undefined });
      const { text, tokens, findings } = live.read().turn;
      const problem = findings.find((finding) => isFault(finding) && isOfReply(finding))?.message;
      this.record({
        how: 'rewrite',
        hooks: [...hooks],
        text,
        generated: tokens.count,
        problem,
        records: live.records,
      });
      if (live.answer.status === 200 && (live.held.hasPassedAny || live.held.heard.errors.length === 0))
        return live;
    }
    return first;
  }

  private menderOf(first: TurnContext, { outgoing, held }: LiveReply, { turn }: TurnContext): Mender {
    const { upstream } = this.context;
    const { reasoning, content } = held.sent;
    const firstCall = turn.calls.find(({ inReasoning }) => !inReasoning);
    const beforeCalls = (firstCall && turn.tokens.indexAt(firstCall.start)) ?? turn.tokens.count;
    const receiver = { head: ignore, data: ignore, end: ignore };
    const watch = { analysis: this.analysis, cutsLoops: true };
    return new Mender({
      ...{
        first,
        outgoing,
        upstream,
        signal: outgoing.signal,
        options: this.analysis,
        attempts: this.attempts,
      },
      sentTokens: reasoning + content === '' ? 0 : beforeCalls,
      ask: (again) => sendWatched({ ...again, receiver, sink: undefined }, this.send, watch, ignore),
      record: (attempt) => this.record(attempt),
    });
  }

  private elapsed(): number {
    return Math.round(performance.now() - this.started);
  }

  private record(attempt: Omit<AttemptRecord, 'type'>): void {
    const record = { type: 'attempt', t: this.elapsed(), ...attempt } as const;
    this.attempts.push(record);
    this.outgoing.sink?.append(record);
  }

  private deliver(
    { held }: LiveReply,
    { turn }: TurnContext,
    { draft }: Mended,
    isCut = false,
  ): ClientMessage {
    const written = writtenReply(held, turn, draft);
    if (isCut) written.message.finishReason = 'length';
    this.line.finish(written, held.sent, held.reply?.statusCode === 200 ? held.reply : undefined);
    return written.message;
  }

  /** The standing reply goes to the agent as it came. */
  private release(first: LiveReply, outcome: GuardRecord['outcome'], asked = false): void {
    const live = this.standing ?? first;
    const { held } = live;
    const nothingMore = { ...held.sent, calls: [], finishReason: null };
    let delivered: ClientMessage | undefined;
    if (this.outgoing.signal.aborted && outcome !== 'passed') {
      this.line.end({ reason: 'stopped' });
      delivered = nothingMore;
    } else if (live.wasLooping) {
      // The server's own end will never come.
      const reply = live.read();
      const draft = { ...draftOf(reply), ...held.sent, calls: [] };
      delivered = this.deliver(live, reply, { draft, how: 'deliver' }, true);
    } else if (!held.release()) delivered = nothingMore;
    else if (live !== first) delivered = held.heard.message;
    this.conclude({ outcome, how: outcome === 'mended' ? 'rewrite' : undefined, asked, delivered });
  }

  private conclude(fields: Omit<GuardRecord, 'type'>): void {
    const record = { type: 'guard', t: this.elapsed(), ...fields } as const;
    this.outgoing.sink?.append(record);
    this.options.onOutcome?.(record);
  }
}

function hasFault({ turn }: TurnContext, rules?: readonly string[]): boolean {
  return turn.findings.some(
    (finding) => isFault(finding) && isOfReply(finding) && (rules?.includes(finding.rule) ?? true),
  );
}

export function guarding(options: GuardOptions = {}): Hook {
  return async (outgoing, send, context) => {
    const { api, request, receiver } = outgoing;
    if (api.writer === undefined || request === undefined || asksForSeveral(request) || context.resumable)
      return send(outgoing);
    const streamed = api.id === 'ollama-chat' ? request.stream !== false : request.stream === true;
    const line = new AgentLine(receiver, api.writer(request), streamed, options.patience);
    const sendEach: Send = (each) => FOR_EVERY_REQUEST(each, send, context);
    return new GuardedTurn(outgoing, request, line, sendEach, context, options)
      .run()
      .finally(() => line.stopKeepingAlive());
  };
}
