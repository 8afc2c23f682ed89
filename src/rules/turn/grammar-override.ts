import { firstEndingAfter } from '../../turn/column';
import type { AnalysedTurn, Phrase, Token } from '../../turn/types';
import type { ArgumentValue } from '../../dialects/types';
import { pathLabel, rawOffset, textOffset } from '../../dialects/values';
import { percent, quote } from '../../base/quote';
import type { GrammarSource } from '../../trace/records';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { explainChoice, type Choice } from '../causes/choice';
import { endsTurn, leadsTo, wantedIn } from '../causes/wanted';
import { skeleton } from '../values/align';
import { mentionsIn } from '../values/attested/mentions';

/** A value that is not what the model's favourite would have made it. */
interface BentValue {
  value: ArgumentValue;
  /** Where in its text. */
  offset: number;
  badEscape: string | null;
}

const MOST = 0.5;

/** For a grammar that the server may not have used. */
const DOUBTS: Partial<Record<GrammarSource, string>> = {
  attached: 'This rests on the attached grammar, which may not be the one that the server used.',
  'earlier-turn': 'This rests on the grammar of an earlier turn with the same tools.',
};

const ESCAPE_NAMES: Readonly<Record<string, string>> = {
  '\n': 'a line break',
  '\r': 'a carriage return',
  '\t': 'a tab',
  '\b': 'a backspace',
  '\f': 'a form feed',
};
const MAX_NAME = 500;

/** The value that the token is part of, opens or closes. */
function valueAt({ calls }: AnalysedTurn, call: number | null, token: Token): ArgumentValue | undefined {
  const values = call === null ? [] : (calls[call]?.values ?? []);
  const value = values[firstEndingAfter(values, token.start - 1)];
  return value && value.start <= token.end ? value : undefined;
}

/** `null` where only the layout or the spelling of an escape was forced, or the value starts as the conversation has it. */
function changeBy(context: RuleContext, call: number | null, choice: Choice): BentValue | null {
  const value = valueAt(context.turn, call, choice.token);
  const wanted = value && wantedIn(context, value, choice);
  if (!value || !wanted || leadsTo(wanted, value.text)) return null;
  const { offset, text, last, badEscape } = wanted;
  const rest = value.text.slice(offset);
  if (text === '' && last === null) {
    // The model wanted only the quote, which tells no more than that the value had no punctuation first.
    const fused = choice.token.end > value.start && value.type !== 'literal' && offset === 0;
    if (
      !fused ||
      mentionsIn(context).sourcesOf(rest.slice(0, MAX_NAME).replace(/(?<=\w)\s[^]*/, '')).length > 0
    )
      return null;
  } else if (!value.closed && text.startsWith(rest)) return null;
  // `True` for `true`, and `Celsius` for `celsius`, are the same choice in the form that the schema has.
  const word = skeleton(last ?? text).replace(/^none$/, 'null');
  if (offset === 0 && word !== '' && rest.length <= MAX_NAME && skeleton(rest).startsWith(word)) return null;
  const bent = badEscape !== null && text.startsWith(badEscape) && !rest.startsWith('\\');
  return { value, offset, badEscape: bent ? badEscape : null };
}

function placeOf({ value, offset }: BentValue, { token }: Choice): Partial<DraftFinding> {
  const end = Math.max(offset + 1, textOffset(value, token.end));
  const range =
    offset < value.text.length
      ? { start: rawOffset(value, offset), end: rawOffset(value, end) }
      : rangeOf(token);
  return { range, argument: pathLabel(value.path) };
}

function rangeOf({ start, end }: Token): DraftFinding['range'] {
  return end > start ? { start, end } : null;
}

function statementOf(change: BentValue | null, { facts }: Choice, ending: boolean): Phrase[] {
  if (ending) return ['The turn was not allowed to end: ', facts];
  if (change === null) return [facts];
  const { value, offset, badEscape } = change;
  const label = quote(pathLabel(value.path));
  if (badEscape === null) return [facts, ` in ${label}`];
  const got = value.text.charAt(offset);
  return [
    `${label} has ${ESCAPE_NAMES[got] ?? quote(got)} in place of ${quote(badEscape)}, whose backslash the model did not escape`,
  ];
}

function overrides({ kind, token, favourite }: Choice): boolean {
  return kind === 'overridden' ? favourite.p > MOST : kind === 'masked' && (token.maskedMass ?? 0) > MOST;
}

export const grammarOverride: Rule = {
  id: 'grammar-override',
  title: "The model's choice was overridden",
  advice: ['own-template', 'other-build'],
  adviceByKind: {
    'backslash-bent': [
      'Tell the model to write each backslash twice in JSON, or use a model whose calls hold values as plain text.',
    ],
  },
  adviceByCause: {
    sampler: ['penalties-off', 'lower-temperature'],
    unknown: ['Prove the finding, to learn what overrode the model.', 'penalties-off', 'own-template'],
  },
  findsForcedTokens: true,
  leadingKinds: ['backslash-bent'],
  *skipped({ turn, evidence }) {
    if (!evidence.mayHaveGrammar || turn.calls.length === 0) return;
    if (!evidence.log.hasProbabilities)
      yield {
        code: 'probabilities',
        message: 'There are no probabilities, so tokens were not checked for having been forced.',
      };
    else if (turn.grammar === null)
      yield {
        code: 'grammar',
        message: 'The grammar is not known, so the tokens were not checked against it.',
      };
  },
  *check(context) {
    const { turn } = context;
    let blocked = false;
    for (const index of context.contested) {
      const token = turn.tokens.at(index);
      // From a violation on, the grammar is not what chose the tokens.
      if (token.state === 'violated') return;
      if (token.p === null || token.p > MOST || token.state === 'waiting' || token.state === 'none') continue;
      // A grammar that is not shown is only suspected where tool grammars apply.
      const call = turn.spans[firstEndingAfter(turn.spans, token.start)];
      if (token.state === 'unknown' && (call?.kind === 'reasoning' || call?.kind === 'content')) continue;
      const choice = explainChoice(context, index);
      if (choice === null || !overrides(choice)) continue;
      const ending = endsTurn(context, choice);
      // A model that is not allowed to end goes on wanting to.
      if (ending && blocked) continue;
      blocked ||= ending;
      const change = changeBy(context, call?.call ?? null, choice);
      const bent = !!change?.badEscape;
      const unwanted = ending && turn.calls.some(({ nameRange }) => nameRange.start >= token.start);
      const mass = choice.token.maskedMass;
      // A favourite below half does not explain the finding by itself.
      const total = mass && choice.favourite.p <= MOST ? `${percent(mass)} masked in all` : undefined;
      const doubt = choice.kind === 'masked' && turn.grammar ? DOUBTS[turn.grammar.source] : undefined;
      yield {
        severity: change || unwanted ? 'warning' : 'note',
        cause: choice.cause,
        kind: ending ? 'end-blocked' : bent ? 'backslash-bent' : 'token-forced',
        statement: statementOf(change, choice, ending),
        remark: bent ? choice.facts : total,
        evidence: [
          ...(bent
            ? [`JSON has no such escape, so the grammar would not let it follow the backslash. It needs two.`]
            : []),
          ...(mass ? [`Masked candidates held ${percent(mass)} of the probability.`] : []),
          ...choice.evidence,
          ...(doubt ? [doubt] : []),
        ],
        token: index,
        call: call?.call ?? null,
        ...(change ? placeOf(change, choice) : { range: rangeOf(token) }),
      };
    }
  },
};
