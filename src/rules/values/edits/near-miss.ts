/** The finding for a text to replace that nearly matches the file. */
import { diffLines } from 'diff';
import { plural, quote, shorten } from '../../../base/quote';
import { sharedEnds } from '../../../base/shared-ends';
import { pathLabel } from '../../../dialects/values';
import { distortingSettings } from '../../../turn/sampler';
import type { TextPair } from '../../../turn/types';
import { blame } from '../../causes/blame';
import type { DraftFinding, RuleContext } from '../../rule';
import { difference } from '../align';
import type { JudgedEdit } from './verdicts';

interface FileChange {
  file: string;
  call: string;
}

const SHOWN_CHANGES = 3;
const SHOWN_LENGTH = 100;
const PENALTY = /_penalty$|^dry_/;

function changedLines(meant: string, copy: string): FileChange[] {
  const changes: FileChange[] = [];
  let open: FileChange | null = null;
  for (const { added, removed, value } of diffLines(`${meant}\n`, `${copy}\n`)) {
    if (!added && !removed) open = null;
    else {
      if (open === null) changes.push((open = { file: '', call: '' }));
      open[added ? 'call' : 'file'] += value;
    }
  }
  return changes;
}

/** The part that differs, with as much around it as `before` and `after` match. */
function narrowed({ file, call }: FileChange, before: RegExp, after: RegExp): FileChange {
  const { head, tail } = sharedEnds(file, call);
  const start = head - (before.exec(file.slice(Math.max(0, head - 40), head))?.[0].length ?? 0);
  const rest = tail - (after.exec(file.slice(file.length - tail))?.[0].length ?? 0);
  const cut = (text: string): string =>
    text
      .slice(start, text.length - rest)
      .replace(/(?<=.)\n$/, '')
      .toWellFormed();
  return { file: cut(file), call: cut(call) };
}

export function nearMiss(
  context: RuleContext,
  { edit, callIndex }: JudgedEdit,
  passage: string,
): DraftFinding {
  const { value, old, file } = edit;
  const copy = old.trim();
  const meant = copy.includes('\r\n') ? passage.replaceAll('\n', '\r\n') : passage;
  const offset = edit.offset + old.length - old.trimStart().length;
  const whole = value.text.slice(0, offset) + meant + value.text.slice(offset + copy.length);
  const { start, end } = difference(value.text, whole);
  const lineEnd = `${value.text}\n`.indexOf('\n', start);
  const { place, evidence, choice } = blame(context, value, { start, end: Math.min(end, lineEnd) }, whole);

  const changes = changedLines(meant, copy);
  const first = narrowed(changes[0] ?? { file: meant, call: copy }, /\w*$|$/, /^(?:\w+|[ \t]+\w*)?/);
  const shown = changes.slice(0, SHOWN_CHANGES).map((change): TextPair => {
    const { file: inFile, call } = narrowed(change, /.{0,30}$/, /^.{0,30}/);
    return {
      texts: [
        { label: 'File', text: shorten(inFile, SHOWN_LENGTH) },
        { label: 'Call', text: shorten(call, SHOWN_LENGTH) },
      ],
    };
  });
  const hidden = changes.length - SHOWN_CHANGES;
  const penalties = distortingSettings(context.turn.settings).filter((name) => PENALTY.test(name));
  // No grammar forbids a file's plain text, so where the right token lost, the penalty did it.
  const penalised = penalties.length > 0 && choice?.favourite.chosen === false && choice.cause === 'unknown';
  const label = pathLabel(value.path);
  return {
    ...place,
    ...(penalised && { cause: 'sampler' }),
    severity: 'warning',
    kind: 'edit-text',
    statement: `${quote(label)} has ${quote(first.call, 40)} where the file has ${quote(first.file, 40)}`,
    evidence: [
      `The text to replace is not in ${file === '' ? 'the file' : quote(file, 120)} as the conversation shows it.`,
      ...shown,
      ...(hidden > 0 ? [`It differs in ${plural(hidden, 'more place')}.`] : []),
      ...evidence,
      ...(place.remark === undefined && penalties.length > 0
        ? [
            `A penalty on repeats was on (${penalties.join(', ')}). Only probabilities can show whether it changed this token.`,
          ]
        : []),
    ],
    call: callIndex,
    argument: label,
    emitted: value.text,
    meant: whole,
  };
}
