import { headline, shownLead } from '../compare/compare';
import type { Comparison, Difference, Hunk, Likeness, Side } from '../compare/types';
import { percent, quote, visible } from '../base/quote';
import { paint, sentence } from './terminal';

const LISTED = 12;

function sideLines(label: string, side: Side): string[] {
  const { candidates, state, rule, continuation, ended } = side;
  const lead = shownLead(side);
  const text = `  ${label}: ${visible(lead + continuation, lead.length + 60)}${ended ? paint('dim', ' (ends)') : ''}`;
  if (ended && candidates.length === 0) return [text];
  return [
    text,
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

function receivedLines({ likeness, summary, parts }: Comparison['received']): string[] {
  const lines = parts
    .filter(({ same }) => !same)
    .map(({ name, a, b }) =>
      [
        `  ${name}`,
        ...[a, b].map(
          (text, at) =>
            `    ${at === 0 ? 'A' : 'B'}  ${text === null ? paint('dim', 'none') : visible(text, 200)}`,
        ),
      ].join('\n'),
    );
  const known = (['a', 'b'] as const).flatMap((side) =>
    summary[side] === null ? [] : [`  ${side.toUpperCase()} got ${sentence(summary[side])}`],
  );
  return section('What the clients got', likeness, likeness === 'unknown' ? known : lines);
}

function findingLines(findings: Comparison['findings']): string[] {
  const ofSide = (side: 'a' | 'b'): string[] => {
    const lines = findings[side].map(
      ({ severity, rule, message }) => `${severity} ${rule}: ${sentence(message)}`,
    );
    return limited(
      (lines.length > 0 ? lines : ['none found']).map((line) => `  ${side.toUpperCase()}  ${line}`),
    );
  };
  return [`${paint('bold', 'Findings')}:`, ...ofSide('a'), ...ofSide('b')];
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
    ...receivedLines(comparison.received),
    ...findingLines(comparison.findings),
    ...(different.length > 0 ? [`${paint('bold', 'Servers')} (A | B):`, ...different.map(pairLine)] : []),
    ...section('Sampler settings', settings.likeness, settings.differences.map(pairLine)),
    ...section('Prompt', prompt.likeness, hunkLines(prompt.hunks)),
    ...section('Grammar', grammar.likeness, grammar.rules.map(ruleLines)),
  ].join('\n');
}
