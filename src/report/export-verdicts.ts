/**
 * What the grammar said at a report's faults. It cannot be worked out again where the report lacks the grammar,
 * or where text that was replaced no longer fits it.
 */
import { rulesOf } from '../compare/grammar-rules';
import type { GrammarPlace, GrammarState } from '../grammar/types';
import type { VerdictsRecord } from '../trace/export-records';
import { samePiece } from '../trace/piece';
import type { AnalysedTurn, TokenDetail } from '../turn/types';
import type { Filter } from './filter';

const MAX_POSITIONS = 20;
const LONGEST_RULE = 900;

function statesOf({ tokens }: AnalysedTurn): VerdictsRecord['states'] {
  const states: { from: number; state: GrammarState }[] = [];
  for (let from = 0; from < tokens.count; from++) {
    const { state } = tokens.at(from);
    if (state !== states.at(-1)?.state) states.push({ from, state });
  }
  return states;
}

/** The innermost rule is often a building block, and the fault is in the one that uses it. */
export function rulesAt({ refusal, place }: TokenDetail, grammar: string): string[] {
  const rules = rulesOf(grammar);
  const path = (refusal ?? place)?.rulePath ?? [];
  return [...new Set(path.slice(-2))].flatMap((name) => rules.get(name) ?? []);
}

/** Nothing where the report's own grammar gives the same states. `at` is the reported fault's token. */
export function exportVerdicts(
  original: AnalysedTurn,
  exported: AnalysedTurn,
  at: number | null,
  filter: Filter,
): VerdictsRecord | undefined {
  const { grammar, tokens } = original;
  const states = statesOf(original);
  if (!grammar?.text || (exported.grammar && JSON.stringify(states) === JSON.stringify(statesOf(exported))))
    return undefined;

  const near = at === null ? [] : [at, at - 1, at - 2];
  const others = filter.isWhole ? original.findings.flatMap(({ token }) => token ?? []) : [];
  const positions = [...new Set([...near, ...others])]
    .filter((index) => index >= 0 && index < Math.min(tokens.count, exported.tokens.count))
    .filter((index) => index === at || exported.tokens.detail(index).candidates.length > 0)
    .slice(0, MAX_POSITIONS);
  const rule = (text: string): string => filter.grammar(text).slice(0, LONGEST_RULE).toWellFormed();
  const rules = new Set(positions.flatMap((index) => rulesAt(tokens.detail(index), grammar.text)).map(rule));
  const text = exported.grammar?.text ?? filter.showGrammar([...rules].join('\n'));

  function placeOf({ rulePath, expected }: GrammarPlace): GrammarPlace {
    const [path, elements] = [rulePath.map(filter.grammar), [...new Set(expected.map(filter.grammar))]];
    const holder = rulesOf(text).get(path.at(-1) ?? '') ?? '';
    const ranges = elements.flatMap((element) => {
      const start = text.indexOf(holder) + holder.indexOf(element);
      return holder.includes(element) ? [{ start, end: start + element.length }] : [];
    });
    return { rulePath: path, expected: elements, ranges };
  }

  return {
    type: 'verdicts',
    states,
    grammar: exported.grammar ? undefined : { source: grammar.source, lazy: grammar.lazy, text },
    tokens: positions.map((index) => {
      const { candidates, place, refusal, maskedMass } = tokens.detail(index);
      const shown = exported.tokens
        .detail(index)
        .candidates.map(
          ({ id, piece }) =>
            candidates.find((one) => (id === null ? samePiece(one.piece, piece) : one.id === id))?.masked ??
            null,
        );
      return {
        ...{ index, masked: shown, maskedMass: maskedMass ?? undefined },
        place: place ? placeOf(place) : undefined,
        refusal: refusal
          ? {
              ...placeOf(refusal),
              ...{ rule: filter.grammar(refusal.rule), definition: rule(refusal.definition) },
              onlyCharacter: /^[\s!-/:-@[-`{-~]$/.exec(refusal.onlyCharacter ?? '')?.[0],
            }
          : undefined,
      };
    }),
  };
}
