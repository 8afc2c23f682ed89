/** Ends a proof with trials of the whole request. They need nothing else, so they serve any finding on any server. */
import { errorMessage, Failure } from '../../base/failure';
import { asString } from '../../base/json';
import { capabilitiesOf } from '../../trace/capabilities';
import type { ExperimentRecord, ServerRecord } from '../../trace/records';
import { isProvable } from '../../turn/summary';
import type { Cause, Finding } from '../../turn/types';
import { countText } from '../../view/wording/rates';
import type { TaskContext } from '../asked-turn';
import { lastingSettings } from '../continue';
import { isSameFault } from '../trials/judge';
import { requestOf } from '../trials/request';
import { TrialRunner } from '../trials/runner';
import { isBetter } from '../trials/statistics';
import type { OpenTurn } from '../turn-file';
import { changesFor, type Suspect } from './changes';
import { endingOf } from './raw-text';
import { noCure, remedyOf } from './remedies';
import { type Arm, type Cure, Search } from './search';

export type Verdict = Required<Pick<ExperimentRecord, 'cause' | 'summary'>>;

/** What going on from the finding's token has shown. */
export interface TokenProof {
  record: ExperimentRecord;
  /** Recovery may have moved it. */
  finding: Finding;
  /** With no grammar and nothing else changed, the call came out right. */
  rightWithoutGrammar: boolean;
  /** No trial can add to the verdict. */
  isFinal?: boolean;
}

const SHOWN_LENGTH = 200;
const unknown = (summary: string): Verdict => ({ cause: 'unknown', summary });

/** Faults that need no cure to be placed, since both what goes into the layer and what comes out of it are seen. */
function seenVerdict({ finding }: Suspect, { baseline }: Search): Verdict | undefined {
  const turn = baseline.example;
  const again = turn?.findings.find((other) => isSameFault(finding, other));
  if (!turn || !again) return undefined;
  const count = `It came again in ${countText(baseline)}.`;
  if (again.rule === 'missing-from-prompt' && again.cause !== 'unknown')
    return { cause: again.cause, summary: `The request holds what the server's prompt lacks. ${count}` };
  if (again.cause !== 'parser') return undefined;
  return endingOf(turn, again, { offset: 0, written: turn.text, ended: true }) === 'right'
    ? { cause: 'parser', summary: `Read without the server's parser, the model's text is right. ${count}` }
    : undefined;
}

/** At temperature 0 a sampler only takes the best that is left. To drop a penalty is a cure of its own. */
const dropsPenalty = ({ change }: Cure): boolean =>
  change.layer === 'sampler' && !('temperature' in (change.set ?? {}));

/** Of cures in several layers, the one that names the cause, if any does. */
function decidingCure(cures: readonly Cure[]): Cure | undefined {
  const [limit, penalty] = [
    cures.find(({ change }) => change.set?.max_tokens !== undefined),
    cures.find(dropsPenalty),
  ];
  // A limit that the reply ran into is the fault itself. Other changes only happen to make the reply shorter.
  if (!limit || !penalty) return limit;
  // But a penalty can talk a model out of its call, and room to finish the talk does not bring the call back.
  const calls = ({ arm }: Cure): boolean => arm.example?.outcome === 'called';
  return calls(penalty) && !calls(limit) ? penalty : undefined;
}

function verdictOf(suspect: Suspect, search: Search, atToken: TokenProof | undefined): Verdict {
  const { baseline, cures, arms } = search;
  const { cause = 'unknown', summary = '' } = atToken?.record ?? {};
  const after = (more: string): string => `${summary} ${more}`.trim();
  const samplerArms = arms.filter(({ change }) => change.layer === 'sampler');
  const isRefuted =
    cause === 'sampler' && samplerArms.length > 0 && samplerArms.every((arm) => arm.faults + arm.others > 0);
  if (isRefuted) return unknown(after('Yet no change to the sampler alone made the call right.'));
  // A model is not at fault for going wrong after a broken history.
  const excusesModel = cause === 'model' && cures.some(({ change }) => change.layer === 'client');
  const rival = cures.find(dropsPenalty);
  if (cause === 'grammar' && rival)
    return unknown(
      `The call is right with no grammar, and also with ${rival.change.label}, so no one layer is to blame.`,
    );
  if (cause !== 'unknown' && !excusesModel) return { cause, summary };

  const seen = seenVerdict(suspect, search);
  if (seen) return seen;
  const layers = new Set<Cause>(cures.map(({ change }) => change.layer));
  if (layers.size > 0 && atToken?.rightWithoutGrammar && suspect.finding.cause === 'grammar')
    layers.add('grammar');
  const cure = layers.size === 1 ? cures[0] : decidingCure(cures);
  if (cure)
    return {
      cause: cure.change.layer,
      summary: `One change alone makes the reply right. ${cure.change.label}: the fault came in ${countText(cure.arm)}, against ${countText(cure.against)}.`,
    };
  if (layers.size > 1)
    return unknown(
      after(`A change to the ${[...layers].join(' or the ')} cures it, so no one layer is to blame.`),
    );
  return unknown(
    after(
      baseline.faults === 0
        ? `The same request had the fault in ${countText(baseline)}, so trials cannot tell.`
        : `The same request had the fault in ${countText(baseline)}, and no single change was shown to cure it.`,
    ),
  );
}

function runOf({ change, faults, others, trials, example }: Arm): ExperimentRecord['runs'][number] {
  const aside = others > 0 ? ` (${others} cut or broken in another way)` : '';
  return {
    label: change.label.replaceAll('`', '') + aside,
    text: example?.text.slice(-SHOWN_LENGTH).toWellFormed() ?? '',
    faulty: faults + others > 0,
    faults: faults + others,
    trials,
  };
}

function mayKeepSettings(server: ServerRecord | null): boolean {
  const can = capabilitiesOf(server);
  return server !== null && can.has('streamed-probabilities') && !can.has('forgets-settings');
}

function emptyProof({ turn, finding }: Omit<Suspect, 'settings'>): ExperimentRecord {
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

/** If it is cancelled or loses the server, it gives what it has, and says so. */
export async function proveByTrials(
  open: OpenTurn,
  finding: Finding,
  context: TaskContext,
  atToken?: TokenProof,
): Promise<ExperimentRecord> {
  if (atToken?.isFinal) return atToken.record;
  const turn = open.analysis.result();
  const { requestBody } = open.analysis.evidence;
  const request = requestOf(turn);
  const record = atToken?.record ?? emptyProof({ turn, finding, request });
  const runner = new TrialRunner(context);
  const { server } = (await runner.server(asString(requestBody?.model))).facts;
  const keepsSettings = [turn.server, server].find(mayKeepSettings);
  const lasting = (fields = {}): string[] =>
    keepsSettings ? lastingSettings({ ...turn, server: keepsSettings }, fields) : [];
  const [kept] = lasting(requestBody);
  if (kept !== undefined) {
    const why = `The request is not run again, since this server would keep its ${kept} for later ones.`;
    if (!atToken) throw new Failure('not-possible', why);
    return { ...record, remedies: [{ summary: why, faults: 0, trials: 0 }] };
  }

  const suspect: Suspect = { turn, finding, request, settings: { ...server.defaults, ...turn.settings } };
  const changes = changesFor(suspect, atToken !== undefined).filter(({ set }) => lasting(set).length === 0);
  const search = new Search(runner, suspect, changes);
  const odds = record.cause === 'sampler' ? record.runs[1]?.odds : undefined;
  const greedy = odds === undefined ? undefined : changes.findLast(({ layer }) => layer === 'sampler');
  const stopped = await search.run(greedy).then(
    () => undefined,
    (error: unknown) => {
      const isExpected = context.signal.aborted || error instanceof Failure;
      if (!isExpected || (!atToken && runner.count === 0)) throw error;
      return context.signal.aborted
        ? 'The trials were cancelled.'
        : `The trials stopped. ${errorMessage(error)}`;
    },
  );

  // A layer that was not tried yet might have cured it too.
  const verdict = stopped
    ? { cause: record.cause ?? 'unknown', summary: `${record.summary} ${stopped}`.trim() }
    : verdictOf(suspect, search, atToken);
  const isRare = search.cures.some(
    ({ arm, against }) => against.faults < against.trials && !isBetter(arm, against),
  );
  const isOfCause = ({ change }: Cure): number => Number(change.layer === verdict.cause);
  const remedies = search.cures
    .toSorted((a, b) => isOfCause(b) - isOfCause(a))
    .map((cure) => remedyOf(cure, isRare ? odds : undefined));
  if (remedies.length === 0 && !stopped)
    remedies.push(noCure(search, turn, finding, verdict.cause, atToken?.record.token));
  const arms = [search.baseline, ...search.arms].filter(({ trials }) => trials > 0);
  const isSettled = verdict.cause !== 'unknown' && verdict.cause === record.cause;
  return { ...record, ...verdict, runs: [...record.runs, ...(isSettled ? [] : arms.map(runOf))], remedies };
}
