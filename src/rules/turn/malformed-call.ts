import { quote } from '../../base/quote';
import { atText } from '../causes/choice';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { BROKEN_CALL_CONSEQUENCES, firstProblems } from './call-problems';

/** Faults in a call's header that leave it readable. A server that passed the call on has forgiven an odd ID. */
function* oddHeaders(context: RuleContext): Generator<DraftFinding> {
  const { calls, message } = context.turn;
  const form = context.reading.dialect?.callId;
  for (const [index, call] of calls.entries()) {
    if (!call.closed || call.problems.length > 0) continue;
    const { name, nameRange } = call;
    const id = call.id ?? '';
    const odd = form !== undefined && id.includes(name) && !form.pattern.test(id) && !message?.calls.length;
    if (name === '')
      yield {
        severity: 'error',
        kind: 'no-name',
        statement: 'A call names no tool',
        call: index,
        range: nameRange,
      };
    else if (odd) {
      const statement = `A call starts with ${quote(id)}, in place of the form ${quote(form.example)}`;
      yield { severity: 'error', kind: 'odd-id', statement, call: index, ...atText(context, nameRange) };
    }
  }
}

function* emptySection(context: RuleContext): Generator<DraftFinding> {
  const { calls, spans, text, end } = context.turn;
  const opener = context.reading.dialect?.calls.layout.before.trim() ?? '';
  if (end === null || calls.length > 0 || opener.length < 4) return;
  const span = spans.find(
    ({ kind, start, end }) => kind === 'marker' && text.slice(start, end).includes(opener),
  );
  if (span === undefined) return;
  const start = text.indexOf(opener, span.start);
  const statement = `${quote(opener)} opens a section of calls, and no call follows`;
  yield {
    severity: 'warning',
    kind: 'empty-section',
    statement,
    ...atText(context, { start, end: start + opener.length }),
  };
}

export const malformedCall: Rule = {
  id: 'malformed-call',
  title: "A call breaks its dialect's syntax",
  advice: [
    'other-build',
    'own-template',
    'Compare the call with the earlier calls in the Prompt tab: models copy their form.',
  ],
  consequences: BROKEN_CALL_CONSEQUENCES,
  *check(context) {
    yield* firstProblems(context, 'malformed');
    yield* oddHeaders(context);
    yield* emptySection(context);
  },
};
