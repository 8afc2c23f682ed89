/** A turn as records with no raw frames, so that nothing in it escapes redaction. */
import type { Evidence } from '../turn/evidence';
import type { AnalysedTurn } from '../turn/types';
import { asObject, parseJson, type JsonObject } from '../base/json';
import { header, type TraceRecord } from '../trace/records';
import { exportExperiment } from './export-experiment';
import { droppedFields, exportRequest, type ExportOptions } from './export-request';
import { exportTokens } from './export-tokens';
import type { CandidateSieve } from './redaction/candidates';
import { cutPieces, type Redactor } from './redaction/redactor';

/** Every text in which a secret can be recognised. */
export function* textsOf(turn: AnalysedTurn, evidence: Evidence): Generator<string> {
  const {
    request,
    server,
    settings,
    prompt,
    grammar,
    header: opening,
    end,
    notes,
    experiments,
    message,
  } = turn;
  const { reply, rawText, garbage, log } = evidence;
  yield* [
    request?.body ?? '',
    request?.path ?? '',
    prompt ?? '',
    turn.text,
    rawText,
    grammar?.text ?? '',
    message?.reasoning ?? '',
    message?.content ?? '',
  ];
  yield (message?.calls ?? []).map((call) => call.arguments).join('\n');
  // Tag dialects put a value on a line of its own, away from the name that gives it away.
  yield turn.calls
    .flatMap(({ values }) => values.map(({ path, text }) => `${path.at(-1) ?? ''}: ${JSON.stringify(text)}`))
    .join('\n');
  yield JSON.stringify([
    server,
    settings,
    opening,
    end,
    notes,
    experiments,
    reply.errors,
    garbage,
    grammar?.triggers,
    [...evidence.gapReasons],
    [...reply.breaches],
  ]);
  // A run's text goes on from its lead, and a secret may lie across the two.
  for (const { lead, runs } of experiments) yield* runs.map(({ text }) => lead + text);
  // A finding may quote another turn, such as a call's result.
  yield turn.findings.flatMap(({ evidence: lines }) => lines).join('\n');
  yield log.vocabulary.texts().join('\n');
}

export function exportTrace(
  turn: AnalysedTurn,
  evidence: Evidence,
  redactor: Redactor,
  options: ExportOptions,
  sieve: CandidateSieve,
): TraceRecord[] {
  const { server, grammar, prompt, end } = turn;
  const { reply, status, rawText, log } = evidence;
  const { omission } = options;
  const { text } = redactor;
  const sentence = (value: string): string => redactor.sentence(omission.withoutEchoes(value));
  const said = (value: string): string => text(omission.withoutEchoes(value));
  const optional = (value: string | undefined): string | undefined => value && text(value);
  const object = (value: JsonObject | undefined): JsonObject =>
    asObject(parseJson(redactor.json(JSON.stringify(value ?? {})))) ?? {};
  const request = exportRequest(turn, redactor, options);
  const records: TraceRecord[] = [
    header('export', { started: turn.header?.started, label: optional(turn.header?.label) }),
  ];

  if (request) records.push(request);
  if (server) {
    const { model, build, template, eosToken, defaults } = server;
    records.push({
      ...server,
      model: optional(model),
      build: optional(build),
      template: optional(template),
      eosToken: optional(eosToken),
      defaults: defaults && object(defaults),
    });
  }
  if (status !== null) records.push({ type: 'response', status });
  // The end of the prompt may hold a prefilled answer, and the grammar's record has it.
  const dropped = [...droppedFields(options), 'generation_prompt'];
  const settings = Object.entries(turn.settings).filter(([name]) => !dropped.includes(name));
  records.push({ type: 'settings', values: object(Object.fromEntries(settings)) });
  if (grammar) {
    const triggers = grammar.triggers.map((trigger) => ({ ...trigger, value: text(trigger.value) }));
    records.push({
      ...grammar,
      text: redactor.grammar(grammar.text),
      triggers,
      generationPrompt: grammar.generationPrompt && said(grammar.generationPrompt),
    });
  }
  const shownPrompt = prompt === null ? null : omission.prompt(prompt);
  if (shownPrompt !== null) records.push({ type: 'prompt', text: text(shownPrompt) });
  for (const record of exportTokens(turn, evidence, redactor, omission, sieve)) records.push(record);
  if (rawText !== '' && !log.hasObserved) {
    const [left] = cutPieces(
      rawText,
      [{ start: 0, end: rawText.length }],
      redactor.cuts(rawText, false, [...omission.cuts, ...redactor.cutOff(rawText)]),
      redactor.placeholderOf,
    );
    records.push({ type: 'text', text: left ?? rawText });
  }
  records.push({
    type: 'reply',
    ...{ parsed: reply.started, streamed: reply.streamed, raw: reply.raw, postSampling: reply.postSampling },
    ...{
      count: log.count,
      numbered: log.positionsExact,
      tokensPerSecond: reply.tokensPerSecond ?? undefined,
    },
    ...{ finishReason: optional(reply.message.finishReason ?? undefined), statedFinish: reply.statedFinish },
    errors: reply.errors.map(said),
    garbage: evidence.garbage.map(sentence),
    breaches: [...reply.breaches].map(([message, call]) => ({
      message: text(message),
      call: call ?? undefined,
    })),
  });
  for (const note of evidence.notes)
    records.push({ type: 'note', code: note.code, message: sentence(note.message) });
  for (const [index, reason] of evidence.gapReasons)
    records.push({ type: 'gap', index, reason: sentence(reason) });
  for (const experiment of turn.experiments) records.push(exportExperiment(experiment, redactor, options));
  records.push({
    type: 'end',
    t: end?.t,
    reason: end?.reason ?? 'stopped',
    message: end?.message && said(end.message),
  });
  return records;
}
