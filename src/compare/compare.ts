import { NEUTRAL_SETTINGS, settingText } from '../turn/sampler';
import type { AnalysedTurn } from '../turn/types';
import { asString } from '../base/json';
import { quote } from '../base/quote';
import { SERVER_NAMES, type ExperimentRecord } from '../trace/records';
import { alignTexts } from './align';
import { divergenceAt } from './divergence';
import { firstDifference, shareTokenizer } from './first-difference';
import { differingRules } from './grammar-rules';
import { compareReceived, findingsOf, serverError } from './received';
import type { Comparison, Difference, Likeness, Pair, Side } from './types';

/** Those that bear on the choice of a token. */
const SETTINGS = new RegExp(
  `^(?:seed|temperature|top_.*|min_.*|samplers|repeat_last_n|dry_.*|xtc_.*|mirostat.*|logit_bias|ignore_eos|stop|max_tokens|n_predict|tool_choice|parallel_tool_calls|reasoning_.*|${Object.keys(NEUTRAL_SETTINGS).join('|')})$`,
);

function likeness(a: string | null | undefined, b: string | null | undefined): Likeness {
  return typeof a !== 'string' || typeof b !== 'string' ? 'unknown' : a === b ? 'same' : 'different';
}

function settingsOf({ settings }: AnalysedTurn): Map<string, string> {
  const known = Object.entries(settings).filter(
    ([name, value]) => SETTINGS.test(name) && name !== 'top_logprobs' && value !== undefined,
  );
  return new Map(known.map(([name, value]) => [name, settingText(value).slice(0, 300)]));
}

function compareSettings(turns: Pair<AnalysedTurn>): Comparison['settings'] {
  const [a, b] = [settingsOf(turns.a), settingsOf(turns.b)];
  if (a.size === 0 || b.size === 0) return { likeness: 'unknown', differences: [] };
  const differences = [...new Set([...a.keys(), ...b.keys()])]
    .map((name) => ({ name, a: a.get(name) ?? null, b: b.get(name) ?? null }))
    .filter((setting) => setting.a !== setting.b)
    .sort(
      (one, other) => Number(one.a === null || one.b === null) - Number(other.a === null || other.b === null),
    );
  return { likeness: differences.length > 0 ? 'different' : 'same', differences };
}

const FACTS: Readonly<Record<string, (turn: AnalysedTurn) => string | null | undefined>> = {
  Server: ({ server }) => SERVER_NAMES[server?.flavor ?? 'unknown'],
  Build: ({ server }) => server?.build,
  Model: ({ server }) => server?.model,
  'Chat format': ({ settings }) => asString(settings.chat_format),
  Error: serverError,
  Dialect: ({ dialect }) => dialect,
  Grammar: ({ grammar }) => grammar && (grammar.text === '' ? 'none' : grammar.lazy ? 'lazy' : 'eager'),
  Triggers: ({ grammar }) =>
    grammar?.lazy
      ? grammar.triggers
          .map(({ value }) => value)
          .join(' , ')
          .slice(0, 300)
      : null,
};

export function compareTurns(turns: Pair<AnalysedTurn>, names: Pair<string>): Comparison {
  const { a, b } = turns;
  const sameTokenizer = shareTokenizer(turns);
  const places = firstDifference(turns, sameTokenizer);
  const divergence = places && divergenceAt(turns, places);
  const grammars = likeness(a.grammar?.text, b.grammar?.text);
  const prompts = likeness(a.prompt, b.prompt);
  const received = compareReceived(turns);
  const inForce = [divergence?.a.rule?.name, divergence?.b.rule?.name];
  return {
    names,
    alignedBy: sameTokenizer ? 'tokens' : 'text',
    divergence,
    differs: divergence !== null || received.likeness === 'different',
    output: alignTexts({ a: a.text, b: b.text }),
    received,
    findings: { a: findingsOf(a), b: findingsOf(b) },
    grammar: {
      likeness: grammars,
      rules:
        grammars === 'different'
          ? differingRules({ a: a.grammar?.text ?? '', b: b.grammar?.text ?? '' }, inForce)
          : [],
    },
    prompt: {
      likeness: prompts,
      hunks: prompts === 'different' ? alignTexts({ a: a.prompt ?? '', b: b.prompt ?? '' }) : [],
    },
    settings: compareSettings(turns),
    facts: Object.entries(FACTS)
      .map(([name, of]): Difference => ({ name, a: of(a) ?? null, b: of(b) ?? null }))
      .filter((fact) => fact.a !== null || fact.b !== null),
  };
}

function undivergedHeadline({ received: { likeness, summary, parts }, findings }: Comparison): string {
  if (likeness === 'different') {
    const how =
      summary.a === summary.b
        ? `they differ in ${parts[0]?.name.toLowerCase() ?? 'a part'}`
        : `A got ${summary.a ?? 'nothing'}, and B got ${summary.b ?? 'nothing'}`;
    return `The tokens are the same as far as they are known, but the replies are not: ${how}.`;
  }
  const rules = (side: 'a' | 'b'): string =>
    findings[side]
      .map(({ rule }) => rule)
      .sort()
      .join();
  return rules('a') === rules('b')
    ? 'The two turns are the same, as far as their tokens are known.'
    : 'The tokens are the same as far as they are known, but the findings are not.';
}

function deedOf({ ended, text }: Side): string {
  if (ended) return 'ends';
  return text === '' ? 'goes on' : `has ${quote(text)}`;
}

/** One sentence, with outside text between backticks. */
export function headline(comparison: Comparison): string {
  const { divergence } = comparison;
  if (divergence === null) return undivergedHeadline(comparison);
  const { a, b } = divergence;
  const [first, second] = new Set([a.index, b.index].filter((index) => index !== null));
  const place =
    first === undefined
      ? ''
      : second === undefined
        ? ` at token ${first}`
        : ` at tokens ${first} and ${second}`;
  return `They part${place}: A ${deedOf(a)}, and B ${deedOf(b)}.`;
}

/** The end of a side's lead that is shown before its token. */
export function shownLead({ lead }: Side): string {
  return lead.slice(-28).toWellFormed();
}

/** What is kept with turn A, so that a bug report can cite it. File names stay out of it. */
export function comparisonRecord(comparison: Comparison): ExperimentRecord {
  const { divergence, facts } = comparison;
  const label = (side: 'a' | 'b'): string =>
    facts
      .filter(({ name }) => name === 'Server' || name === 'Build')
      .flatMap((fact) => fact[side] ?? [])
      .join(' ');
  const rules = (['a', 'b'] as const).flatMap((side) => {
    const rule = divergence?.[side].rule;
    return rule && comparison.grammar.likeness === 'different'
      ? [`${side.toUpperCase()}'s rule: ${quote(rule.definition, 300)}`]
      : [];
  });
  // A record has one lead, so sides that came there by different text each bring their own.
  const sharesLead = divergence !== null && shownLead(divergence.a) === shownLead(divergence.b);
  const runText = (side: Side | undefined): string =>
    side ? (sharesLead ? '' : shownLead(side)) + side.continuation : '';
  return {
    type: 'experiment',
    kind: 'comparison',
    started: new Date().toISOString(),
    token: divergence?.a.index ?? 0,
    lead: sharesLead ? divergence.lead : '',
    runs: [
      { label: `A: this turn ${label('a')}`.trim(), text: runText(divergence?.a) },
      { label: `B: the other turn ${label('b')}`.trim(), text: runText(divergence?.b) },
    ],
    summary: [headline(comparison), divergence?.explanation ?? [], ...rules].flat().join(' '),
  };
}
