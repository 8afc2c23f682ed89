/** One fault is one headline, with its consequences under it. */
import type { Finding, Severity } from '../turn/types';
import { ruleById } from './registry';

const GRAVITY: Readonly<Record<Severity, number>> = { error: 0, warning: 1, note: 2 };
/** How far before a fault a forced token still belongs to it. */
const FORCED_REACH = 2;

function bringsAbout(cause: Finding, finding: Finding): boolean {
  const rule = ruleById(cause.rule);
  if (cause.severity === 'note' || !rule?.consequences?.includes(finding.rule)) return false;
  return rule.spansCalls ?? (finding.call === cause.call || finding.call === null || cause.call === null);
}

export function isForcedToken(finding: Finding): boolean {
  return ruleById(finding.rule)?.findsForcedTokens ?? false;
}

function explains(headline: Finding, finding: Finding): boolean {
  if (
    (finding.rule === headline.rule && !leads(headline)) ||
    (headline.severity === 'note' && finding.severity !== 'note')
  )
    return false;
  if (bringsAbout(headline, finding)) return true;
  if (finding.call === headline.call && ruleById(finding.rule)?.followsAnyFault) return true;
  if (finding.call === headline.call && finding.argument !== null && finding.argument === headline.argument)
    return true;
  if (finding.token === null || headline.token === null) return false;
  const before = headline.token - finding.token;
  return before === 0 || (isForcedToken(finding) && before > 0 && before <= FORCED_REACH);
}

function leads({ rule, kind }: Finding): boolean {
  return ruleById(rule)?.leadingKinds?.includes(kind ?? '') ?? false;
}

/** `findings` come in the order of their rules, causes before consequences. */
export function group(findings: readonly Finding[]): Finding[] {
  const groups: [Finding, ...Finding[]][] = [];
  for (const finding of findings.toSorted((a, b) => Number(leads(b)) - Number(leads(a)))) {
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
