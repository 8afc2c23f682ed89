/** The three rules that report what a scanner found wrong inside a call. */
import type { Call, CallProblem } from '../../dialects/types';
import { pathLabel } from '../../dialects/values';
import { parseJson } from '../../base/json';
import { quote } from '../../base/quote';
import type { Report, Rule, RuleContext } from '../rule';
import { atText, callName, isCutOff } from '../../turn/calls';

function* problemsOf(
  context: RuleContext,
  kind: CallProblem['kind'],
): Generator<[Call, CallProblem, Report]> {
  for (const [index, call] of context.turn.calls.entries()) {
    const problems = call.problems.filter((problem) => problem.kind === kind);
    // Later problems mostly follow from the first, except that each repeated key is its own.
    for (const problem of kind === 'duplicate-key' ? problems : problems.slice(0, 1)) {
      const message = `${callName(call)} ${problem.message}`;
      yield [call, problem, { severity: 'error', message, call: index, ...atText(context, problem) }];
    }
  }
}

/** Faults in a call's header that leave it readable. A server that passed the call on has forgiven an odd ID. */
function* oddHeaders(context: RuleContext): Generator<Report> {
  const { calls, message } = context.turn;
  const form = context.reading.dialect?.callId;
  for (const [index, call] of calls.entries()) {
    if (!call.closed || call.problems.length > 0) continue;
    const { name, nameRange } = call;
    const id = call.id ?? '';
    const odd = form !== undefined && id.includes(name) && !form.pattern.test(id) && !message?.calls.length;
    if (name === '')
      yield { severity: 'error', message: 'A call names no tool', call: index, range: nameRange };
    else if (odd) {
      const text = `A call starts with ${quote(id)}, in place of the form ${quote(form.example)}`;
      yield { severity: 'error', message: text, call: index, ...atText(context, nameRange) };
    }
  }
}

function* emptySection(context: RuleContext): Generator<Report> {
  const { calls, spans, text, end } = context.turn;
  const opener = context.reading.dialect?.calls.layout.before.trim() ?? '';
  if (end === null || calls.length > 0 || opener.length < 4) return;
  const span = spans.find(
    ({ kind, start, end }) => kind === 'marker' && text.slice(start, end).includes(opener),
  );
  if (span === undefined) return;
  const start = text.indexOf(opener, span.start);
  const message = `${quote(opener)} opens a section of calls, and no call follows`;
  yield { severity: 'warning', message, ...atText(context, { start, end: start + opener.length }) };
}

export const malformedCall: Rule = {
  id: 'malformed-call',
  *check(context) {
    for (const [, , report] of problemsOf(context, 'malformed')) yield report;
    yield* oddHeaders(context);
    yield* emptySection(context);
  },
};

export const invalidJson: Rule = {
  id: 'invalid-json',
  *check(context) {
    for (const [, , report] of problemsOf(context, 'invalid-json')) yield report;
    const { calls, message, end } = context.turn;
    if (end === null || message?.finishReason !== 'tool_calls') return;
    for (const [index, call] of calls.entries()) {
      if (!isCutOff(call) || isJson(message.calls[index]?.arguments)) continue;
      const range = { start: Math.max(call.start, call.end - 1), end: call.end };
      yield {
        severity: 'error',
        message: `${callName(call)} reached the client as unfinished JSON`,
        call: index,
        range,
      };
    }
  },
};

function isJson(text: string | undefined): boolean {
  return text === undefined || parseJson(text) !== undefined;
}

export const duplicateKey: Rule = {
  id: 'duplicate-key',
  *check(context) {
    for (const [call, problem, report] of problemsOf(context, 'duplicate-key')) {
      const value = call.values.find(({ start }) => start >= problem.start);
      const evidence = [
        'Most clients keep the last value, and some refuse the call.',
        ...(report.evidence ?? []),
      ];
      yield { ...report, severity: 'warning', argument: value ? pathLabel(value.path) : null, evidence };
    }
  },
};
