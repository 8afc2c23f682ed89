/** The ladder: it takes the cheapest step that the evidence supports, and checks each result with the same rules. */
import type { Message } from '../../apis/api';
import { errorMessage } from '../../base/failure';
import type { Outgoing } from '../../exchange/hook';
import { isLoop, isParserFailure, mendOf } from '../../rules/mends';
import type { AttemptRecord, Mend } from '../../trace/records';
import type { TurnContext } from '../../turn/context';
import { isFault } from '../../turn/summary';
import type { Finding } from '../../turn/types';
import { aboutCalls, aboutReply, type FaultyCall, replacements, withMessages } from './ask-again';
import { type Draft, type DraftCall, draftOf, type Faults, faultsOf, newCallId, writtenCall } from './draft';
import { type Asking, canGoOn, goOn, type GoOnPoint } from './go-on';
import { beforeValue, endOf, missedOpener, passedOver } from './go-on-points';
import { isMisspeltCall } from './misspelt-call';
import type { WatchedReply } from './watched-reply';

export const MOST_ATTEMPTS = 2;

export interface Mending extends Asking {
  /** The turn's first reply. */
  first: TurnContext;
  /** The request that the server took. */
  outgoing: Outgoing;
  /** How many tokens of text the agent has had. */
  sentTokens: number;
  ask(outgoing: Outgoing): Promise<WatchedReply>;
  attempts: readonly AttemptRecord[];
  record(attempt: Omit<AttemptRecord, 'type'>): void;
}

export interface Mended {
  draft: Draft;
  how: Mend;
}

type Attempt = Omit<AttemptRecord, 'type' | 'problem'>;
/** It gives no draft where the attempt is plainly no mend, and then says why. */
type MendStep = { how: Mend; run(): Promise<{ attempt: Attempt; result: Draft | string }> };

const countFaulty = ({ ofCalls }: Faults): number => ofCalls.filter((faults) => faults.length > 0).length;

export class Mender {
  private told: Message[] = [];
  private readonly wentOn = new Set<TurnContext | DraftCall>();

  constructor(private readonly mending: Mending) {}

  faultsOf(draft: Draft): Faults {
    return faultsOf(draft, this.mending.first, this.mending.options);
  }

  /** Nothing where no attempt passed. `cutLoop` is the finding of a reply that the model did not end itself. */
  async mend(reply: TurnContext, cutLoop?: Finding): Promise<Mended | undefined> {
    const { signal, attempts } = this.mending;
    // Only the model can say how many of its equal calls it meant, so none of them is kept.
    const loop = cutLoop ?? reply.turn.findings.find((finding) => isLoop(finding) && finding.call !== null);
    const first = loop ? { ...draftOf(reply), calls: [] } : draftOf(reply);
    let mended: Mended = { draft: first, how: 'deliver' };
    let faults = loop ? { ofCalls: [], ofReply: [loop] } : this.faultsOf(first);
    const firstFaults = faults;
    for (let most = MOST_ATTEMPTS; ;) {
      if (faults.ofReply.length + faults.ofCalls.flat().length === 0) return mended;
      const step = attempts.length < most && !signal.aborted ? this.stepFor(mended.draft, faults) : undefined;
      if (step === undefined) return soundStart(first, firstFaults);
      const tried = await this.attempt(step);
      // Going on mends one call at a time, so one that works is no failed attempt.
      if (tried && step.how === 'go-on' && countFaulty(tried.faults) < countFaulty(faults)) most++;
      if (tried) [mended, faults] = [{ draft: tried.draft, how: step.how }, tried.faults];
    }
  }

  /** With no parser to end its turn, a model may write on past a whole call until its limit. No tokens are left for an attempt. */
  beforeLimit(reply: TurnContext): Mended | undefined {
    const draft = draftOf(reply);
    const isLostInAnswer = ({ fromText, origin }: DraftCall): boolean =>
      fromText && reply.turn.calls[origin?.index ?? -1]?.inReasoning === false;
    const isAtLimit = reply.turn.message?.finishReason === 'length';
    return isAtLimit && draft.calls.every(isLostInAnswer)
      ? soundStart(draft, this.faultsOf(draft))
      : undefined;
  }

  /** A server's parser would pass on a well-formed call with a doubtful value, and the agent could go on from its result. */
  asParsed(reply: TurnContext): Mended | undefined {
    if (!isWhole(reply) || reply.turn.findings.some(isLoop)) return undefined;
    const draft = draftOf(reply);
    const { ofCalls, ofReply } = this.faultsOf(draft);
    const ofForm = ofCalls.map((faults) => faults.filter((fault) => mendOf(fault) === 'ask-again'));
    return soundStart(draft, { ofCalls: ofForm, ofReply });
  }

  /** For a person who has chosen another candidate. */
  async goOnFrom(
    draft: Draft,
    at: number,
    reply: TurnContext,
    start: GoOnPoint,
  ): Promise<Mended | undefined> {
    const tried = await this.attempt(this.goingOn(draft, at, reply, start));
    return tried?.faults.ofCalls[at]?.length === 0 ? { draft: tried.draft, how: 'go-on' } : undefined;
  }

  private async attempt(step: MendStep): Promise<{ draft: Draft; faults: Faults } | undefined> {
    const { attempt, result } = await step.run().catch((error: unknown) => ({
      attempt: { how: step.how, text: '', records: [] },
      result: this.mending.signal.aborted ? 'The agent left, or the proxy was stopped.' : errorMessage(error),
    }));
    if (typeof result === 'string') {
      this.mending.record({ ...attempt, problem: result });
      return;
    }
    const faults = this.faultsOf(result);
    this.mending.record({ ...attempt, problem: [...faults.ofReply, ...faults.ofCalls.flat()][0]?.message });
    return { draft: result, faults };
  }

  private stepFor(draft: Draft, { ofCalls, ofReply }: Faults): MendStep | undefined {
    const faulty = draft.calls
      .map((call, at) => ({ call, faults: ofCalls[at] ?? [] }))
      .filter(({ faults }) => faults.length > 0);
    const startOf = (one: FaultyCall): (GoOnPoint & { meant?: string }) | undefined =>
      one.call.origin && canGoOn(one.call.origin.reply) && !this.wentOn.has(one.call)
        ? (passedOver(one) ?? beforeValue(one))
        : undefined;
    // A value that is the model's own choice is not overruled, so a call with no other fault cannot be mended.
    const canAsk = ({ faults }: FaultyCall): boolean => faults.some((fault) => mendOf(fault) === 'ask-again');
    if (!faulty.every((one) => startOf(one) !== undefined || canAsk(one))) return undefined;
    for (const one of faulty) {
      const start = startOf(one);
      if (start === undefined || one.call.origin === undefined) continue;
      this.wentOn.add(one.call);
      return this.goingOn(draft, draft.calls.indexOf(one.call), one.call.origin.reply, start);
    }
    if (faulty.length > 0) {
      const keepsOthers = faulty.length < draft.calls.length;
      return this.askingAgain(draft, faulty, aboutCalls(faulty, keepsOthers, this.mending.outgoing));
    }
    const misspelt = ofReply.find(isMisspeltCall);
    const start = misspelt ? missedOpener(draft.reply, misspelt) : endOf(draft);
    return (
      (start && this.resuming(draft.reply, start)) ??
      this.askingAgain(draft, [], aboutReply(draft, ofReply, this.mending.outgoing))
    );
  }

  private goingOn(
    draft: Draft,
    at: number,
    from: TurnContext,
    start: GoOnPoint & { meant?: string },
  ): MendStep {
    const run: MendStep['run'] = async () => {
      const { id = '', fromText = false } = draft.calls[at] ?? {};
      const { reply, text, generated, length } = await goOn(from, start, this.mending);
      const attempt: Attempt = { how: 'go-on', token: start.token, text, generated, records: [] };
      const call = writtenCall(reply, start.call ?? -1, id);
      const values = reply.turn.calls[start.call ?? -1]?.values ?? [];
      if (call === undefined || !reply.turn.calls[start.call ?? -1]?.closed)
        return { attempt, result: 'The model did not finish the call.' };
      if (start.meant !== undefined && !values.some((value) => value.text === start.meant))
        return { attempt, result: 'Left alone, the model does not write the value that seemed meant.' };
      const own = { ...call, fromText };
      this.wentOn.add(own);
      const calls = draft.calls.with(at, own);
      return { attempt, result: { ...draft, calls, generated: Math.max(length, draft.generated) } };
    };
    return { how: 'go-on', run };
  }

  /** The model writes the rest of its reply anew. */
  private resuming(reply: TurnContext, start: GoOnPoint): MendStep | undefined {
    if (!canGoOn(reply) || this.wentOn.has(reply)) return undefined;
    this.wentOn.add(reply);
    const run: MendStep['run'] = async () => {
      const went = await goOn(reply, start, this.mending);
      const attempt: Attempt = {
        how: 'go-on',
        token: start.token,
        text: went.text,
        generated: went.generated,
        records: [],
      };
      return { attempt, result: { ...draftOf(went.reply), generated: went.length } };
    };
    return { how: 'go-on', run };
  }

  private askingAgain(
    draft: Draft,
    faulty: readonly FaultyCall[],
    messages: Message[],
  ): MendStep | undefined {
    const { outgoing, sentTokens } = this.mending;
    // The second time the model sees both tries, so that it need not write the same again.
    this.told = [...this.told, ...messages];
    const asked = withMessages(outgoing, this.told, sentTokens);
    if (asked === undefined) return undefined;
    const run: MendStep['run'] = async () => {
      const watched = await this.mending.ask(asked);
      const reply = watched.read();
      const { text, tokens, outcome, findings } = reply.turn;
      const told = messages
        .flatMap(({ role, text: said }) => (role === 'assistant' ? [] : [said]))
        .join('\n');
      const attempt: Attempt = {
        how: 'ask-again',
        told,
        text,
        generated: tokens.count,
        records: watched.records,
      };
      if (!isWhole(reply))
        return { attempt, result: findings.find(isFault)?.message ?? `The reply was ${outcome ?? 'cut'}.` };
      const again = draftOf(reply);
      if (faulty.length === 0)
        return { attempt, result: { ...again, generated: sentTokens + again.generated } };
      const kept = draft.calls.filter((call) => !faulty.some((one) => one.call === call));
      const fresh = replacements(again.calls, kept, faulty);
      if (typeof fresh === 'string') return { attempt, result: fresh };
      const calls = draft.calls.flatMap((call) =>
        kept.includes(call) ? [call] : call === faulty[0]?.call ? fresh : [],
      );
      return {
        attempt,
        result: { ...draft, calls: withOwnIds(calls), generated: sentTokens + again.generated },
      };
    };
    return { how: 'ask-again', run };
  }
}

/** The model ended it itself, though the server's parser may then have given up on it. */
export function isWhole({ turn: { outcome, findings } }: TurnContext): boolean {
  if (outcome !== 'failed') return outcome !== 'cut';
  return findings.some(isParserFailure);
}

/** A server may number each reply's calls from the same start. */
function withOwnIds(calls: readonly DraftCall[]): DraftCall[] {
  return calls.map((call, at) =>
    calls.findIndex(({ id }) => id === call.id) < at ? { ...call, id: newCallId() } : call,
  );
}

/**
 * Of calls that came as text, the agent would otherwise get none. Those after a faulty one may rest on it, and the
 * model can make them again in its next turn.
 */
function soundStart(draft: Draft, { ofCalls, ofReply }: Faults): Mended | undefined {
  const firstFaulty = ofCalls.findIndex((faults) => faults.length > 0);
  const calls = firstFaulty < 0 ? draft.calls : draft.calls.slice(0, firstFaulty);
  const isLost = draft.reply.turn.outcome !== 'called';
  return isLost && calls.length > 0 && ofReply.length === 0
    ? { draft: { ...draft, calls }, how: 'deliver' }
    : undefined;
}
