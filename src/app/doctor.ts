/** Is this set-up healthy? */
import { isServerFailure, type Upstream } from '../backends/client';
import { Failure, failureWhile } from '../base/failure';
import { asString, type JsonObject } from '../base/json';
import { quote } from '../base/quote';
import { Allowance, MAX_REQUESTS } from '../experiments/doctor/allowance';
import { type Check, CHECK_TITLES, type CheckId, notChecked } from '../experiments/doctor/checks';
import { Examination } from '../experiments/doctor/examine';
import { Requests } from '../experiments/doctor/requests';
import { TrialRunner } from '../experiments/trials/runner';
import { markdown } from '../report/markdown';
import { SERVER_NAMES } from '../trace/records';
import { isFault } from '../turn/summary';
import type { AnalysedTurn, Finding } from '../turn/types';
import { type CheckedServer, diagnosisDocument, summaryOf } from '../view/wording/doctor';
import { captureActivity } from './agent-activity';
import type { Control } from './experiments/experiment';

export interface DoctorInput {
  upstream: Upstream;
  /** For a server with several. It replaces the request's. */
  model?: string;
  /** With it, only its own tools and prompt are used. */
  request?: JsonObject;
  /** The folder that an agent is recorded into. The doctor's calls wait for that agent. */
  capture?: string;
}

export interface Diagnosis {
  /** It ran to its end, saw a call and found no fault. `checks` says what could not be checked. */
  healthy: boolean;
  cancelled: boolean;
  summary: string;
  server: CheckedServer;
  /** Fit to paste into an issue, unlike `findings`, which can quote the request and the reply. */
  markdown: string;
  checks: Omit<Check, 'findings'>[];
  findings: Finding[];
}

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
function serverOf(turn: AnalysedTurn | undefined): CheckedServer {
  const { flavor = 'unknown', build, model } = turn?.server ?? {};
  const format = asString(turn?.settings.chat_format);
  return { name: SERVER_NAMES[flavor] ?? undefined, build, model: model?.replace(/^.*[\\/]/s, ''), format };
}

export async function doctor(
  { upstream, model, request, capture }: DoctorInput,
  control: Control,
): Promise<Diagnosis> {
  const given = model ?? asString(request?.model);
  // A bad request is refused before the server is asked anything.
  let requests = new Requests(request, given);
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
  const ids = Object.keys(CHECK_TITLES) as CheckId[];
  const cancelled = control.signal.aborted && ids.some((id) => examination.results[id] === undefined);
  const checks = ids.map((id) => ({
    id,
    title: CHECK_TITLES[id],
    ...(examination.results[id] ??
      notChecked(cancelled ? 'Cancelled.' : `The limit of ${MAX_REQUESTS} requests was reached.`)),
  }));
  const summary = (cancelled ? 'Cancelled. ' : '') + summaryOf(checks, examination.sawCall);
  const diagnosis = {
    healthy: !cancelled && examination.sawCall && checks.every(({ status }) => status !== 'fault'),
    cancelled,
    summary,
    server: serverOf(examination.first),
    checks: checks.map(({ id, title, status, detail }) => ({ id, title, status, detail })),
    findings: findingsOf(checks),
  };
  return { ...diagnosis, markdown: markdown(diagnosisDocument(diagnosis)) };
}
