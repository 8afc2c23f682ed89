/** A stored experiment in words. Anyone may have written it, so each part has a bound. */
import { percent, plural, shorten } from '../../base/quote';
import type { ExperimentRecord } from '../../trace/records';
import {
  type Blocks,
  type Button,
  type Card,
  code,
  either,
  line,
  quiet,
  toned,
  type Words,
} from '../document';
import { fixOf, hooksSetting, isApplicable } from '../fixes';
import { applyButton, templateOffer } from './fix';
import { countText, ratesDocument } from './rates';

type ExperimentRun = ExperimentRecord['runs'][number];
type Remedy = NonNullable<ExperimentRecord['remedies']>[number];

const MOST_RUNS = 24;
const MOST_REMEDIES = 8;
const LONGEST_TEXT = 2000;
/** For a run that has one line. */
const LONGEST_LINE = 100;
const LONGEST_LEAD = 16;
/** How a stored proof says that a run is wrong, but lacks the finding's own fault. */
const OTHERWISE_BROKEN = ' (broken in another way)';

export const EXPERIMENT_TITLES: Record<ExperimentRecord['kind'], string> = {
  proof: 'Proof',
  branch: 'Branch',
  comparison: 'Comparison',
  repeat: 'Repeat',
  shrink: 'Shrink',
};

function tail(text: string, length: number): string {
  return text.length > length ? `…${text.slice(-length).toWellFormed()}` : text;
}

/** The run was seen and its odds were computed, so odds that rule out what was seen are left out. */
function outcomeOf({ label, faulty, odds, faults = 0, trials }: ExperimentRun): {
  text: string;
  isRight?: boolean;
} {
  if (trials !== undefined)
    return { text: `${countText({ faults, trials })} wrong`, isRight: trials > 0 ? faults === 0 : undefined };
  const withOdds = (verdict: string, impossible?: string): string =>
    odds === undefined || percent(odds) === impossible
      ? verdict
      : `${verdict}, odds of the fault ${percent(odds)}`;
  if (label.endsWith(OTHERWISE_BROKEN))
    return { text: withOdds('broken in another way', '100%'), isRight: false };
  if (faulty === undefined) return { text: withOdds('cannot tell') };
  if (!faulty) return { text: withOdds('no fault', '100%'), isRight: true };
  return { text: withOdds('has the fault', '0%'), isRight: false };
}

function runCards({ kind, runs, lead, token }: ExperimentRecord, longest: number): Blocks {
  const cards = runs.slice(0, MOST_RUNS).map((run): Card => {
    const { text: outcome, isRight } = outcomeOf(run);
    const icon: Words = isRight !== undefined && { kind: 'icon', name: isRight ? 'pass' : 'error' };
    // A trial is a whole reply, whose call comes last.
    const isWhole = run.trials !== undefined || (kind === 'proof' && lead === '');
    const text = isWhole ? tail(run.text, longest) : shorten(run.text, longest);
    return {
      title: shorten(run.label.replace(OTHERWISE_BROKEN, ''), LONGEST_TEXT),
      text: code(
        { text: isWhole ? '' : tail(lead, LONGEST_LEAD), look: 'context' },
        { text, look: 'continuation' },
      ),
      result: kind === 'proof' && [icon, outcome],
      tone: isRight === undefined ? undefined : isRight ? 'good' : 'error',
    };
  });
  return (
    cards.length > 0 && {
      kind: 'cards',
      head: ['Run', lead === '' ? 'Text' : `Around token ${token}`, kind === 'proof' ? 'Result' : ''],
      cards,
    }
  );
}

function storedRates({ runs }: ExperimentRecord): Blocks {
  const rows = runs.slice(0, MOST_RUNS).flatMap(({ label, text, faults, trials = 0 }) => {
    const details = shorten(text, LONGEST_TEXT).split('\n').filter(Boolean);
    return faults === undefined || faults > trials ? [] : { label, faults, trials, details };
  });
  return ratesDocument(rows);
}

function remedyBox(remedy: Remedy): Blocks {
  const { summary, set, flag, trials, fix = fixOf(hooksSetting(set ?? {})) } = remedy;
  const count = countText(remedy);
  const lines = [
    [
      shorten(summary, LONGEST_TEXT),
      trials > 0 && !summary.includes(count) && quiet(` The fault came in ${count}.`),
    ],
    set && isApplicable(fix) && [quiet('In the request: '), code(JSON.stringify(set))],
    flag && [quiet('For llama-server: '), code(shorten(flag, LONGEST_TEXT))],
  ];
  return [
    { kind: 'box', label: 'Remedy', lines, button: applyButton(fix) },
    remedy.template && templateOffer(remedy.template),
  ];
}

/** `original` is the request before it was shrunk, where that is at hand. */
function shrunkRequest(request: string, original: string | undefined): Blocks {
  const size = (text: string): string => plural(new TextEncoder().encode(text).length, 'byte');
  const open: Button = {
    kind: 'button',
    label: 'Open the request',
    press: { name: 'openRequest', request },
    appearance: 'secondary',
    hint: 'Opens it as a new document. It is not redacted.',
  };
  return line(original !== undefined && quiet(`${size(original)} → `), toned('strong', size(request)), open);
}

/** A page starts with the verdict. Text ends with it, where a terminal leaves the reader. */
export function experimentDocument(
  record: ExperimentRecord,
  originalRequest?: string,
  isNewest = true,
): Blocks {
  const { kind, cause = 'unknown', summary, remedies = [], request, unfinished, findingId } = record;
  const goOn: Button = {
    kind: 'button',
    label: 'Go on',
    press: { name: 'prove', finding: findingId },
    appearance: 'primary',
    hint: 'Goes on from the trials that this proof has saved.',
  };
  const verdict = [
    line(
      kind === 'proof' && [toned('strong', unfinished ? 'Unfinished.' : `Cause: ${cause}.`), ' '],
      shorten(summary, LONGEST_TEXT),
      unfinished && isNewest && goOn,
    ),
    remedies.slice(0, MOST_REMEDIES).map(remedyBox),
    request !== undefined && shrunkRequest(request, originalRequest),
  ];
  const runs = (longest: number): Blocks =>
    kind === 'repeat' ? storedRates(record) : kind !== 'shrink' && runCards(record, longest);
  return either([verdict, runs(LONGEST_TEXT)], [runs(LONGEST_LINE), verdict]);
}
