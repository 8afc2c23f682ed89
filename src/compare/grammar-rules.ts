import type { TokenDetail } from '../turn/types';
import type { Difference, GrammarRule, Pair } from './types';

const MAX_LISTED = 200;
const LONGEST_DEFINITION = 2000;
/** Rules that every JSON grammar has, and that say little about a place. */
const BUILDING_BLOCK =
  /^(?:space|ws|char|(?:json-)?(?:string|number|value)|integer|boolean|null|(?:integral|decimal)-part)$/;

/** Each rule's text by its name. It reads lines, so it also serves a grammar that does not parse. */
export function rulesOf(grammar: string): Map<string, string> {
  const rules = new Map<string, string>();
  for (const part of grammar.split(/^(?=[ \t]*[\w-]+[ \t]*::=)/m)) {
    const name = /^[ \t]*([\w-]+)[ \t]*::=/.exec(part)?.[1];
    if (name !== undefined) rules.set(name, part.trim());
  }
  return rules;
}

export function ruleAt({ refusal, place, candidates }: TokenDetail, grammar: string): GrammarRule | null {
  const telling = refusal !== null && candidates.some(({ masked, p }) => masked && p >= 0.05);
  const path = (telling ? refusal : place)?.rulePath ?? [];
  const name = path.findLast((rule) => !BUILDING_BLOCK.test(rule)) ?? path.at(-1);
  const definition = rulesOf(grammar)
    .get(name ?? '')
    ?.slice(0, LONGEST_DEFINITION);
  return name === undefined || definition === undefined ? null : { name, definition };
}

/** `first` names the rules that are listed before the others. */
export function differingRules(grammars: Pair<string>, first: (string | undefined)[]): Difference[] {
  const [a, b] = [rulesOf(grammars.a), rulesOf(grammars.b)];
  const rank = ({ name, a, b }: Difference): number =>
    first.includes(name) ? 0 : a !== null && b !== null ? 1 : 2;
  return [...new Set([...a.keys(), ...b.keys()])]
    .filter((name) => a.get(name) !== b.get(name))
    .map((name) => ({
      name,
      a: a.get(name)?.slice(0, LONGEST_DEFINITION) ?? null,
      b: b.get(name)?.slice(0, LONGEST_DEFINITION) ?? null,
    }))
    .sort((one, other) => rank(one) - rank(other))
    .slice(0, MAX_LISTED);
}
