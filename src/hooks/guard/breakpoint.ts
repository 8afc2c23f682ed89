/** In `ask` mode a faulty call waits for a person. */
import type { ClientMessage } from '../../apis/message';
import type { Decision } from '../../trace/guard-records';
import type { TurnContext } from '../../turn/context';
import { isFault } from '../../turn/summary';
import { type Draft, type DraftCall, draftOf, messageOf, newCallId } from './draft';
import type { Mended, Mender } from './mender';

export const BREAKPOINT_MS = 600_000;

/** Stops the turn until a person has decided. It gives nothing if nobody does by then, or nobody is there. */
export type Decide = (
  stop: { until: Date; offer?: ClientMessage },
  signal: AbortSignal,
) => Promise<Decision | undefined>;

export interface Decided {
  /** With none, the reply passes as it came. */
  mended: Mended | undefined;
  /** A person decided. */
  asked: boolean;
  /** A person changed one call, and another goes out with its fault. */
  isPartial?: boolean;
}

/** `call` counts the calls of the first reply, as the timeline shows them. */
function placeOf(draft: Draft, first: Draft, call: number | undefined): number {
  const at = first.calls.findIndex(({ origin }) => origin?.index === call);
  return at < draft.calls.length ? at : -1;
}

function edited(
  draft: Draft,
  first: Draft,
  { call, arguments: text }: { call: number; arguments: string },
): Draft {
  const at = placeOf(draft, first, call);
  const { id = newCallId(), name = first.reply.turn.calls[call]?.name ?? '' } = draft.calls[at] ?? {};
  const typed = { id, name, arguments: text, fromText: false };
  return { ...draft, calls: at < 0 ? [...draft.calls, typed] : draft.calls.with(at, typed) };
}

/** A person's change, with the ladder's call for each one that is still faulty. Nothing where those cannot be matched. */
function withRestMended(
  own: Mended,
  faulty: readonly boolean[],
  mend: Mended | undefined,
): Mended | undefined {
  const mended = mend?.draft.calls;
  if (mended?.length !== own.draft.calls.length) return undefined;
  const calls = own.draft.calls.map((call, at) => (faulty[at] ? (mended[at] ?? call) : call));
  return { ...own, draft: { ...own.draft, calls } };
}

/** `mend` is what the ladder has found. After an edit or a candidate, the turn stops again while another call is faulty. */
export async function askUser(
  reply: TurnContext,
  mender: Mender,
  mend: Mended | undefined,
  decide: Decide,
  signal: AbortSignal,
): Promise<Decided> {
  const { turn } = reply;
  const first = draftOf(reply);
  let [draft, offer, asked] = [first, mend, false];
  let own: Mended | undefined;
  // What a person has typed needs no rule's consent.
  const faulty = (): boolean[] =>
    mender
      .faultsOf(draft)
      .ofCalls.map((faults, at) => faults.length > 0 && draft.calls[at]?.origin !== undefined);
  const asItStands = (): Decided => ({ mended: own, asked, isPartial: true });
  for (;;) {
    const stop = { until: new Date(Date.now() + BREAKPOINT_MS), offer: offer && messageOf(offer.draft) };
    const decision = await decide(stop, signal);
    if (decision === undefined) return offer ? { mended: offer, asked } : asItStands();
    asked = true;
    let changed: Mended | undefined;
    switch (decision.action) {
      case 'mend':
        return offer ? { mended: offer, asked } : asItStands();
      case 'release':
        return asItStands();
      case 'refuse': {
        const isFaulty = faulty();
        // A call whose only fault the guard would mend by delivering it is refused too.
        const isRefused = ({ origin }: DraftCall, at: number): boolean =>
          isFaulty[at] === true ||
          (origin?.reply === reply && turn.findings.some((one) => one.call === origin.index && isFault(one)));
        const calls = draft.calls.filter((call, at) => !isRefused(call, at));
        return { mended: { draft: { ...draft, calls }, how: 'refuse' }, asked };
      }
      case 'edit':
        if (decision.call < turn.calls.length)
          changed = { draft: edited(draft, first, decision), how: 'edit' };
        break;
      case 'candidate': {
        const token = decision.token < turn.tokens.count ? turn.tokens.detail(decision.token) : undefined;
        const candidate = token?.candidates[decision.rank];
        const call = turn.calls.findIndex(
          ({ start, end }) => token && token.end > start && token.start < end,
        );
        const at = placeOf(draft, first, call);
        if (token === undefined || candidate === undefined || at < 0) break;
        const start = { offset: token.start, token: token.index, candidate, call };
        changed = await mender.goOnFrom(draft, at, reply, start);
      }
    }
    if (changed === undefined) continue;
    [draft, own] = [changed.draft, changed];
    if (!faulty().includes(true)) return { mended: changed, asked };
    offer = withRestMended(changed, faulty(), mend);
  }
}
