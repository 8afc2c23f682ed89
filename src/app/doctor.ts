/** Is this set-up healthy? */
import { isServerFailure, publicAddress, type Upstream } from '../backends/client';
import { Failure, failureWhile } from '../base/failure';
import { asString, type JsonObject } from '../base/json';
import { quote } from '../base/quote';
import { Allowance, MAX_REQUESTS, MAX_REQUESTS_FOR_FIX } from '../experiments/doctor/allowance';
import { sharedCauses } from '../experiments/doctor/causes';
import { type Check, CHECK_IDS, CHECK_TITLES, notChecked } from '../experiments/doctor/checks';
import { Examination } from '../experiments/doctor/examine';
import { Requests } from '../experiments/doctor/requests';
import { Treatment } from '../experiments/doctor/treat';
import { TrialRunner } from '../experiments/trials/runner';
import { earlierFix, saveFix } from '../hooks/fix-file';
import { markdown } from '../report/markdown';
import { SERVER_NAMES } from '../trace/records';
import type { SetUpCheck } from '../trace/set-up-check';
import { isFault } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { fixOf } from '../view/fixes';
import { diagnosisDocument, fixSummaryOf, summaryOf } from '../view/wording/doctor';
import { captureActivity } from './agent-activity';
import type * as api from './api';
import type { Control } from './experiments/experiment';
import { readCheck, saveCheck } from './saved-checks';
import { saveTemplate } from './template-file';

export interface DoctorInput {
  upstream: Upstream;
  /** For a server with several. It replaces the request's. */
  model?: string;
  /** With it, only its own tools and prompt are used. */
  request?: JsonObject;
  /** The folder that an agent is recorded into. The doctor's calls wait for that agent. */
  capture?: string;
  /** The file that gets the fix, if one is found. */
  saveFix?: string;
}

/** `markdown` is fit to paste into an issue, unlike `findings`, which can quote the request and the reply. */
export type Diagnosis = Omit<api.Diagnosis, 'findings' | keyof SetUpCheck> &
  SetUpCheck & { findings: Finding[] };

/** Never one of several, since loading a model could evict the one in use. */
async function onlyModel(runner: TrialRunner): Promise<string | undefined> {
  const { backend, facts } = await runner.server();
  if (facts.server.template !== undefined && !facts.router) return undefined;
  const { models } = await backend.probe(runner.context.upstream, facts, undefined);
  if (models.length <= 1) return models[0];
  const listed = models.slice(0, 10).map((name) => quote(name));
  throw new Failure('bad-input', `The server has several models. Name one, such as ${listed.join(', ')}.`);
}

/** Probes may share a fault, and their findings an ID. */
function findingsOf(checks: Check[]): Finding[] {
  const all = checks.flatMap(({ id, findings }) =>
    findings.map((finding) => ({
      ...finding,
      id: `${id}:${finding.id}`,
      under: findings.some((other) => other.id === finding.under) ? `${id}:${finding.under ?? ''}` : null,
    })),
  );
  const distinct = all.filter(({ message }, at) => all.findIndex((one) => one.message === message) === at);
  return distinct.toSorted((a, b) => Number(isFault(b)) - Number(isFault(a)));
}

/** The model's folder may be private. */
function serverOf(turn: AnalysedTurn | undefined): SetUpCheck['server'] {
  const { flavor = 'unknown', build, model } = turn?.server ?? {};
  const format = asString(turn?.settings.chat_format);
  return { name: SERVER_NAMES[flavor] ?? undefined, build, model: model?.replace(/^.*[\\/]/s, ''), format };
}

export async function doctor(
  { upstream, model, request, capture, saveFix: fixPath }: DoctorInput,
  control: Control,
): Promise<Diagnosis> {
  const given = model ?? asString(request?.model);
  // A bad request is refused before the server is asked anything.
  let requests = new Requests(request, given);
  if (fixPath !== undefined) earlierFix(fixPath);
  const started = new Date().toISOString();
  const allowance = new Allowance();
  const agentIsBusy = capture === undefined ? undefined : captureActivity(capture);
  const context = { ...control, agentIsBusy, upstream: { ...upstream, onRequest: allowance.spend } };
  const runner = new TrialRunner(context, { asksOnce: true });
  const only = given === undefined ? await onlyModel(runner) : undefined;
  if (only !== undefined) requests = new Requests(request, only);

  const examination = new Examination(runner, requests, allowance);
  await examination.run().catch((error: unknown) => {
    if ((control.signal.aborted || allowance.exceeded) && examination.first !== undefined) return;
    throw isServerFailure(error) && !control.signal.aborted
      ? failureWhile('Could not check.', error, error.code)
      : error;
  });
  const { results, first, sawCall } = examination;
  const cancelled = control.signal.aborted && CHECK_IDS.some((id) => results[id] === undefined);
  const checked = CHECK_IDS.map((id) => ({
    id,
    title: CHECK_TITLES[id],
    ...(results[id] ??
      notChecked(cancelled ? 'Cancelled.' : `The limit of ${MAX_REQUESTS} requests was reached.`)),
  }));

  const treatment = new Treatment(runner, examination);
  allowance.renewForFix();
  const stopped = await treatment.run().catch((error: unknown) => {
    if (control.signal.aborted) return 'The search for a fix was cancelled.';
    if (allowance.exceeded)
      return `The search for a fix reached its limit of ${MAX_REQUESTS_FOR_FIX} requests.`;
    if (isServerFailure(error)) return 'The server failed during the search for a fix.';
    throw error;
  });
  const { steps } = treatment;
  const roots = sharedCauses(results, steps);
  const checks = checked.map(({ id, title, status, detail }) => ({
    ...{ id, title, status, detail },
    ...{ sameCauseAs: roots.get(id) ?? null, withFix: treatment.results[id]?.status ?? null },
  }));
  const ofRoots = checked
    .filter(({ id }) => !roots.has(id))
    .flatMap(({ findings }) => findings.filter(isFault));
  const hooks = steps.flatMap(({ change }) => change.hooks);
  const { facts } = await runner.server(asString(requests.base.model));
  const check: SetUpCheck = {
    started,
    summary: (cancelled ? 'Cancelled. ' : '') + summaryOf(checks, sawCall),
    server: serverOf(first),
    checks,
    advice: [...new Set(ofRoots.flatMap(({ advice }) => advice ?? []))],
    fix:
      hooks.length > 0
        ? fixOf(hooks, facts.loadsByName ? asString(requests.base.model) : facts.server.model)
        : null,
    fixSummary: [
      fixSummaryOf(
        steps.map(({ change }) => change),
        checks,
        stopped !== undefined,
      ),
      stopped,
    ]
      .join(' ')
      .trim(),
  };
  const fixFile = check.fix && fixPath !== undefined ? fixPath : null;
  if (check.fix && fixFile !== null) saveFix(fixFile, check.fix);
  const template = steps.find(({ change }) => change.template)?.change.template;
  return {
    healthy: !cancelled && sawCall && checks.every(({ status }) => status !== 'fault'),
    cancelled,
    ...check,
    findings: findingsOf(checked),
    markdown: markdown(diagnosisDocument(check)),
    fixFile,
    templateFile: template && fixFile !== null ? saveTemplate(fixFile, template) : null,
    // A check that was cut short must not replace a whole one.
    saved: cancelled ? null : saveCheck(check, first?.server ?? null, publicAddress(upstream.url)),
  };
}

export function savedDiagnosis({
  file,
}: {
  file: string;
}): (SetUpCheck & Pick<Diagnosis, 'markdown' | 'saved'>) | undefined {
  const check = readCheck(file);
  return check && { ...check, markdown: markdown(diagnosisDocument(check)), saved: file };
}
