import { plural } from '../../base/quote';
import { WRONG_TOKEN_ADVICE } from '../causes/choice';
import { StrayCounts } from '../recurrence';
import type { Rule } from '../rule';
import { mentionsIn, type Mentions } from './attested/mentions';
import { perMessage } from './attested/message-index';
import { earlierArguments, textArguments } from './shape/arguments';
import { edgeOf } from './shape/syntax';
import { strayAt, strayFinding, type Stray } from './strays';

/** The starts in an earlier call that are stray by their form alone. */
const earlierStrays = perMessage((said) =>
  earlierArguments(said).flatMap(({ role, value }) => {
    const edge = edgeOf(role, value.text, 'start');
    return edge === null || edge.form === 'doubtful' ? [] : [edge.stray];
  }),
);

function tallyOf({ conversation }: Mentions, calls: number, strays: readonly Stray[]): StrayCounts {
  const tally = new StrayCounts();
  const byCall = Array.from({ length: calls }, (): string[] => []);
  for (const { argument, stray } of strays) byCall[argument.callIndex]?.push(stray);
  for (const own of byCall) tally.addCall(own);
  conversation.forEach(({ kind }, place) => {
    if (kind === 'call') tally.addCall(earlierStrays(conversation, place) ?? []);
  });
  return tally;
}

/** Such a start is so often right that other calls say nothing against it. */
function isCommon({ argument: { role, value } }: Stray): boolean {
  return role === 'text' || role === 'pattern' || /^\.{1,2}[/\\]/.test(value.text);
}

export const anomalousPrefix: Rule = {
  id: 'anomalous-prefix',
  title: 'A value has a stray start',
  advice: ['Prove the finding, to learn whether a grammar masked the right token.', 'other-build'],
  adviceByCause: WRONG_TOKEN_ADVICE,
  *check(context) {
    const suspects = textArguments(context)
      .flatMap((argument) => strayAt(context, argument, 'start') ?? [])
      .filter((suspect) => suspect.reasons > 0 || !isCommon(suspect));
    if (suspects.length === 0) return;
    const [mentions, calls] = [mentionsIn(context), context.turn.calls.length];
    // Only starts that are stray on other evidence count, so ten dotfiles in a row prove nothing.
    const sure = tallyOf(
      mentions,
      calls,
      suspects.filter(({ reasons }) => reasons > 0),
    );
    const found = suspects.flatMap((suspect): Stray[] => {
      const { text, closed } = suspect.argument.value;
      const others = sure.count(suspect.stray) - Number(suspect.reasons > 0);
      const copied = suspect.reasons > 0 && closed && mentions.inEarlierCall(text);
      const recurs = !isCommon(suspect) && (copied || others + suspect.reasons > 1);
      const evidence = [
        ...suspect.evidence,
        ...(others > 0 ? [`The same stray start is in ${plural(others, 'other call')}.`] : []),
        ...(copied
          ? ['An earlier call in the conversation holds the same value, for the model to copy.']
          : []),
      ];
      const reasons = suspect.reasons + Number(recurs);
      return reasons > 0 ? [{ ...suspect, reasons, evidence }] : [];
    });
    const tally = found.length > 0 ? tallyOf(mentions, calls, found) : sure;
    const scope = tally.calls > calls ? 'in this conversation' : 'in this turn';
    for (const suspect of found) {
      const recurrence = { count: tally.count(suspect.stray), calls: tally.calls, scope } as const;
      yield { ...strayFinding(suspect, 'start'), recurrence, stray: suspect.stray };
    }
  },
};
