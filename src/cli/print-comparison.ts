import { headline } from '../compare/compare';
import type { Comparison, Difference, Hunk, Likeness, Side } from '../compare/types';
import { percent, quote, visible } from '../base/quote';
import { paint, sentence } from './print';

const LISTED = 12;

function sideLines(label: string, { candidates, state, rule, continuation }: Side): string[] {
  return [
    `  ${label}: ${visible(continuation, 60)}`,
    ...candidates
      .filter(({ chosen, p }) => chosen || p >= 0.001)
      .map(({ text, id, p, chosen, masked }) =>
        `     ${percent(p).padStart(6)} ${String(id ?? '?').padStart(7)}  ${visible(text ?? '?').padEnd(16)} ${chosen ? 'chosen' : masked ? paint('red', 'masked') : ''}`.trimEnd(),
      ),
    `     grammar ${state}${rule ? `: ${visible(rule.definition, 400)}` : ''}`,
  ];
}

function limited(lines: string[]): string[] {
  return lines.length > LISTED
    ? [...lines.slice(0, LISTED), `  and ${lines.length - LISTED} more, which --json lists`]
    : lines;
}

function pairLine({ name, a, b }: Difference): string {
  return `  ${visible(name)}: ${a === null ? '?' : visible(a, 100)} | ${b === null ? '?' : visible(b, 100)}`;
}

function ruleLines({ a, b }: Difference): string {
  return [
    ...(a === null ? [] : [`  A  ${visible(a, 160)}`]),
    ...(b === null ? [] : [`  B  ${visible(b, 160)}`]),
  ].join('\n');
}

function hunkLines(hunks: Hunk[]): string[] {
  return hunks.flatMap(({ same, a, b }, at) =>
    same
      ? []
      : [`  after ${quote(hunks[at - 1]?.a.slice(-30).toWellFormed() ?? '')}: ${quote(a)} | ${quote(b)}`],
  );
}

function section(title: string, likeness: Likeness, lines: string[]): string[] {
  const state = { same: 'the same', different: 'different', unknown: 'not known for both turns' }[likeness];
  return [`${paint('bold', title)}: ${state}`, ...limited(lines)];
}

export function comparisonText(comparison: Comparison): string {
  const { names, divergence, alignedBy, grammar, prompt, settings, facts, output } = comparison;
  const different = facts.filter(({ a, b }) => a !== b);
  return [
    `A: ${visible(names.a, 200)}`,
    `B: ${visible(names.b, 200)}`,
    '',
    paint('bold', sentence(headline(comparison))),
    ...(divergence
      ? [sentence(divergence.explanation), ...sideLines('A', divergence.a), ...sideLines('B', divergence.b)]
      : []),
    '',
    ...(divergence
      ? [`${paint('bold', 'Output')}, aligned by ${alignedBy} (A | B):`, ...limited(hunkLines(output))]
      : []),
    ...(different.length > 0 ? [`${paint('bold', 'Servers')} (A | B):`, ...different.map(pairLine)] : []),
    ...section('Sampler settings', settings.likeness, settings.differences.map(pairLine)),
    ...section('Prompt', prompt.likeness, hunkLines(prompt.hunks)),
    ...section('Grammar', grammar.likeness, grammar.rules.map(ruleLines)),
  ].join('\n');
}
