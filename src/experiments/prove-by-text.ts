/** A proof on a server that knows no token IDs. The model goes on from the turn's text, with no grammar. */
import type { TextModel } from '../backends/backend';
import { backendOf } from '../backends/registry';
import { Failure } from '../base/failure';
import { percent } from '../base/quote';
import { forcedStart } from '../rules/causes/choice';
import type { ExperimentRecord } from '../trace/records';
import { distortingSettings, isFixedSeed } from '../turn/sampler';
import { isProvable } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import type { TaskContext } from './asked-turn';
import { Fault } from './fault';
import { byteText } from './gap-fit';
import type { TokenProof, Verdict } from './proof/by-trials';
import { type Ending, endingOf, runOf, tokensToEnd } from './proof/raw-text';
import { unshownVerdict } from './prove';
import { faultOdds, type Odds } from './text-odds';
import { GREEDY, TextRuns } from './text-runs';
import type { OpenTurn } from './turn-file';

const RUN_TOKENS = 24;
const LEAD_LENGTH = 60;
/** Penalties have no formula here, so the sampler is also tried. */
const TRIALS = 8;
const OUT_OF_REACH = 1e-3;
const LIKELY = 0.05;
const SAMPLER_SETTING =
  /^(?:temperature|top_[kp]|min_p|typical_p|repeat_last_n|(?:repeat|presence|frequency)_penalty|mirostat\w*)$/;

/** A faulty run if one comes, and else the first that reached the position. */
async function trySampler(
  runs: TextRuns,
  { settings }: AnalysedTurn,
  fault: Fault,
): Promise<string | undefined> {
  const sampler = Object.fromEntries(Object.entries(settings).filter(([name]) => SAMPLER_SETTING.test(name)));
  const firstSeed = isFixedSeed(settings.seed) ? settings.seed : 1;
  let first: string | undefined;
  for (let trial = 0; trial < (settings.temperature === 0 ? 1 : TRIALS); trial++) {
    const text = (await runs.run({ ...sampler, seed: firstSeed + trial }))?.text;
    if (text !== undefined && fault.judge(byteText(text))) return text;
    first ??= text;
  }
  return first;
}

function samplerVerdict(
  turn: AnalysedTurn,
  grammar: TextModel['grammar'],
  odds: Odds,
  cameAgain: boolean,
): Verdict {
  const distorting = distortingSettings(turn.settings);
  const suspects = distorting.length > 0 ? ` These settings were on: ${distorting.join(', ')}.` : '';
  const notGreedy = `With no penalties at temperature 0, the model does not write it.${suspects}`;
  const chance = `With no grammar, the turn's sampler gives the fault a chance of at least ${percent(odds.least)}.`;
  if (cameAgain && grammar === 'none')
    return { cause: 'sampler', summary: `The turn's sampler wrote the fault again. ${notGreedy}` };
  if (odds.least >= (grammar === 'none' ? OUT_OF_REACH : LIKELY) && grammar !== 'asked')
    return { cause: 'sampler', summary: `${chance} ${notGreedy}` };
  if (grammar === 'asked' && !cameAgain && odds.most < OUT_OF_REACH && distorting.length === 0)
    return {
      cause: 'grammar',
      summary:
        "Without the grammar of the request's format, the sampler would all but never write the fault, so the grammar caused it.",
    };
  const open =
    grammar === 'none'
      ? "The turn's sampler did not write the fault again either."
      : 'This server does not show its grammar, so the sampler or a grammar may be the cause.';
  return { cause: 'unknown', summary: `The fault is not the model's first choice. ${open}${suspects}` };
}

function textModelOf({ analysis }: OpenTurn, context: TaskContext): TextModel {
  const { cannotAsk, server, request, prompt } = analysis.result();
  const asked = server &&
    request && { ...request, server, prompt, request: analysis.evidence.requestBody ?? {} };
  const model = asked && backendOf(server).textModel?.(context, asked);
  if (cannotAsk !== null || !model)
    throw new Failure('not-possible', cannotAsk ?? 'This server cannot go on from a given text.');
  return model;
}

/** Gives only the finding where the model did not write it at a known token. */
export async function proveByText(
  open: OpenTurn,
  finding: Finding,
  context: TaskContext,
): Promise<TokenProof | { finding: Finding }> {
  const turn = open.analysis.result();
  const model = textModelOf(open, context);
  if (finding.token === null || !isProvable(finding) || turn.tokens.at(finding.token).p === null)
    return { finding };
  let start = forcedStart(open.analysis.ruleContext(), finding.token);
  // A text cannot end inside a character.
  while (start > 0 && Array.isArray(turn.tokens.at(start - 1).piece)) start--;
  const fault = new Fault(turn, finding, start);
  const length = RUN_TOKENS + finding.token - start;
  const isFaulty = (text: string | undefined): boolean => fault.judge(byteText(text ?? '')) === true;

  context.onProgress?.('No grammar, no penalties, temperature 0', 0);
  const runs = await TextRuns.reach(model, turn, start, length);
  context.onProgress?.("No grammar, the turn's sampler", 0.5);
  const sampled = await trySampler(runs, turn, fault);
  const odds = faultOdds(turn, fault, start, runs.greedyTokens);
  const isExact = odds.most - odds.least < OUT_OF_REACH && distortingSettings(turn.settings).length === 0;

  const from = turn.tokens.at(start).start;
  const judge = (written: string, ended: boolean): Ending =>
    isFaulty(written) ? 'faulty' : endingOf(turn, finding, { offset: from, written, ended });
  let greedy = judge(runs.greedy, runs.greedyEnded);
  if (greedy === 'cut') {
    const whole = await runs.run(GREEDY, tokensToEnd(turn, finding, start));
    if (whole) greedy = judge(whole.text, whole.ended);
  }

  const [favourite] = turn.tokens.detail(start).candidates;
  const changedMind = typeof favourite?.piece === 'string' && !runs.greedy.startsWith(favourite.piece);
  const verdict: Verdict = changedMind
    ? {
        cause: 'unknown',
        summary: 'Asked again, the model puts another token first, so temperature 0 settles nothing.',
      }
    : greedy === 'faulty'
      ? (unshownVerdict(turn) ?? {
          cause: 'model',
          summary: 'The model writes the fault by itself: with no grammar, no penalties and temperature 0.',
        })
      : greedy === 'right'
        ? samplerVerdict(turn, model.grammar, odds, isFaulty(sampled))
        : { cause: 'unknown', summary: 'With no grammar at temperature 0, the call is not right either.' };

  const to = turn.tokens.at(Math.min(start + length, turn.tokens.count) - 1).end;
  const own = sampled === runs.greedy ? greedy : judge(sampled ?? '', false);
  const ownRun = runOf("No grammar, the turn's sampler", sampled ?? '', own);
  const record: ExperimentRecord = {
    type: 'experiment',
    kind: 'proof',
    started: new Date().toISOString(),
    token: start,
    findingToken: finding.token,
    lead: turn.text.slice(Math.max(0, from - LEAD_LENGTH), from).toWellFormed(),
    runs: [
      { label: 'What happened', text: turn.text.slice(from, to), faulty: true },
      ...(sampled === undefined
        ? []
        : [{ ...ownRun, odds: isExact ? Number(odds.least.toPrecision(4)) : undefined }]),
      {
        ...runOf('No grammar, no penalties, temperature 0', runs.greedy, greedy),
        odds: Number(isFaulty(runs.greedy)),
      },
    ],
    ...verdict,
  };
  return { record, finding, rightWithoutGrammar: own === 'right' };
}
