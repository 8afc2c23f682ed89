/** A comparison in words. */
import { quote, shorten, visible } from '../base/quote';
import {
  type Blocks,
  type Button,
  code,
  either,
  joined,
  line,
  listing,
  quiet,
  section,
  title,
  type Words,
} from '../view/document';
import { findingInBrief } from '../view/wording/finding';
import { candidatesTable } from '../view/wording/tokens';
import { headline, shownLead } from './compare';
import type { Comparison, Difference, Hunk, Likeness, Side } from './types';

const LIKENESS = { same: 'the same', different: 'different', unknown: 'not known for both turns' };
/** In text, which cannot be folded. */
const MOST_LISTED = 12;
const MOST_OPEN_RULES = 8;
const SHOWN_AFTER = 28;

function bothSides(column: (key: 'a' | 'b', label: string) => Blocks): Blocks {
  return { kind: 'columns', columns: [column('a', 'A'), column('b', 'B')] };
}

function firstOf<T>(items: T[], show: (some: T[]) => Blocks): Blocks {
  const more = items.length - MOST_LISTED;
  return [show(items.slice(0, MOST_LISTED)), more > 0 && line(`and ${more} more, which --json lists`)];
}

function sideAtDivergence(label: string, side: Side): Blocks {
  const { index, text, candidates, state, rule, ended, continuation } = side;
  const isOver = ended && candidates.length === 0;
  const token = continuation.startsWith(text) ? text : '';
  const rest = continuation.slice(token.length, token.length + SHOWN_AFTER).toWellFormed();
  return section(
    [
      label,
      index !== null && `, token ${index}`,
      quiet(ended && ' · ends here', !isOver && ` · grammar ${state}`),
    ],
    listing(code({ text: shownLead(side), look: 'context' }, { text: token, look: 'mark' }, rest)),
    candidates.length > 0
      ? candidatesTable(`Candidates of ${label}`, candidates)
      : !isOver && line(quiet('This side has no probabilities here.')),
    rule && [line(quiet('The rule in force')), listing(code(rule.definition))],
  );
}

/** A page marks the differences in the whole texts. Text lists them. */
function alignedTexts(hunks: Hunk[]): Blocks {
  const differences = hunks.flatMap(({ same, a, b }, at) => {
    const before = hunks[at - 1]?.a.slice(-30).toWellFormed();
    return same
      ? []
      : line(
          quiet(before ? `after ${quote(before)}: ` : 'at the start: '),
          `A has ${quote(a)}, B has ${quote(b)}`,
        );
  });
  return either(
    bothSides((key) =>
      listing(
        code(...hunks.map((hunk) => (hunk.same ? hunk[key] : { text: hunk[key], look: 'mark' as const }))),
      ),
    ),
    firstOf(differences, (some) => some),
  );
}

/** `absent` stands for a side that has no value. */
function differencesTable(differences: Difference[], absent: string): Blocks {
  const cell = (value: string | null): Words => (value === null ? quiet(absent) : code(value));
  const table = (some: Difference[]): Blocks => ({
    kind: 'table',
    look: 'sides',
    head: ['', 'A', 'B'],
    rows: some.map(({ name, a, b }) => [quiet(visible(name, 200)), cell(a), cell(b)]),
  });
  return either(table(differences), firstOf(differences, table));
}

function part(name: string, aside: string | false, body: Blocks, isOpen = true): Blocks {
  return {
    kind: 'section',
    title: [name, aside && quiet(` · ${aside}`)],
    body,
    fold: isOpen ? 'open' : 'closed',
  };
}

function ifDifferent(name: string, likeness: Likeness, body: Blocks, isOpen = true): Blocks {
  return part(name, LIKENESS[likeness], likeness === 'different' && body, isOpen);
}

function receivedPart({ likeness, summary, parts }: Comparison['received']): Blocks {
  const name = 'What the clients got';
  if (likeness === 'unknown' && (summary.a ?? summary.b) !== null)
    return part(
      name,
      LIKENESS.unknown,
      bothSides((key, label) => summary[key] !== null && line(`${label} got ${summary[key]}`)),
    );
  return ifDifferent(
    name,
    likeness,
    differencesTable(
      parts.filter(({ same }) => !same),
      'none',
    ),
  );
}

/** A definition starts with its rule's name, so text needs no table. */
function grammarRules(rules: Difference[]): Blocks {
  const definitions = (rule: Difference): Blocks =>
    bothSides((key, label) => rule[key] !== null && listing(code(`${label}  ${shorten(rule[key], 160)}`)));
  return either(
    differencesTable(rules, 'no such rule'),
    firstOf(rules, (some) => some.map(definitions)),
  );
}

/** Each side's button posts `a` or `b`. */
export function comparisonDocument(comparison: Comparison): Blocks {
  const { names, divergence, alignedBy, output, received, findings, facts, settings, prompt, grammar } =
    comparison;
  const name = (key: 'a' | 'b', label: string): Blocks => {
    const named = quiet(`${label}: ${visible(names[key], 200)}`);
    const show: Button = {
      kind: 'button',
      label: `Show ${label} in the timeline`,
      press: key,
      appearance: 'link',
    };
    return either(line(joined(' · ', [named, show])), line(named));
  };
  const found = (key: 'a' | 'b', label: string): Blocks => {
    const lines = findings[key].map((finding) => line(findingInBrief(finding)));
    return section(
      label,
      lines.length > 0
        ? either(
            lines,
            firstOf(lines, (some) => some),
          )
        : line(quiet('None found')),
    );
  };
  const alignment = `aligned by ${alignedBy === 'text' ? 'text, as the turns share no token IDs' : 'tokens'}`;
  const outputPart = part('Output', alignment, alignedTexts(output));
  return [
    title(headline(comparison)),
    divergence && line(divergence.explanation),
    bothSides(name),
    divergence && bothSides((key, label) => sideAtDivergence(label, divergence[key])),
    receivedPart(received),
    part('Findings', false, bothSides(found)),
    either(outputPart, divergence && outputPart),
    part('Servers', false, differencesTable(facts, 'unknown')),
    ifDifferent('Sampler settings', settings.likeness, differencesTable(settings.differences, 'not given')),
    ifDifferent('Prompt', prompt.likeness, alignedTexts(prompt.hunks)),
    ifDifferent(
      'Grammar',
      grammar.likeness,
      grammarRules(grammar.rules),
      grammar.rules.length <= MOST_OPEN_RULES,
    ),
  ];
}
