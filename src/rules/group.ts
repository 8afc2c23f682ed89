/** One fault is one headline, with its consequences under it. */
import type { Finding, Severity } from '../turn/types';

const GRAVITY: Readonly<Record<Severity, number>> = { error: 0, warning: 1, note: 2 };
/** How far before a fault a forced token still belongs to it. */
const FORCED_REACH = 2;

const OF_A_BROKEN_CALL = [
  'truncated-call',
  'unparsed-call',
  'invalid-json',
  'schema-violation',
  'unknown-tool',
  'leaked-marker',
  'stream-protocol',
  'server-error',
];

/** What each rule's fault brings about, in the same call or in the turn as a whole. */
const CONSEQUENCES: Readonly<Record<string, readonly string[]>> = {
  'grammar-violation': ['server-error', 'malformed-call', 'invalid-json'],
  'malformed-call': OF_A_BROKEN_CALL,
  'truncated-call': OF_A_BROKEN_CALL.filter((rule) => rule !== 'server-error'),
  'invalid-json': OF_A_BROKEN_CALL,
  'call-in-reasoning': ['unparsed-call', 'leaked-marker', 'stream-protocol'],
  'unparsed-call': ['leaked-marker', 'stream-protocol'],
  'parser-mismatch': ['schema-violation', 'unknown-tool', 'invalid-json'],
  'leaked-marker': ['schema-violation', 'unknown-tool'],
  'stream-protocol': ['unknown-tool', 'invalid-json', 'schema-violation', 'duplicate-key'],
  'server-error': ['truncated-call', 'unparsed-call', 'stream-protocol'],
  'broken-history': ['server-error'],
  repetition: ['truncated-call'],
};

function bringsAbout(cause: Finding, finding: Finding): boolean {
  const related =
    finding.call === cause.call ||
    finding.call === null ||
    cause.call === null ||
    cause.rule === 'repetition';
  return related && cause.severity !== 'note' && (CONSEQUENCES[cause.rule]?.includes(finding.rule) ?? false);
}

function explains(headline: Finding, finding: Finding): boolean {
  if (finding.rule === headline.rule || (headline.severity === 'note' && finding.severity !== 'note'))
    return false;
  if (bringsAbout(headline, finding)) return true;
  if (finding.call === headline.call && finding.argument !== null && finding.argument === headline.argument)
    return true;
  if (finding.token === null || headline.token === null) return false;
  const before = headline.token - finding.token;
  return before === 0 || (finding.rule === 'grammar-override' && before > 0 && before <= FORCED_REACH);
}

/** `findings` come in the order of their rules, causes before consequences. */
export function group(findings: readonly Finding[]): Finding[] {
  const groups: [Finding, ...Finding[]][] = [];
  for (const finding of findings) {
    const home = groups.find((members) => members.some((member) => explains(member, finding)));
    // Two rules can each be the other's cause, so a consequence can come first.
    const effects = home ? undefined : groups.find(([headline]) => bringsAbout(finding, headline));
    if (home) home.push(finding);
    else if (effects) effects.unshift(finding);
    else groups.push([finding]);
  }
  return groups
    .map(([headline, ...rest]): [Finding, ...Finding[]] => {
      // A headline stands for its group wherever faults are counted.
      const { severity } = rest.reduce(
        (a, b) => (GRAVITY[b.severity] < GRAVITY[a.severity] ? b : a),
        headline,
      );
      return [{ ...headline, severity }, ...rest.map((finding) => ({ ...finding, under: headline.id }))];
    })
    .sort(([a], [b]) => GRAVITY[a.severity] - GRAVITY[b.severity])
    .flat();
}
