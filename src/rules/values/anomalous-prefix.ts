import { rawOffset } from '../../dialects/values';
import { plural, quote } from '../../base/quote';
import type { Rule, RuleContext } from '../rule';
import { earlierCalls, textArguments, type TextArgument } from './shape/arguments';
import { WRONG_TOKEN_ADVICE, explainText, type Choice } from '../causes/choice';
import { severityOf, wantedClue, WARNING_WEIGHT, weigh, type Clue } from './shape/clues';
import { mentionsOf } from './copies/mentions';
import { perRequest, remember } from './copies/per-request';
import { Tally } from '../recurrence';
import { parseRequest } from '../../apis/conversation';
import { strayStart, type StrayStart } from './shape/stray-start';

interface Suspect extends StrayStart {
  argument: TextArgument;
  choice: Choice | null;
}

const judged = perRequest(() => new Map<string, StrayStart | null>());

const earlierTally = perRequest((request) => {
  const tally = new Tally();
  for (const values of earlierCalls(request)) {
    const starts = values.map(({ argument, text }) => strayStart(argument, text, mentionsOf(request)));
    tally.addCall(starts.flatMap((start) => (start && isSure(start) ? [start.prefix] : [])));
  }
  return tally;
});

function isSure({ clues }: StrayStart): boolean {
  return weigh(clues) >= WARNING_WEIGHT;
}

function fusedClue({ turn }: RuleContext, { value }: TextArgument): Clue | null {
  const index = turn.tokens.indexAt(value.start);
  const token = index === null ? null : turn.tokens.at(index);
  return typeof token?.piece === 'string' && token.start < value.start
    ? { weight: 0.5, text: `It is fused to the delimiter, in the one token ${quote(token.piece)}.` }
    : null;
}

function* suspects(context: RuleContext): Generator<Suspect> {
  const request = parseRequest(context.evidence.requestBody);
  const [mentions, memory] = [mentionsOf(request), judged(request)];
  for (const argument of textArguments(context)) {
    const { role, value } = argument;
    const judge = (): StrayStart | null => strayStart(argument, value.text, mentions);
    const lasting = value.closed && role !== 'enum' && role !== 'text';
    const start = lasting ? remember(memory, `${role} ${value.text}`, judge) : judge();
    if (start === null || (start.ordinary && start.clues.length === 0)) continue;
    const choice = explainText(context, value.start);
    const byTokens = [fusedClue(context, argument), wantedClue(choice, start.prefix)];
    yield {
      ...start,
      argument,
      choice,
      clues: [...start.clues, ...byTokens.filter((clue) => clue !== null)],
    };
  }
}

function tallyOf(context: RuleContext, found: readonly Suspect[]): Tally {
  const byCall = context.turn.calls.map((): string[] => []);
  for (const { argument, prefix } of found) byCall[argument.callIndex]?.push(prefix);
  const tally = new Tally();
  tally.add(earlierTally(parseRequest(context.evidence.requestBody)));
  for (const strays of byCall) tally.addCall(strays);
  return tally;
}

/** Only starts that are stray on other evidence count, so ten dotfiles in a row prove nothing. */
function recurrenceClue(suspect: Suspect, sure: Tally): Clue | null {
  const others = sure.count(suspect.prefix) - (isSure(suspect) ? 1 : 0);
  if (others < 1) return null;
  const { role, value } = suspect.argument;
  const common = role === 'text' || role === 'pattern' || /^\.{1,2}[/\\]/.test(value.text);
  return {
    weight: common ? 0.5 : Math.min(others, 2),
    text: `The same stray start is in ${plural(others, 'other call')}.`,
  };
}

export const anomalousPrefix: Rule = {
  id: 'anomalous-prefix',
  title: 'A value has a stray start',
  advice: ['Prove the finding, to learn whether a grammar masked the right token.', 'other-build'],
  adviceByCause: WRONG_TOKEN_ADVICE,
  *check(context) {
    const all = [...suspects(context)];
    if (all.length === 0) return;
    const sure = tallyOf(context, all.filter(isSure));
    const found = all
      .map((suspect) => ({
        ...suspect,
        clues: [...suspect.clues, recurrenceClue(suspect, sure)].filter((clue) => clue !== null),
      }))
      .filter(isSure);
    const tally = tallyOf(context, found);
    const scope = tally.calls > context.turn.calls.length ? 'in this conversation' : 'in this turn';
    const mentions = mentionsOf(parseRequest(context.evidence.requestBody));
    for (const { argument, prefix, rest, clues, choice } of found) {
      const { value, label, callIndex } = argument;
      const copied =
        value.closed && mentions.inEarlierCall(value.text)
          ? ['An earlier call in the conversation holds the same value, for the model to copy.']
          : [];
      yield {
        severity: severityOf(weigh(clues)),
        cause: choice?.cause ?? 'unknown',
        kind: 'stray-start',
        statement: `${quote(label)} starts with a stray ${quote(prefix)}`,
        recurrence: { count: tally.count(prefix), calls: tally.calls, scope },
        remark: choice?.facts,
        evidence: [...(choice?.evidence ?? []), ...clues.map((clue) => clue.text), ...copied],
        range: { start: value.start, end: rawOffset(value, prefix.length) },
        call: callIndex,
        argument: label,
        emitted: value.text,
        meant: clues.find((clue) => clue.meant)?.meant ?? rest,
        stray: prefix,
      };
    }
  },
};
