/**
 * A turn as a report's records. Each record and each field is named here, so one that is not stays out of every
 * report. To add one, build it below and send each of its texts through the `Filter` method for that kind of text.
 */
import { analyseRecords, type TurnAnalysis } from '../analysis/analyse';
import { exportedId } from '../analysis/exported';
import { isDefined } from '../base/json';
import { capabilitiesOf } from '../trace/capabilities';
import {
  type GrammarRecord,
  header,
  type LogRecord,
  SERVER_NAMES,
  type ServerRecord,
  type TraceRecord,
} from '../trace/records';
import type { Evidence } from '../turn/evidence';
import type { AnalysedTurn, Finding } from '../turn/types';
import { applyCuts } from './allowed/markup';
import { exportExperiment, timeOf } from './export-experiment';
import { exportFindings } from './export-findings';
import { exportTokens } from './export-tokens';
import { exportVerdicts } from './export-verdicts';
import type { Exporting, Filter } from './filter';

/** A report has no frames, so it names the make that only they gave away. */
function exportServer(
  { server, serverMake, context }: AnalysedTurn,
  filter: Filter,
): ServerRecord | undefined {
  if (server === null && SERVER_NAMES[serverMake] === null) return undefined;
  const { model, build, template, eosToken, defaults } = server ?? {};
  return {
    ...{ type: 'server', flavor: serverMake, capabilities: [...capabilitiesOf(server)] },
    contextSize: context.size ?? undefined,
    model: model && filter.model(model),
    build: build && filter.product(build),
    template: template && filter.template(template),
    eosToken: eosToken && filter.output([eosToken]).join(''),
    defaults: defaults && filter.settings(defaults),
  };
}

/** A default report holds the grammar's verdicts in its place, unless the server said that there was none. */
function exportGrammar(grammar: GrammarRecord, { filter, redactor }: Exporting): GrammarRecord | undefined {
  const { type, source, text, lazy, triggers, generationPrompt } = grammar;
  if (!filter.isWhole) return text === '' ? { type, source, text, lazy, triggers: [] } : undefined;
  return {
    ...{ type, source, lazy, text: filter.grammar(text) },
    triggers: triggers.map(({ kind, value, token }) => ({ kind, token, value: redactor.text(value) })),
    generationPrompt: generationPrompt && redactor.text(generationPrompt),
  };
}

function exportLog({ requests, warnings }: LogRecord, filter: Filter): LogRecord {
  return {
    ...{ type: 'log', requests },
    warnings: warnings.map(({ kind, count, line, text, names, tokens, milliseconds, size }) => ({
      ...{ kind, count, line, tokens, milliseconds, size },
      ...{ text: filter.error(text), names: names?.map(filter.error) },
    })),
  };
}

function* contextRecords(
  turn: AnalysedTurn,
  evidence: Evidence,
  exporting: Exporting,
): Generator<TraceRecord | undefined> {
  const { filter } = exporting;
  const { request, prompt } = turn;
  const { grammar, status } = evidence;
  const { started, label } = turn.header ?? {};
  yield header('export', { started: timeOf(started), label: label && filter.label(label) });
  if (request) yield filter.request(request);
  yield exportServer(turn, filter);
  if (evidence.logSummary) yield exportLog(evidence.logSummary, filter);
  if (status !== null) yield { type: 'response', status };
  // The end of the prompt may hold a prefilled answer, and the grammar's record has it.
  yield { type: 'settings', values: filter.settings({ ...turn.settings, generation_prompt: undefined }) };
  if (grammar) yield exportGrammar(grammar, exporting);
  const text = prompt === null ? undefined : filter.prompt(prompt);
  if (text !== undefined) yield { type: 'prompt', text };
}

function* replyRecords(turn: AnalysedTurn, evidence: Evidence, exporting: Exporting): Generator<TraceRecord> {
  const { filter, redactor } = exporting;
  const { reply, rawText, log, garbage } = evidence;
  const { finishReason } = reply.message;
  yield* exportTokens(turn, evidence, exporting);
  if (rawText !== '' && !log.hasObserved) {
    const cuts = redactor.cuts(turn.text, false, [...filter.reply.cuts, ...redactor.cutOff(turn.text)]);
    yield { type: 'text', text: applyCuts(turn.text, cuts, redactor.placeholderOf) };
  }
  yield {
    type: 'reply',
    ...{ parsed: reply.started, streamed: reply.streamed, raw: reply.raw, postSampling: reply.postSampling },
    ...{
      count: log.count,
      numbered: log.positionsExact,
      drafted: reply.drafted || undefined,
      callsAsText: turn.calls[0]?.readByAgent,
      tokensPerSecond: reply.tokensPerSecond ?? undefined,
      promptTokens: turn.usage.prompt,
      neededTokens: turn.usage.needed,
    },
    ...{
      finishReason: finishReason === null ? undefined : filter.code(finishReason),
      statedFinish: reply.statedFinish,
    },
    errors: reply.errors.map(filter.error),
    garbage: garbage.map((quoted) => `\`${filter.error(quoted.replaceAll('`', ''))}\``),
    breaches: [...reply.breaches].map(([message, call]) => ({
      message: filter.sentence(message),
      call: call ?? undefined,
    })),
  };
  const { t, reason = 'stopped', message } = turn.end ?? {};
  yield { type: 'end', t, reason, message: message && filter.error(message) };
}

/** What was said about the turn. It may quote only what the other records have let through, so it is built last. */
function* remarkRecords(turn: AnalysedTurn, evidence: Evidence, filter: Filter): Generator<TraceRecord> {
  for (const { code, message } of evidence.notes)
    yield { type: 'note', code: filter.code(code), message: filter.sentence(message) };
  for (const [index, reason] of evidence.gapReasons)
    yield { type: 'gap', index, reason: filter.sentence(reason) };
  for (const experiment of turn.experiments) {
    const at = turn.findings.findIndex(({ id }) => id === experiment.findingId);
    const rule = turn.findings[at]?.rule;
    yield exportExperiment(experiment, rule && exportedId(filter.code(rule), at), filter);
  }
}

/** The position that a report shows with its candidates and its grammar rule. A fault with none has its first consequence's. */
export function faultyToken({ tokens, findings }: AnalysedTurn, finding: Finding | undefined): number | null {
  if (finding === undefined) return null;
  const own = finding.token ?? (finding.range ? tokens.indexAt(finding.range.start) : null);
  return own ?? findings.find(({ under, token }) => under === finding.id && token !== null)?.token ?? null;
}

export function exportTrace(
  { evidence, options }: TurnAnalysis,
  turn: AnalysedTurn,
  reported: Finding | undefined,
  exporting: Exporting,
): TraceRecord[] {
  const { filter } = exporting;
  const records = [
    ...contextRecords(turn, evidence, exporting),
    ...replyRecords(turn, evidence, exporting),
  ].filter(isDefined);
  // What a default report leaves out may be what showed the dialect.
  const chosenDialect = filter.isWhole ? options.dialect : turn.dialect;
  const read = (): AnalysedTurn => analyseRecords(records, { dialect: chosenDialect });
  const verdicts = turn.grammar?.text && exportVerdicts(turn, read(), faultyToken(turn, reported), filter);
  if (verdicts) records.push(verdicts);
  for (const record of remarkRecords(turn, evidence, filter)) records.push(record);
  records.push({ type: 'findings', chosenDialect, list: exportFindings(turn, read(), exporting) });
  return records;
}
