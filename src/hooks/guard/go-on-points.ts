/** The places in a faulty reply from which the model can go on. */
import { dialectById } from '../../dialects/registry';
import { explainChoice, forcedStart } from '../../rules/causes/choice';
import { mendOf } from '../../rules/mends';
import { capabilitiesOf } from '../../trace/capabilities';
import { pieceLabel } from '../../trace/piece';
import type { TurnContext } from '../../turn/context';
import type { Finding } from '../../turn/types';
import type { FaultyCall } from './ask-again';
import type { Draft } from './draft';
import type { GoOnPoint } from './go-on';

/** The first of the call's faulty tokens at which the model wanted another. */
export function passedOver({ call: { origin }, faults }: FaultyCall): GoOnPoint | undefined {
  if (origin === undefined) return undefined;
  const { reply, index } = origin;
  const choices = faults
    .flatMap(({ token }) =>
      token !== null && token < reply.turn.tokens.count ? [forcedStart(reply, token)] : [],
    )
    .sort((a, b) => a - b)
    .map((token) => explainChoice(reply, token));
  const choice = choices.find(
    (one) => one !== null && one.kind !== 'favourite' && !Number.isNaN(one.favourite.p),
  );
  return choice
    ? { offset: choice.token.start, token: choice.token.index, candidate: choice.favourite, call: index }
    : undefined;
}

/** Where no token shows what the model wanted, it is asked: it writes the value again, from its key on. */
export function beforeValue({
  call: { origin },
  faults,
}: FaultyCall): (GoOnPoint & { meant: string }) | undefined {
  const finding = faults.find((one) => mendOf(one) === 'go-on' && one.range !== null && one.meant !== null);
  if (origin === undefined || finding?.meant == null || finding.range === null) return undefined;
  const { reply, index } = origin;
  const { start } = finding.range;
  const isKnown = finding.token !== null && explainChoice(reply, finding.token) !== null;
  const before = reply.turn.spans.filter((span) => span.call === index && span.end <= start);
  const keys = before.filter(({ kind }) => kind === 'key');
  // A marker's end is sure to be a token's too, but the values before this one must stay.
  const marker = keys.length > 1 ? undefined : before.findLast(({ kind }) => kind === 'marker');
  const offset = marker?.end ?? keys.at(-1)?.start;
  return isKnown || offset === undefined ? undefined : { offset, call: index, meant: finding.meant };
}

/** The last place before the attempt at which the model wanted to open a call, and the sampler picked another token. */
export function missedOpener({ turn }: TurnContext, { range }: Finding): GoOnPoint | undefined {
  const { tokens, spans } = turn;
  const openers = dialectById(turn.dialect)?.calls.openers ?? [];
  for (let index = (range && tokens.indexAt(range.start)) ?? -1; index >= 0; index--) {
    const {
      start,
      candidates: [favourite],
    } = tokens.detail(index);
    if (favourite === undefined || favourite.chosen || !openers.includes(pieceLabel(favourite.piece ?? '')))
      continue;
    // A call in the reasoning is only a plan.
    const isInReasoning = spans.some(
      (span) => span.kind === 'reasoning' && span.start <= start && start < span.end,
    );
    if (!isInReasoning) return { offset: start, token: index, candidate: favourite, call: 0 };
  }
  return undefined;
}

/** Where the model ended its turn with no call. */
export function endOf({ reply: { turn, evidence }, calls }: Draft): GoOnPoint | undefined {
  const { tokens, text } = turn;
  const last = tokens.count > 0 ? tokens.at(tokens.count - 1) : undefined;
  const hasIds = evidence.log.hasObserved && !capabilitiesOf(turn.server).has('continues-text');
  const endedItself = turn.message?.finishReason === 'stop' && calls.length === 0;
  if (last === undefined || !hasIds || !endedItself) return undefined;
  // Only a gap of several tokens holds more than the end token, such as the marker that closes the reasoning.
  const offset = last.gap ? (last.gap.count > 1 ? text.length : last.gap.start) : last.start;
  return { offset, token: last.index };
}
