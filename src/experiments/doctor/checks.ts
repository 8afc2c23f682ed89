/** The doctor's checks, and what each can come to. */
import { messageOf } from '../../rules/wording';
import { isFault } from '../../turn/summary';
import type { Finding } from '../../turn/types';

export const CHECK_TITLES = {
  tools: 'Tools reach the prompt',
  calls: 'Calls reach the prompt',
  results: 'Results reach the prompt',
  reasoning: 'Reasoning reaches the prompt',
  grammar: "The grammar accepts the template's call",
  prefix: 'The prompt keeps its prefix',
  context: 'The request fits the context',
  overflow: 'The server cuts no conversation early',
  sampler: 'The sampler spares copies',
  call: 'A call arrives',
  awkward: 'Awkward values arrive',
  nested: 'Nested types arrive',
  streaming: 'Streamed and unstreamed agree',
} as const;

export type CheckId = keyof typeof CHECK_TITLES;

export const CHECK_IDS = Object.keys(CHECK_TITLES) as CheckId[];
/** The checks that judge what the model writes. */
export const OF_REPLIES: readonly CheckId[] = ['call', 'awkward', 'nested'];

export interface CheckResult {
  status: 'passed' | 'fault' | 'not-checked';
  /** Fit to publish: it quotes nothing of the request, the reply or the server's errors. Findings may. */
  detail: string;
  findings: Finding[];
}

export interface Check extends CheckResult {
  id: CheckId;
  title: string;
}

export type Results = Partial<Record<CheckId, CheckResult>>;

export function passed(detail = ''): CheckResult {
  return { status: 'passed', detail, findings: [] };
}

export function notChecked(detail: string): CheckResult {
  return { status: 'not-checked', detail, findings: [] };
}

type CheckFinding = Pick<Finding, 'rule' | 'kind' | 'severity' | 'cause' | 'advice'> &
  Partial<Pick<Finding, 'evidence' | 'tool'>> & { statement: string };

/** The result of a check that has findings of its own. Their statements must be fit to publish. */
export function found(...drafts: CheckFinding[]): CheckResult {
  const findings = drafts.map(({ statement, ...draft }): Finding => {
    const parts = { statement };
    return {
      ...{
        id: `${draft.rule}:${draft.kind ?? ''}`,
        proven: false,
        message: messageOf(parts),
        parts,
        evidence: [],
      },
      ...{ token: null, range: null, call: null, tool: null, argument: null },
      ...{ emitted: null, meant: null, under: null, unprovable: true },
      ...draft,
    };
  });
  const detail = findings.map(({ message }) => `${message}.`).join(' ');
  return { status: findings.some(isFault) ? 'fault' : 'passed', detail, findings };
}
