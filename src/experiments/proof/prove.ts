/**
 * A proof. Where the server can, the model first goes on from the faulty token. Then the whole request is tried with one
 * thing changed at a time, which serves any finding on any server.
 */
import { errorMessage, Failure } from '../../base/failure';
import { asString } from '../../base/json';
import { plural } from '../../base/quote';
import { isOfDelivery } from '../../rules/mends';
import { ruleById } from '../../rules/registry';
import { capabilitiesOf } from '../../trace/capabilities';
import type { ExperimentRecord, ProofTrial, ServerRecord } from '../../trace/records';
import { isFault, isProvable } from '../../turn/summary';
import type { AnalysedTurn, Finding } from '../../turn/types';
import type { TaskContext } from '../asked-turn';
import { lastingSettings } from '../continue';
import { fieldsOf, requestOf } from '../trials/request';
import { TrialRunner } from '../trials/runner';
import { difference, elsewhereSentence, identityOf } from '../trials/server-identity';
import { unlessSilentOn } from '../trials/silence';
import { BLAMING_CHANCE, isBetter } from '../trials/statistics';
import { answered, caveatsOf } from '../trials/trial';
import type { OpenTurn } from '../turn-file';
import { isAtToken, proveAtToken, type TokenProof } from './at-token/ladder';
import { changesFor } from './changes';
import { proveRefusal } from './refusal/prove-refusal';
import { lastingCure, noCure, remedyOf, untriedRemedies } from './remedies';
import { type Arm, type Cure, CureSearch, SHOWN_LENGTH } from './search';
import type { Suspect } from './suspect';
import { cureOfPlainCall } from './template/plain-call';
import { isTakenOver } from './template/taken-over';
import { verdictOf } from './verdict';

/** The first fault that one request can show again. What the model wrote comes first, unless it only follows from another. */
export function firstProvable(turn: AnalysedTurn): Finding | undefined {
  const { findings } = turn;
  const checked = findings.filter(({ rule }) => ruleById(rule)?.check !== undefined);
  // Where the guard already does the template's work, a call that came as text is no news.
  const news = checked.filter((finding) => isFault(finding) && !isOfDelivery(finding));
  const own = isTakenOver(turn) && news.length > 0 ? news : checked;
  const atToken = own.filter(
    (finding) =>
      isAtToken(finding) &&
      !findings.some(({ id, rule }) => id === finding.under && ruleById(rule)?.liesIn === 'prompt'),
  );
  // While the template loses every call, what the model wrote in one is beside the point.
  const lost = own.find((finding) => finding.cause === 'template' && finding.call !== null);
  return lost ?? atToken.find(isFault) ?? own.find(isFault) ?? atToken[0];
}

function runOf({ change, faults, others, trials, example }: Arm): ExperimentRecord['runs'][number] {
  const aside = others > 0 ? ` (${others} cut or broken in another way)` : '';
  return {
    label: change.label.replaceAll('`', '') + aside,
    text: example?.text ?? '',
    faulty: faults === 0 && others > 0 ? undefined : faults > 0,
    faults: faults + others,
    trials,
  };
}

function runsOf({ baseline, arms }: CureSearch): ExperimentRecord['runs'] {
  return [baseline, ...arms].filter(({ trials, untried }) => trials > 0 && !untried).map(runOf);
}

function mayKeepSettings(server: ServerRecord | null): boolean {
  const can = capabilitiesOf(server);
  return server !== null && can.has('streamed-probabilities') && !can.has('forgets-settings');
}

function emptyProof(turn: AnalysedTurn, finding: Finding): ExperimentRecord {
  // Every provable finding at `findingToken` takes the verdict, and trials speak only of this one.
  const isAlone = !turn.findings.some(
    (other) =>
      other.token === finding.token && isProvable(other) && ![other.id, other.under].includes(finding.id),
  );
  return {
    type: 'experiment',
    kind: 'proof',
    started: new Date().toISOString(),
    token: finding.token ?? 0,
    findingToken: isProvable(finding) && isAlone ? (finding.token ?? undefined) : undefined,
    findingId: finding.id,
    lead: '',
    runs: [{ label: 'What happened', text: turn.text.slice(-SHOWN_LENGTH).toWellFormed(), faulty: true }],
    summary: '',
  };
}

/** The trials of this finding's last proof, if that was stopped and the server is still the same. */
async function savedTrials(runner: TrialRunner, { turn, finding, request }: Suspect): Promise<ProofTrial[]> {
  const { unfinished } =
    turn.experiments.findLast(({ kind, findingId }) => kind === 'proof' && findingId === finding.id) ?? {};
  if (!unfinished?.trials.length) return [];
  // Only a trial shows all that tells servers apart. The turn's own prompt keeps its place in the cache.
  const trial = await runner.run(request, { set: { max_tokens: 1 }, detailed: true });
  return difference(unfinished.server, answered(trial).server) ? [] : [...unfinished.trials];
}

async function concluded(
  runner: TrialRunner,
  search: CureSearch,
  suspect: Suspect,
  first: ExperimentRecord,
  atToken?: TokenProof,
): Promise<ExperimentRecord> {
  // The odds at the token left out a sampler that the server does not show, and that has turned out to matter.
  const hadWrongOdds = first.cause === 'sampler' && search.cures.some(({ change }) => change.isGuess);
  const record: ExperimentRecord = hadWrongOdds
    ? {
        ...first,
        cause: 'unknown',
        summary: '',
        runs: first.runs.map((run) => ({ ...run, odds: undefined })),
      }
    : first;
  const server = await runner.server(asString(fieldsOf(suspect.request.body).model));
  const { cause, summary } = verdictOf(suspect, search, record, atToken?.rightWithoutGrammar);
  const isOfCause = ({ change }: Cure): number => Number(change.layer === cause);
  const remedies = search.cures
    .toSorted((a, b) => isOfCause(b) - isOfCause(a))
    .map((cure) =>
      remedyOf(
        cure,
        suspect,
        server,
        isBetter(cure.arm, cure.against, BLAMING_CHANCE) ? undefined : atToken?.odds,
      ),
    );
  const hasCure = search.cures.some(({ change }) => !change.isLastResort);
  // While the cure may lie in a change that was not tried, it cannot be said that there is none.
  const isOpen =
    cause === 'unknown' ||
    (!hasCure && search.arms.some(({ untried, change }) => untried && change.layer === cause));
  const untried = isOpen ? untriedRemedies(search) : [];
  const needsProxy = search.cures.some(({ change }) => change.takesOver && !change.template);
  const isWayRound = remedies.length > 0 && (!hasCure || needsProxy) && untried.length === 0;
  remedies.push(...(isWayRound ? [lastingCure(suspect, cause, atToken?.record.token)] : untried));
  const isSettled = cause !== 'unknown' && cause === record.cause;
  return {
    ...record,
    cause,
    summary: [summary, ...caveatsOf(runner.history)].join(' '),
    runs: [...record.runs, ...(isSettled ? [] : runsOf(search))],
    remedies: remedies.length > 0 ? remedies : [noCure(search, suspect, cause, atToken?.record.token)],
  };
}

/** A proof that is cancelled or loses its server is `unfinished`, and names no cause. `failure` is what stopped it. */
export async function prove(
  open: OpenTurn,
  chosen: Finding,
  context: TaskContext,
): Promise<{ record: ExperimentRecord; failure?: Failure }> {
  const before = open.analysis.result();
  // The model is right to write a call's markers, so what is to prove is why the call came as text.
  const head = isOfDelivery(chosen) ? before.findings.find(({ id }) => id === chosen.under) : undefined;
  const { finding, proof: atToken } = await unlessSilentOn(before, context, (watched) =>
    proveAtToken(open, head && isOfDelivery(head) ? head : chosen, watched),
  );
  context.signal.throwIfAborted();
  const turn = open.analysis.result();
  const record = atToken?.record ?? emptyProof(turn, finding);
  if (atToken?.isFinal) return { record };

  const request = { ...requestOf(turn), allowsText: isTakenOver(turn) && !isOfDelivery(finding) };
  const fields = fieldsOf(request.body);
  const runner = new TrialRunner(context);
  const { server } = (await runner.server(asString(fields.model))).facts;
  const keeper = [turn.server, server].find(mayKeepSettings);
  const [kept] = keeper ? lastingSettings({ server: keeper }, fields) : [];
  if (kept !== undefined) {
    const why = `The request is not run again, since this server would keep its ${kept} for later ones.`;
    if (!atToken) throw new Failure('not-possible', why);
    const summary = [record.summary, elsewhereSentence(identityOf(turn.server), identityOf(server))]
      .join(' ')
      .trim();
    return { record: { ...record, summary, remedies: [{ summary: why, faults: 0, trials: 0 }] } };
  }

  const settings = { ...server.defaults, ...turn.settings };
  const suspect: Suspect = {
    turn,
    finding,
    request,
    settings,
    isInTokens: atToken !== undefined,
    wasDrafted: open.analysis.evidence.reply.drafted,
  };
  const refusal = await proveRefusal(runner, suspect);
  if (refusal?.cure) {
    const { summary, runs, cure } = refusal;
    const remedy = remedyOf(cure, suspect, await runner.server(asString(fields.model)));
    const remedies = [remedy, lastingCure(suspect, 'unknown')];
    return { record: { ...record, cause: finding.cause, summary, runs, remedies } };
  }
  if (refusal) record.summary = refusal.summary;
  const changes = await changesFor(suspect, runner);
  const search = new CureSearch(runner, suspect, changes, await savedTrials(runner, suspect));
  const hasOdds = record.cause === 'sampler' && atToken?.odds !== undefined;
  let ofPlainCall: Cure | undefined;
  try {
    await search.run(
      hasOdds ? changes.findLast(({ layer, isGuess }) => layer === 'sampler' && !isGuess) : undefined,
    );
    if (changes.some(({ takesOver }) => takesOver) && !search.cures.some(({ change }) => change.hooks))
      ofPlainCall = await cureOfPlainCall(runner, suspect);
  } catch (error) {
    const failure = !context.signal.aborted && error instanceof Failure ? error : undefined;
    const { trials } = search;
    if (!(failure ?? context.signal.aborted) || (!atToken && trials.length === 0)) throw error;
    const when = trials.length > 0 ? `after ${plural(trials.length, 'trial')}` : 'before its trials';
    const summary =
      `The proof ${failure ? 'stopped' : 'was cancelled'} ${when}, so it names no cause. ` +
      `${failure ? `${errorMessage(failure)} ` : ''}Prove it again to go on from there.`;
    const unfinished = { server: runner.identity(asString(fields.model)), trials };
    const runs = [...record.runs, ...runsOf(search)];
    return { record: { ...record, cause: 'unknown', summary, runs, remedies: [], unfinished }, failure };
  }
  const proof = await concluded(runner, search, suspect, record, atToken);
  if (ofPlainCall)
    proof.remedies?.push(remedyOf(ofPlainCall, suspect, await runner.server(asString(fields.model))));
  return { record: proof };
}
