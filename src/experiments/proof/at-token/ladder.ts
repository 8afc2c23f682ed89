/** The first half of a proof: the model goes on from just before the fault, with no grammar. */
import { backendOf } from '../../../backends/registry';
import type { JsonObject } from '../../../base/json';
import { Failure } from '../../../base/failure';
import { forcedStart } from '../../../rules/causes/choice';
import { ruleById } from '../../../rules/registry';
import { capabilitiesOf } from '../../../trace/capabilities';
import type { ExperimentRecord } from '../../../trace/records';
import { isForcedByBudget } from '../../../turn/reasoning-budget';
import { distortingSettings, isFixedSeed, isGreedy } from '../../../turn/sampler';
import { isProvable } from '../../../turn/summary';
import type { AnalysedTurn, Finding } from '../../../turn/types';
import { AskedTurn, type TaskContext } from '../../asked-turn';
import { happened } from '../../continue';
import { GREEDY } from '../../../turn/sampler';
import { byteText } from '../../gap-fit';
import { recoverBefore } from '../../recover';
import type { OpenTurn } from '../../turn-file';
import { type CallEnding, endingOf, tokensToEnd } from '../raw-text';
import { FaultAtToken } from './fault';
import { fromIds } from './from-ids';
import { fromText } from './from-text';
import { exactOdds, OUT_OF_REACH, type TokenRun, tokenVerdict } from './verdict';
import type { WayOn } from './way-on';

const RUN_TOKENS = 24;
/** Where the odds are not known, the sampler is tried this often. */
const SAMPLES = 8;
const OWN = "No grammar, the turn's sampler";
const COLD = 'No grammar, no penalties, temperature 0';

export interface TokenProof {
  record: ExperimentRecord;
  /** With no grammar and nothing else changed, the call came out right. */
  rightWithoutGrammar: boolean;
  /** Of the fault under the turn's sampler, where they are exact. */
  odds?: number;
  /** No trial can add to the verdict. */
  isFinal: boolean;
}

/** Inside a gap, its token is known only after recovery. */
export function isAtToken(finding: Finding): boolean {
  if (ruleById(finding.rule)?.liesIn === 'ending') return false;
  return isProvable({ ...finding, token: finding.token ?? finding.range?.start ?? null });
}

/** Recovery can move a finding to its token, and so change its ID. */
function findAgain({ findings }: AnalysedTurn, old: Finding): Finding {
  const alike = findings.filter(
    ({ rule, call, argument }) => rule === old.rule && call === old.call && argument === old.argument,
  );
  const finding = alike.find(({ token }) => token === old.token) ?? alike[0];
  if (finding) return finding;
  throw new Failure('not-possible', 'The finding is gone now that the withheld tokens are known.');
}

/** There is no way on where the model did not write the finding at a known token, or the server cannot go back there. */
async function reach(
  open: OpenTurn,
  chosen: Finding,
  context: TaskContext,
): Promise<{ finding: Finding; way?: WayOn }> {
  const turn = open.analysis.result();
  const { cannotAsk, server, request, prompt } = turn;
  const startOf = (token: number): number => forcedStart(open.analysis.ruleContext(), token);
  if (cannotAsk !== null || !isAtToken(chosen)) return { finding: chosen };
  if (capabilitiesOf(server).has('streamed-probabilities')) {
    const asked = new AskedTurn(open, context);
    await recoverBefore(asked, chosen.token === null ? turn.tokens.count : chosen.token + 1);
    const finding = findAgain(asked.turn, chosen);
    if (finding.token === null || !isProvable(finding)) return { finding };
    return { finding, way: await fromIds(asked, startOf(finding.token)) };
  }
  const recorded = server &&
    request && { ...request, server, prompt, request: open.analysis.evidence.requestBody ?? {} };
  const model = recorded && backendOf(server).textModel?.(context, recorded);
  if (!model || chosen.token === null || turn.tokens.at(chosen.token).p === null) return { finding: chosen };
  return { finding: chosen, way: await fromText(model, turn, startOf(chosen.token)) };
}

async function runUnder(
  settings: JsonObject,
  way: WayOn,
  turn: AnalysedTurn,
  finding: Finding,
  fault: FaultAtToken,
): Promise<TokenRun> {
  const { start } = way;
  // An override is no more than the lack of the favourite, which only a penalty could also explain.
  const isOverride = ruleById(finding.rule)?.findsForcedTokens && distortingSettings(settings).length === 0;
  const write = async (seed: number, length: number): Promise<Omit<TokenRun, 'odds'>> => {
    const { text = '', ended = false } = (await way.write({ ...settings, seed }, length)) ?? {};
    const faulty = fault.judge(byteText(text));
    if (faulty || (isOverride && faulty === false)) return { text, ending: faulty ? 'faulty' : 'right' };
    return {
      text,
      ending: endingOf(turn, finding, { offset: turn.tokens.at(start).start, written: text, ended }),
    };
  };

  let odds = await way.odds(fault, settings);
  const length = RUN_TOKENS + (finding.token ?? start) - start;
  const seed = isFixedSeed(settings.seed) ? settings.seed : 1;
  let run = await write(seed, length);
  if (run.ending === 'cut') run.ending = (await write(seed, tokensToEnd(turn, finding, start))).ending;
  const samples = exactOdds(odds) !== undefined || isGreedy(settings) ? 1 : SAMPLES;
  for (let more = 1; more < samples && run.ending !== 'faulty'; more++) {
    const other = await write(seed + more, length);
    if (other.ending === 'faulty') run = other;
  }

  const came = Number(run.ending === 'faulty');
  const isRuledOut = odds && (came ? odds.most < OUT_OF_REACH : odds.least > 1 - OUT_OF_REACH);
  // What was seen outweighs odds that rule it out: a sampler is at work that the server does not show.
  if (isRuledOut) odds = undefined;
  else if (isGreedy(settings) && run.text !== '') odds = { least: came, most: came };
  return { ...run, odds };
}

/** A run that is cut, or broken in another way, says neither that the fault came nor that the call is right. */
function shownRun(label: string, { text, ending, odds }: TokenRun): ExperimentRecord['runs'][number] {
  const aside: Partial<Record<CallEnding, string>> = {
    cut: " (cut before the call's end)",
    broken: ' (broken in another way)',
  };
  const faulty = ending in aside ? undefined : ending === 'faulty';
  return { label: label + (aside[ending] ?? ''), text, faulty, odds: exactOdds(odds) };
}

/** Recovery may move the finding, so it is given back. */
export async function proveAtToken(
  open: OpenTurn,
  chosen: Finding,
  context: TaskContext,
): Promise<{ finding: Finding; proof?: TokenProof }> {
  const { finding, way } = await reach(open, chosen, context);
  if (way === undefined || finding.token === null) return { finding };
  const turn = open.analysis.result();
  const { evidence } = open.analysis;
  const { start } = way;
  const fault = new FaultAtToken(turn, finding, start);
  context.onProgress?.(OWN, 0);
  const own = await runUnder(way.ownSampler, way, turn, finding, fault);
  context.onProgress?.(COLD, 0.5);
  const cold = await runUnder(GREEDY, way, turn, finding, fault);

  const isForced = [start, finding.token].some((index) => isForcedByBudget(turn, index));
  const { lead, text } = happened(turn, start, RUN_TOKENS + finding.token - start);
  const record: ExperimentRecord = {
    type: 'experiment',
    kind: 'proof',
    started: new Date().toISOString(),
    ...{ token: start, findingToken: finding.token, findingId: finding.id, lead },
    runs: [{ label: 'What happened', text, faulty: true }, shownRun(OWN, own), shownRun(COLD, cold)],
    ...tokenVerdict({ turn, evidence, finding, fault, way, own, cold, isForced }),
  };
  const isFinal = isForced && distortingSettings(turn.settings).length === 0;
  return {
    finding,
    proof: { record, rightWithoutGrammar: own.ending === 'right', odds: exactOdds(own.odds), isFinal },
  };
}
