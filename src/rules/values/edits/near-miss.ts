/** The finding for a text to replace that nearly matches the file. */
import { diffLines } from 'diff';
import { plural, quote, shorten } from '../../../base/quote';
import { sharedEnds } from '../../../base/shared-ends';
import { pathLabel, rawOffset } from '../../../dialects/values';
import { distortingSettings } from '../../../turn/sampler';
import type { Cause, TextPair } from '../../../turn/types';
import { explainText, type Choice } from '../../causes/choice';
import type { DraftFinding, RuleContext } from '../../rule';
import type { JudgedEdit } from './verdicts';

interface Change {
  file: string;
  call: string;
}

const SHOWN_CHANGES = 3;
const SHOWN_LENGTH = 100;
const PENALTY = /_penalty$|^dry_/;

function changedLines(meant: string, copy: string): Change[] {
  const changes: Change[] = [];
  let open: Change | null = null;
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
function narrowed({ file, call }: Change, before: RegExp, after: RegExp): Change {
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

/** A passed-over favourite only accuses the sampler if it would have copied the file rightly. */
function causeOf(
  context: RuleContext,
  choice: Choice | null,
  at: number,
  rest: string,
  penalised: boolean,
): Cause {
  if (choice === null) return 'unknown';
  const { favourite, token, cause } = choice;
  if (favourite.chosen) return cause;
  const written = context.turn.text.slice(token.start, at);
  const wanted = typeof favourite.piece === 'string' ? favourite.piece : '';
  const wasRight =
    wanted !== '' &&
    [rest, JSON.stringify(rest).slice(1)].some((form) => (written + form).startsWith(wanted));
  if (!wasRight) return 'unknown';
  return cause === 'unknown' && penalised && favourite.masked !== true ? 'sampler' : cause;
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
  const { head, tail } = sharedEnds(copy, meant);
  const from = Math.min(head, copy.length - 1);
  const lineEnd = `${copy}\n`.indexOf('\n', from);
  const to = Math.max(from + 1, Math.min(copy.length - tail, lineEnd));
  const range = { start: rawOffset(value, offset + from), end: rawOffset(value, offset + to) };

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
  const choice = explainText(context, range.start);
  const label = pathLabel(value.path);
  return {
    severity: 'warning',
    cause: causeOf(context, choice, range.start, meant.slice(from), penalties.length > 0),
    kind: 'edit-text',
    statement: `${quote(label)} has ${quote(first.call, 40)} where the file has ${quote(first.file, 40)}`,
    remark: choice?.facts,
    evidence: [
      `The text to replace is not in ${file === '' ? 'the file' : quote(file, 120)} as the conversation shows it.`,
      ...shown,
      ...(hidden > 0 ? [`It differs in ${plural(hidden, 'more place')}.`] : []),
      ...(choice?.evidence ?? []),
      ...(choice === null && penalties.length > 0
        ? [
            `A penalty on repeats was on (${penalties.join(', ')}). Only probabilities can show whether it changed this token.`,
          ]
        : []),
    ],
    range,
    call: callIndex,
    argument: label,
    emitted: value.text,
    meant: value.text.slice(0, offset) + meant + value.text.slice(offset + copy.length),
  };
}
