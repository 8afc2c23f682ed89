/** Looks for a fix among a proof's changes. One counts only if the check that failed passes under its hooks. */
import { isDeepStrictEqual } from 'node:util';
import { isFailure } from '../../base/failure';
import { missingFromPrompt } from '../../rules/turn/missing-from-prompt';
import type { HookSpec } from '../../trace/fix';
import { isFault } from '../../turn/summary';
import type { Finding } from '../../turn/types';
import { changesFor } from '../proof/changes';
import type { Change, Suspect } from '../proof/suspect';
import { findCulprit } from '../proof/refusal/culprit';
import { RefusalProbe } from '../proof/refusal/probe';
import { requestOf } from '../trials/request';
import type { TrialRunner } from '../trials/runner';
import { CHECK_IDS, CHECK_TITLES, type CheckId, OF_REPLIES, type Results } from './checks';
import type { Examination } from './examine';

type HookChange = Change & { hooks: HookSpec[] };

export interface TreatmentStep {
  change: HookChange;
  /** The check that it was tried for, and all those that it put right. */
  target: CheckId;
  cured: CheckId[];
}

/** Causes come before what follows from them. No hook changes what the other checks look at. */
const TREATED: CheckId[] = ['tools', 'calls', 'results', 'sampler', ...OF_REPLIES];

const hasError = (findings: Finding[] = []): boolean => findings.some(({ severity }) => severity === 'error');

export class Treatment {
  /** Both grow as it runs, so that a search that is stopped keeps what it has. */
  readonly steps: TreatmentStep[] = [];
  /** The checks that were run again under all the steps. */
  results: Results = {};

  constructor(
    private readonly runner: TrialRunner,
    private readonly untreated: Examination,
  ) {}

  async run(): Promise<void> {
    let current = this.untreated;
    const tried = new Set<string>();
    for (;;) {
      const [fault] = TREATED.flatMap((id) =>
        (current.results[id]?.findings ?? [])
          .filter((finding) => isFault(finding) && !tried.has(faultKey(id, finding)))
          .map((finding) => ({ id, finding })),
      );
      if (fault === undefined) return;
      tried.add(faultKey(fault.id, fault.finding));
      current = (await this.cure(current, fault.id, fault.finding)) ?? current;
    }
  }

  private async cure(before: Examination, id: CheckId, finding: Finding): Promise<Examination | undefined> {
    const { context } = this.runner;
    for await (const offered of this.changes(before, id, finding)) {
      const hooks = offered.hooks.filter(
        (spec) => !before.hooks.some((other) => isDeepStrictEqual(spec, other)),
      );
      if (hooks.length === 0) continue;
      const change = { ...offered, hooks };
      context.onProgress?.(
        `Trying a fix for “${CHECK_TITLES[id]}”: ${change.label.replaceAll('`', '')}`,
        null,
      );
      const after = before.under(change.hooks);
      try {
        await after.check([id]);
        if (!isCured(id, finding, after.results)) continue;
        // A fix must not cost the calls that came, and it may cure what failed elsewhere.
        await after.check(
          TREATED.filter((other) => !OF_REPLIES.includes(other) || needsReply(other, before)),
        );
      } catch (error) {
        // The change did not take effect, or the server refuses it.
        if (
          !context.signal.aborted &&
          (isFailure(error, 'not-possible') || isFailure(error, 'server-refused'))
        )
          continue;
        throw error;
      }
      const results = { ...this.results, ...after.results };
      if (isWorse({ ...this.untreated.results, ...this.results }, after.results)) continue;
      const cured = CHECK_IDS.filter(
        (other) => other === id || isBetter(other, before.results, after.results),
      );
      this.steps.push({ change, target: id, cured });
      this.results = results;
      return after;
    }
    return undefined;
  }

  private async *changes(examined: Examination, id: CheckId, finding: Finding): AsyncGenerator<HookChange> {
    const { first, pairs } = examined;
    const pair = pairs[id] ?? pairs.call;
    const replies = pair ? [pair.streamed, pair.unstreamed] : [];
    // Replies are asked for at temperature 0, so only the first request shows the user's own settings.
    const turn =
      id === 'sampler' ? first : (replies.find(({ findings }) => findings.includes(finding)) ?? replies[0]);
    if (turn === undefined) return;
    const isOfReply = OF_REPLIES.includes(id);
    const suspect: Suspect = {
      turn,
      // What the server refuses of a conversation is missing from the prompt too.
      finding:
        !isOfReply && finding.cause === 'template' ? { ...finding, rule: missingFromPrompt.id } : finding,
      request: requestOf(turn),
      settings: { ...turn.server?.defaults, ...turn.settings },
      ...{ isInTokens: false, wasDrafted: false },
    };
    if (isOfReply) yield* this.rewrites(suspect);
    for (const change of await changesFor(suspect, this.runner))
      if (change.hooks && !change.isGuess && (isOfReply || change.layer === finding.cause)) yield change;
  }

  private async *rewrites({ request, turn, finding }: Suspect): AsyncGenerator<HookChange> {
    const isRefusal =
      request.recorded?.failure !== undefined && turn.text === '' && finding.kind !== 'context';
    const probe = isRefusal ? RefusalProbe.of(this.runner, request) : undefined;
    const hooks = probe && (await findCulprit(await probe.shortened()))?.hooks;
    if (hooks === undefined) return;
    // Their options name the user's tools, and the label is published.
    const names = hooks.map(({ hook }) => `\`${hook}\``).join(' and ');
    yield { layer: finding.cause, label: `The request rewritten by ${names}`, hooks };
  }
}

/** Probes may share a fault, and what did not cure it in one is not tried in the next. */
function faultKey(id: CheckId, { rule, kind }: Finding): string {
  return [OF_REPLIES.includes(id) ? 'reply' : id, rule, kind].join();
}

function needsReply(id: CheckId, { results }: Examination): boolean {
  return id === 'call' || (results[id] !== undefined && results[id].status !== 'passed');
}

/** The sampler's check holds a finding for each setting, and some servers never show enough for it to pass. */
function isCured(id: CheckId, { kind }: Finding, results: Results): boolean {
  const { status, findings = [] } = results[id] ?? {};
  return id === 'sampler'
    ? !findings.some((other) => other.kind === kind && isFault(other))
    : status === 'passed';
}

function isBetter(id: CheckId, before: Results, after: Results): boolean {
  const [was, is] = [before[id]?.status, after[id]?.status];
  return is !== undefined && is !== was && (was === 'fault' || (was === 'not-checked' && is === 'passed'));
}

function isWorse(before: Results, after: Results): boolean {
  const losesCall = before.call?.status === 'passed' && after.call?.status !== 'passed';
  return (
    losesCall || CHECK_IDS.some((id) => before[id]?.status === 'passed' && hasError(after[id]?.findings))
  );
}
