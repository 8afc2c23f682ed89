/** An error may be the only sign of a fault that a rule would have found in the request or the reply. */
import { errorKind, type ErrorKind } from '../../apis/error-kinds';
import type { DraftFinding, RuleContext } from '../rule';

interface Reported extends Pick<DraftFinding, 'statement' | 'cause'> {
  rule: string;
}

const REPORTED: Readonly<Partial<Record<ErrorKind, Reported>>> = {
  'earlier-arguments': {
    rule: 'broken-history',
    cause: 'client',
    statement: 'An earlier call in the request has arguments that are not JSON',
  },
  'earlier-result': {
    rule: 'broken-history',
    cause: 'client',
    statement: 'The earlier calls in the request and their results do not pair up',
  },
  'wrong-arguments': {
    rule: 'schema-violation',
    statement: "The call's arguments do not fit its tool's schema",
  },
  'no-such-tool': { rule: 'unknown-tool', statement: 'The call is to a tool that is not offered' },
  'bad-stream': { rule: 'stream-protocol', statement: 'The reply is not in the form that the agent expects' },
};

/** With the request at hand, the rule sees for itself. */
export function* reportedTo(id: string, { evidence }: RuleContext): Generator<DraftFinding> {
  if (evidence.requestBody !== undefined || !Object.values(REPORTED).some(({ rule }) => rule === id)) return;
  for (const error of evidence.reply.errors) {
    const kind = errorKind(error);
    const { rule, ...fault } = (kind && REPORTED[kind]) ?? {};
    if (rule !== id || !('statement' in fault)) continue;
    yield { ...fault, severity: 'warning', kind: 'reported', evidence: ['The error says so.'] };
    return;
  }
}
