/** Settles a finding's cause by letting the model go on from just before it, with no grammar. */
import { Failure } from '../base/failure';
import { distortingSettings } from '../turn/sampler';
import { isForcedByBudget } from '../turn/reasoning-budget';
import { isFault, isProvable } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { forcedStart, quotePiece } from '../rules/causes/choice';
import { Mentions } from '../rules/values/copies/mentions';
import { parseRequest } from '../apis/conversation';
import { detectServer } from '../backends/registry';
import { asString, type JsonObject } from '../base/json';
import { percent, quote } from '../base/quote';
import { SERVER_NAMES, type ExperimentRecord } from '../trace/records';
import { characterStart, continueText, GREEDY, happened, ownSampler, lastingSettings } from './continue';
import { Fault, faultOdds } from './fault';
import { byteText } from './gap-fit';
import { ruleById } from '../rules/registry';
import type { TokenProof, Verdict } from './proof/by-trials';
import { type Ending, endingOf, runOf, tokensToEnd } from './proof/raw-text';
import { recoverBefore } from './recover';
import type { AskedTurn } from './asked-turn';

const RUN_TOKENS = 24;
/** These mark the last token before a reply stops, and there is nothing wrong with that token. */
const OF_ENDINGS = ['truncated-call', 'unfinished-turn'];
const UNSHOWN = 'missing-from-prompt';
/** Below this chance, the fault is out of the sampler's reach. */
const OUT_OF_REACH = 1e-3;
/** From this chance on, the sampler explains the fault even where a hidden grammar may have helped. */
const LIKELY = 0.05;

/** Inside a gap, its token is known only after recovery. */
export function isAtToken(finding: Finding): boolean {
  if (OF_ENDINGS.includes(finding.rule)) return false;
  return isProvable({ ...finding, token: finding.token ?? finding.range?.start ?? null });
}

/** The first fault that one request can show again. What the model wrote comes first, unless it only follows from another. */
export function firstProvable({ findings }: AnalysedTurn): Finding | undefined {
  const own = findings.filter(({ rule }) => ruleById(rule)?.check !== undefined);
  const atToken = own.filter(
    (finding) =>
      isAtToken(finding) && !findings.some(({ id, rule }) => id === finding.under && rule === UNSHOWN),
  );
  return atToken.find(isFault) ?? own.find(isFault) ?? atToken[0];
}

const FORCED_BY_BUDGET: Verdict = {
  cause: 'unknown',
  summary:
    'The reasoning budget ran out here, and the server wrote these tokens itself. ' +
    'Neither the model, the sampler nor the grammar chose them.',
};

const MAYBE_BUDGET: Verdict = {
  cause: 'unknown',
  summary: 'The model all but ruled this token out, so a reasoning budget or a strong penalty put it there.',
};

const ONLY_LIKELY = ' The server sent only text, so this rests on its likeliest spelling in tokens.';

/** A bias that can be neither sent nor taken off, as the server keeps it. */
function lastingBias({ turn }: AskedTurn): string | undefined {
  const lasting = lastingSettings(turn, turn.settings);
  return distortingSettings(turn.settings).find((name) => lasting.includes(name));
}

/** Nothing where the model was shown all that the client sent. */
export function unshownVerdict({ findings }: AnalysedTurn): Verdict | undefined {
  if (!findings.some(({ rule }) => rule === UNSHOWN)) return undefined;
  return {
    cause: 'unknown',
    summary:
      'The model writes the fault by itself, but its prompt lacks a part of the request. Mend that first.',
  };
}

function modelVerdict(asked: AskedTurn, { emitted }: Finding): Verdict {
  const { evidence } = asked;
  const bias = lastingBias(asked);
  if (bias !== undefined)
    return {
      cause: 'unknown',
      summary: `The fault comes with no grammar at temperature 0, but this server may still apply the turn's ${bias}.`,
    };
  const mentions = new Mentions(parseRequest(evidence.requestBody));
  const held = emitted && (mentions.inEarlierCall(emitted) || mentions.anywhere(emitted));
  const copied = held ? ` The conversation already holds ${quote(emitted)}, for the model to copy.` : '';
  return {
    cause: 'model',
    summary: `The model writes the fault by itself: with no grammar, no penalties and temperature 0.${copied}`,
  };
}

/** A setting that was on in the turn, and that the experiment has to do without. */
function unsentSetting(asked: AskedTurn): string | undefined {
  const { turn, evidence } = asked;
  const distorting = distortingSettings(turn.settings);
  const sent = ownSampler(asked);
  const unsent = distorting.find((name) => sent[name] === undefined);
  // Without penalties the odds are computed here, in the turn's own order of samplers.
  if (unsent !== undefined || distorting.length === 0) return unsent;
  return lastingSettings(turn, evidence.requestBody).find(
    (name) =>
      name === 'samplers' || (name === 'dry_sequence_breakers' && distorting.includes('dry_multiplier')),
  );
}

type Shown = ExperimentRecord['runs'][number];

interface Run {
  ending: Ending;
  odds: number | undefined;
}

function samplerVerdict(asked: AskedTurn, start: number, { odds, ending }: Run, greedy: Ending): Verdict {
  if (odds === undefined)
    return { cause: 'unknown', summary: "Tokenscope cannot tell the fault's odds under the turn's sampler." };
  const { turn, evidence } = asked;
  const { candidates, state } = turn.tokens.detail(start);
  const free = !evidence.mayHaveGrammar || state === 'none' || state === 'waiting';
  const unmasked =
    free || (candidates.length > 0 && candidates.every((c) => c.masked === false || c.p < OUT_OF_REACH));
  const distorting = distortingSettings(turn.settings);
  const unsent = unsentSetting(asked);
  const chance = `With no grammar, the turn's sampler gives the fault a chance of ${percent(odds)}`;
  if (unsent !== undefined)
    return {
      cause: 'unknown',
      summary: `${chance}, but its ${unsent} cannot be sent to this server safely.`,
    };
  if (odds < OUT_OF_REACH) {
    if (!free && ending !== 'right')
      return {
        cause: 'unknown',
        summary: `Without the grammar the call is ${ending === 'cut' ? 'cut' : 'still wrong'}, so that does not show the grammar to be the cause.`,
      };
    return free
      ? { cause: 'unknown', summary: 'The fault does not come again, and no grammar was at work there.' }
      : {
          cause: 'grammar',
          summary:
            'Without the grammar the sampler would all but never write the fault, so the grammar caused it.',
        };
  }
  if (greedy !== 'right')
    return { cause: 'unknown', summary: `${chance}, but at temperature 0 the call is not right either.` };
  if (unmasked || (odds >= LIKELY && candidates[0]?.masked !== true)) {
    const suspects = distorting.length > 0 ? ` These settings were on: ${distorting.join(', ')}.` : '';
    return {
      cause: 'sampler',
      summary: `${chance}. With no penalties at temperature 0, the model does not write it.${suspects}`,
    };
  }
  return {
    cause: 'unknown',
    summary: `${chance}. That is within its reach, and a grammar can make it far likelier, so either may be the cause.`,
  };
}

/** Another batch size rounds differently, so two close candidates can change places. `null` if that decides nothing. */
async function tieVerdict(
  asked: AskedTurn,
  fault: Fault,
  ids: number[],
  greedyFaulty: boolean,
): Promise<Verdict | null> {
  if (asked.evidence.reply.postSampling) return null;
  const [recorded] = asked.turn.tokens.detail(ids.length).candidates;
  const [now] = await asked.model.optionsAfter(ids);
  if (!recorded?.piece || !now || recorded.id === null || recorded.id === now.id) return null;
  const mattered = greedyFaulty
    ? !recorded.chosen && fault.judge(byteText(recorded.piece)) !== true
    : recorded.chosen;
  if (!mattered) return null;
  return {
    cause: 'unknown',
    summary:
      `The model is torn between ${quotePiece(recorded.piece)} and ${quotePiece(now.piece)}: ` +
      'asked again, it ranks them the other way round, so temperature 0 settles nothing.',
  };
}

/** Another build with the same probabilities proves as much, but a maintainer must be told. */
async function otherBuildClause({ turn, evidence, context }: AskedTurn): Promise<string> {
  const model = asString(evidence.requestBody?.model);
  const now = (await detectServer(context.upstream, model, context.signal).catch(() => undefined))?.facts
    .server;
  const [own, other] = [turn.server, now].map((server) =>
    [SERVER_NAMES[server?.flavor ?? 'unknown'], server?.build].filter(Boolean).join(' '),
  );
  return own && other && !other.startsWith(own)
    ? ` The experiment ran on ${quote(other)}, and the turn on ${quote(own)}.`
    : '';
}

/** Recovery can move a finding to its token, and so change its ID. */
function findAgain({ findings }: AnalysedTurn, old: Finding): Finding | undefined {
  const alike = findings.filter(
    ({ rule, call, argument }) => rule === old.rule && call === old.call && argument === old.argument,
  );
  return alike.find(({ token }) => token === old.token) ?? alike[0];
}

/** Goes on to the end of the call where the first few tokens lack the fault. */
async function goOn(
  asked: AskedTurn,
  finding: Finding,
  fault: Fault,
  ids: number[],
  settings: JsonObject,
): Promise<{ text: string; ending: Ending }> {
  const { turn, dialect } = asked;
  const start = ids.length;
  const text = await continueText(asked, ids, [], settings, RUN_TOKENS + (finding.token ?? start) - start);
  const ends = [turn.server?.eosToken, ...(dialect?.endOfTurn ?? [])];
  const judge = (written: string): Ending => {
    const faulty = fault.judge(byteText(written));
    if (faulty) return 'faulty';
    // An override is no more than the lack of the favourite, which only a penalty could also explain.
    const isOverride = ruleById(finding.rule)?.findsForcedTokens && distortingSettings(settings).length === 0;
    if (isOverride && faulty === false) return 'right';
    const ended = ends.some((end) => end && written.endsWith(end));
    return endingOf(turn, finding, { offset: turn.tokens.at(start).start, written, ended });
  };
  const ending = judge(text);
  if (ending !== 'cut') return { text, ending };
  return {
    text,
    ending: judge(await continueText(asked, ids, [], settings, tokensToEnd(turn, finding, start))),
  };
}

/** Gives only the finding where the model did not write it at a known token. */
export async function prove(asked: AskedTurn, chosen: Finding): Promise<TokenProof | { finding: Finding }> {
  const { context } = asked;
  await recoverBefore(asked, chosen.token === null ? asked.turn.tokens.count : chosen.token + 1);
  const { turn } = asked;
  const finding = findAgain(turn, chosen);
  if (finding === undefined)
    throw new Failure('not-possible', 'The finding is gone now that the withheld tokens are known.');
  if (finding.token === null || !isProvable(finding)) return { finding };

  const start = characterStart(asked, forcedStart(asked.open.analysis.ruleContext(), finding.token));
  const ids = asked.idsBefore(start);
  await asked.confirmServer(ids);
  const fault = new Fault(turn, finding, start);
  const length = RUN_TOKENS + finding.token - start;
  const { lead, text } = happened(asked, start, length);
  const run = async (label: string, settings: JsonObject, done: number): Promise<Run & { shown: Shown }> => {
    context.onProgress?.(label, done);
    const odds = await faultOdds(asked, fault, ids, settings);
    const { text: written, ending } = await goOn(asked, finding, fault, ids, settings);
    return { ending, odds, shown: { ...runOf(label, written, ending), odds } };
  };
  const own = await run("No grammar, the turn's sampler", ownSampler(asked), 0);
  const greedy = await run('No grammar, no penalties, temperature 0', GREEDY, 0.5);
  const runs = [{ label: 'What happened', text, faulty: true }, own.shown, greedy.shown];
  const byItself = greedy.ending === 'faulty';
  const isForced = [start, finding.token].some((index) => isForcedByBudget(turn, index));
  const isFinal = isForced && distortingSettings(turn.settings).length === 0;
  const verdict =
    (isFinal ? FORCED_BY_BUDGET : isForced ? MAYBE_BUDGET : null) ??
    (await tieVerdict(asked, fault, ids, byItself)) ??
    (byItself
      ? (unshownVerdict(turn) ?? modelVerdict(asked, finding))
      : samplerVerdict(asked, start, own, greedy.ending));
  const record: ExperimentRecord = {
    type: 'experiment',
    kind: 'proof',
    started: new Date().toISOString(),
    token: start,
    findingToken: finding.token,
    lead,
    runs,
    cause: verdict.cause,
    summary:
      verdict.summary + (asked.evidence.log.onlyLikely ? ONLY_LIKELY : '') + (await otherBuildClause(asked)),
  };
  return { record, finding, rightWithoutGrammar: own.ending === 'right', isFinal };
}
