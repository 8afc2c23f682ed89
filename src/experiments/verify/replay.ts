/** What one new reply shows beside the recorded one. */
import { asNumber, type JsonObject } from '../../base/json';
import { shorten } from '../../base/quote';
import { compareTurns, shownLead } from '../../compare/compare';
import { type Chances, type Fork, type Movement, movements } from '../../compare/movement';
import { callsOf } from '../../compare/received';
import type { Comparison, Pair } from '../../compare/types';
import type { AnalysisOptions } from '../../turn/options';
import { distortingSettings, samplerOdds } from '../../turn/sampler';
import type { AnalysedTurn, Finding } from '../../turn/types';
import type { Parting, Standing, Verification, VerifiedTurn } from '../../view/verification';
import { faultsIn } from '../trials/judge';
import { fieldsOf } from '../trials/request';
import { identityOf, serverName } from '../trials/server-identity';

const SHOWN_CALL = 400;
const SURE = 0.9999;
/** By what templates ask their engines for the date. */
const READS_CLOCK = /strftime_now|date_string|datetime|currentDate|yesterdayDate/;

export interface Replay extends Pick<
  VerifiedTurn,
  'standing' | 'recorded' | 'replayed' | 'faults' | 'parting'
> {
  /** One for each recorded call. */
  calls: Standing[];
  along: Movement[];
  fork?: Movement;
  /** The same tokens reached the agent as other calls. */
  isDeliveredOtherwise: boolean;
  isRefused: boolean;
  dated: boolean;
  differences: Verification['differences'];
}

export function callsKey(turn: AnalysedTurn): string {
  return JSON.stringify(callsOf(turn).map(({ meaning }) => meaning));
}

const shownCalls = (turn: AnalysedTurn): string[] =>
  callsOf(turn).map(({ text }) => shorten(text, SHOWN_CALL));
const answerOf = ({ message, text }: AnalysedTurn): string => (message?.content ?? text).trim();

function isSameReply({ a, b }: Pair<AnalysedTurn>): boolean {
  const hasCalls = callsOf(a).length > 0;
  return a.outcome === b.outcome && callsKey(a) === callsKey(b) && (hasCalls || answerOf(a) === answerOf(b));
}

/** A replay can hold more evidence than the capture. A fault that the capture may have had unseen is not new. */
export function newFaults(turns: Pair<AnalysedTurn>, options?: AnalysisOptions): Replay['faults'] {
  const { a, b } = turns;
  const isWhole = b.outcome === 'called' || b.outcome === 'answered';
  const isSame = isSameReply(turns);
  const isNew = ({ call, range }: Finding): boolean =>
    call === null && range === null ? a.prompt !== null || !(isWhole && a.outcome === b.outcome) : !isSame;
  const faults = faultsIn({ ...b, findings: b.findings.filter(isNew) }, options);
  return [...faults].map(([rule, message]) => ({ rule, message }));
}

function isSurePick(key: string, chances: Chances, settings: JsonObject): boolean {
  const probabilities = [...chances.values()];
  const [first = 0, second = 0] = probabilities;
  const odds = samplerOdds(probabilities, settings)?.[[...chances.keys()].indexOf(key)] ?? 0;
  return odds >= SURE && second < 0.99 * first;
}

/**
 * A grammar only acts on a token that the sampler has picked. So if the recorded sampler must pick one side's token by
 * both sides' probabilities, the other side was overridden, and neither a seed nor rounding can be why.
 */
function causeOf({ chances, chosen }: Fork, settings: JsonObject): Parting['cause'] {
  const temperature = asNumber(settings.temperature);
  // Above 1, what is cut depends on the order of the samplers.
  const isOrderKnown = (temperature ?? Infinity) <= 1 || settings.samplers !== undefined;
  const isKnown = settings.repeat_penalty !== undefined && distortingSettings(settings).length === 0;
  if (!isKnown || !isOrderKnown) return 'chance';
  const isSure = (key: string): boolean =>
    [chances.a, chances.b].every((own) => isSurePick(key, own, settings));
  return isSure(chosen.a) || isSure(chosen.b) ? 'override' : 'chance';
}

function partingOf({ divergence }: Comparison, fork: Fork | undefined, settings: JsonObject): Parting | null {
  if (divergence === null) return null;
  const token = (side: 'a' | 'b'): Parting['recorded'] => {
    const { text, p } = divergence[side];
    const on = (server: 'a' | 'b'): number | null =>
      server === side ? p : (fork?.chances[server].get(fork.chosen[side]) ?? null);
    return { text, before: on('a'), now: on('b') };
  };
  return {
    token: divergence.a.index,
    lead: shownLead(divergence.a),
    recorded: token('a'),
    replayed: token('b'),
    moved: fork?.moved ?? null,
    cause: fork ? causeOf(fork, settings) : 'unknown',
  };
}

function differencesOf({ a, b }: Pair<AnalysedTurn>, comparison: Comparison): Replay['differences'] {
  const [before, now] = [identityOf(a.server), identityOf(b.server)];
  const { hunks } = comparison.prompt;
  const at = hunks.findIndex(({ same }) => !same);
  const inPrompt = (side: 'a' | 'b'): string | undefined =>
    hunks[at] &&
    `…${hunks[at - 1]?.[side].slice(-30) ?? ''}${hunks[at][side]}${hunks[at + 1]?.[side].slice(0, 20) ?? ''}`;
  const [rule] = comparison.grammar.rules;
  return [
    { name: 'Server', a: serverName(before), b: serverName(now) },
    { name: 'Template', a: before.template, b: now.template },
    { name: 'Prompt', a: inPrompt('a'), b: inPrompt('b') },
    { name: 'Grammar', a: rule?.a, b: rule?.b },
    ...comparison.settings.differences.filter(({ name }) => name !== 'seed'),
  ].flatMap(({ name, a, b }) =>
    a && b && a !== b
      ? [{ name, recorded: shorten(a.toWellFormed(), 160), now: shorten(b.toWellFormed(), 160) }]
      : [],
  );
}

/** Probabilities from after the sampler are not the model's. */
function compared(turns: Pair<AnalysedTurn>): { comparison: Comparison; along: Movement[]; fork?: Fork } {
  const comparison = compareTurns(turns, { a: 'recorded', b: 'now' });
  const areRaw = fieldsOf(turns.a.request?.body ?? '').post_sampling_probs !== true;
  return { comparison, ...(areRaw ? movements(turns, comparison) : { along: [] }) };
}

export function noiseBetween(turns: Pair<AnalysedTurn>): Movement[] {
  return compared(turns).along;
}

export function replayOf(turns: Pair<AnalysedTurn>, options?: AnalysisOptions): Replay {
  const { a, b } = turns;
  const { comparison, along, fork } = compared(turns);
  const faults = newFaults(turns, options);
  const standing = faults.length > 0 ? 'faulty' : isSameReply(turns) ? 'same' : 'different';
  const replayed = callsOf(b);
  const kept = callsOf(a).map(({ meaning }, at) => meaning === replayed[at]?.meaning);
  // If every call is still there, the turn differs by something else, which then counts against them all.
  const calls = kept.map((isKept) => (isKept && kept.includes(false) ? 'same' : standing));
  const template = a.server?.template ?? '';
  // A slice of a string would keep the whole turn alive.
  return structuredClone({
    ...{ standing, calls, faults, along, recorded: shownCalls(a), replayed: shownCalls(b) },
    parting: partingOf(comparison, fork, a.settings),
    fork: fork && { moved: fork.moved, doubt: fork.doubt },
    isDeliveredOtherwise: haveSameTokens(turns, comparison) && callsKey(a) !== callsKey(b),
    isRefused: false,
    dated: READS_CLOCK.test(template) && template === b.server?.template && !isOfSameDay(turns, comparison),
    differences: differencesOf(turns, comparison),
  } satisfies Replay);
}

/** Text that is rebuilt from a message hides differences in what looks like layout, such as the quotes of `"1"`. */
function haveSameTokens({ a, b }: Pair<AnalysedTurn>, { divergence }: Comparison): boolean {
  return divergence === null && !a.textInferred && !b.textInferred && a.tokens.count === b.tokens.count;
}

function isOfSameDay({ a, b }: Pair<AnalysedTurn>, { prompt }: Comparison): boolean {
  const day = ({ header }: AnalysedTurn): string => new Date(header?.started ?? 0).toDateString();
  return prompt.likeness === 'unknown' ? day(a) === day(b) : prompt.likeness === 'same';
}

export function refusalOf(recorded: AnalysedTurn, message: string): Replay {
  return structuredClone({
    standing: 'faulty',
    calls: callsOf(recorded).map(() => 'faulty'),
    faults: [{ rule: 'failed', message }],
    ...{ recorded: shownCalls(recorded), replayed: [], along: [], parting: null, differences: [] },
    ...{ isDeliveredOtherwise: false, isRefused: true, dated: false },
  } satisfies Replay);
}
