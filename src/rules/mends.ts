/** What the guard can do about a finding. A rule that is not listed has no mend. */
import type { Mend } from '../trace/records';
import { isFault } from '../turn/summary';
import type { Finding } from '../turn/types';

type ByKind = Readonly<Record<string, Mend | undefined>>;

const MENDS: Readonly<Record<string, Mend | ByKind | undefined>> = {
  'server-error': {
    'late-system': 'rewrite',
    roles: 'rewrite',
    template: 'rewrite',
    'call-id': 'rewrite',
    'earlier-arguments': 'rewrite',
    schema: 'rewrite',
    grammar: 'rewrite',
    'gave-up': 'deliver',
    'sound-call': 'deliver',
  },
  'extra-calls': 'deliver',
  'unparsed-call': 'deliver',
  'call-in-reasoning': 'deliver',
  'parser-mismatch': 'deliver',
  'stream-protocol': 'deliver',
  'anomalous-prefix': 'go-on',
  'anomalous-suffix': 'go-on',
  'altered-copy': 'go-on',
  'grammar-override': { 'token-forced': 'go-on', 'backslash-bent': 'go-on' },
  'unknown-tool': 'ask-again',
  'schema-violation': 'ask-again',
  'invalid-json': 'ask-again',
  'malformed-call': 'ask-again',
  'duplicate-key': 'ask-again',
  'double-encoded': 'ask-again',
  'truncated-call': 'ask-again',
  'leaked-marker': { 'in-name': 'ask-again', 'in-value': 'ask-again' },
  repetition: { text: 'ask-again', 'calls-in-turn': 'ask-again' },
  'unfinished-turn': {
    'only-reasoning': 'ask-again',
    'nothing-written': 'ask-again',
    'nothing-delivered': 'ask-again',
    'ends-on-colon': 'ask-again',
    'tool-choice': 'ask-again',
  },
};

export function mendOf({ rule, kind }: Pick<Finding, 'rule' | 'kind'>): Mend | undefined {
  const mend = MENDS[rule];
  return typeof mend === 'object' ? mend[kind ?? ''] : mend;
}

/** It says only that a call did not arrive as one. A call's own marker leaves the answer with it. */
export function isOfDelivery(finding: Finding): boolean {
  const { rule, kind, call } = finding;
  return mendOf(finding) === 'deliver' || (rule === 'leaked-marker' && kind === 'in-answer' && call !== null);
}

/** It lies in the reply, or kept one from coming. Any other is about the request or the run, and outlasts a mend. */
export function isOfReply(finding: Finding): boolean {
  return finding.call !== null || finding.range !== null || mendOf(finding) !== undefined;
}

/** The server's parser gave up on what the model wrote. */
export function isParserFailure(finding: Finding): boolean {
  return isFault(finding) && finding.rule === 'server-error' && mendOf(finding) === 'deliver';
}

export function isLoop(finding: Finding): boolean {
  return finding.rule === 'repetition' && mendOf(finding) !== undefined;
}
