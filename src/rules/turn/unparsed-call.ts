import { parseRequest } from '../../apis/conversation';
import type { ClientMessage } from '../../apis/message';
import { quote } from '../../base/quote';
import { isQuotedCall } from '../../dialects/attempts/examples';
import type { Call } from '../../dialects/types';
import { callName, isInFence, pairCalls, parsedMessage } from '../../turn/calls';
import { offeredTools } from '../../turn/dialect-choice';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { forbidsCalls, lostAttempt, questionOf, type LostAttempt } from './call-attempts';
import { whyNotSound } from './call-problems';
import { templateFault } from './template-calls';

type UnparsedFinding = Pick<DraftFinding, 'severity' | 'kind' | 'cause' | 'remark' | 'evidence'>;

const FORBIDDEN: UnparsedFinding = {
  severity: 'error',
  kind: 'forbidden',
  remark: 'the model made it although `tool_choice` is `none`',
  evidence: [
    'Some servers show the tools to the model under this setting, and only switch their parser off.',
  ],
};

const SIGNS: Readonly<Record<LostAttempt['sign'], Omit<UnparsedFinding, 'severity'>>> = {
  marker: { kind: 'other-form', remark: 'the server did not read this form' },
  name: {
    kind: 'no-markers',
    remark: 'it has no known marker, so the model wrote none or the server dropped them',
  },
  arguments: { kind: 'no-markers', remark: 'only its arguments are there, which fit no other tool' },
};

function verdictOn(context: RuleContext, call: Call, kind: string): UnparsedFinding {
  if (offeredTools(context.evidence)?.size === 0) {
    return {
      severity: 'note',
      kind,
      cause: 'client',
      remark: 'the request offers no tools, so the server parses none',
    };
  }
  if (forbidsCalls(context)) return FORBIDDEN;
  const doubt = whyNotSound(context, call);
  if (doubt !== undefined) return { severity: 'error', kind, evidence: [doubt] };
  const evidence = [`The model wrote a whole call in the ${quote(context.turn.dialect)} dialect.`];
  if (context.evidence.original?.hooks?.some(({ hook }) => hook === 'write-tools'))
    return { severity: 'error', kind, remark: 'a fix gave the tools as text, so the server parses none' };
  return templateFault(context, call) ?? { severity: 'error', kind, cause: 'parser', evidence };
}

function* readCalls(context: RuleContext, message: ClientMessage): Generator<DraftFinding> {
  const { turn, evidence } = context;
  const { tools } = parseRequest(evidence.meantRequest);
  const pairs = pairCalls(turn.calls, message);
  for (const [index, call] of turn.calls.entries()) {
    if (pairs[index] || call.inReasoning || call.name === '') continue;
    if (isInFence(turn.text, call.start) && !tools?.has(call.name)) continue;
    if (isQuotedCall(turn.text, call.start, questionOf(context))) continue;
    const asText = message.content.includes(turn.text.slice(call.nameRange.start, call.nameRange.end + 8));
    yield {
      ...verdictOn(context, call, asText ? 'as-text' : 'lost'),
      statement: `${callName(call)} ${asText ? 'reached the client as text' : 'never reached the client'}`,
      range: { start: call.start, end: call.nameRange.end },
      call: index,
    };
  }
}

function* attemptedCall(context: RuleContext): Generator<DraftFinding> {
  const attempt = lostAttempt(context, 'content');
  if (attempt === undefined) return;
  const offered = offeredTools(context.evidence)?.has(attempt.name) ?? false;
  yield {
    ...(forbidsCalls(context) ? FORBIDDEN : SIGNS[attempt.sign]),
    severity: offered && attempt.sign === 'marker' ? 'error' : 'warning',
    statement: `${callName(attempt)} reached the client as text`,
    range: attempt.range,
    tool: attempt.name,
  };
}

export const unparsedCall: Rule = {
  id: 'unparsed-call',
  title: 'A call did not reach the client',
  advice: ['tool-parser', 'other-build', 'small-context'],
  adviceByKind: {
    forbidden: [
      'Leave the tools out of a request that forbids calls, or have the server leave them out of the prompt.',
    ],
    'no-markers': ['small-context', 'better-model', 'tool-parser', 'other-build'],
    'template-writes-none': ['template-with-calls'],
    'template-spacing': ['respace-template', 'other-build'],
  },
  adviceByCause: {
    client: ['Have the agent send its tools in the request.'],
    // The call is not in the form that the model should write.
    unknown: ['tool-parser', 'other-build', 'better-model'],
  },
  consequences: ['leaked-marker', 'stream-protocol'],
  rightNeeds: 'call',
  *check(context) {
    const message = parsedMessage(context);
    if (message === null) return;
    yield* readCalls(context, message);
    yield* attemptedCall(context);
  },
  *skipped(context) {
    const attempt = parsedMessage(context) ? undefined : lostAttempt(context, 'content');
    if (attempt === undefined) return;
    yield {
      code: 'unknown-call-form',
      message: `${callName(attempt)} is in no known family's form, so it was not checked. Bring the server's reply to see whether it was parsed.`,
    };
  },
};
