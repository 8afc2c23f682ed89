/** Holds the text that each edit replaces against the file. */
import { remember } from '../../../base/remember';
import type { RuleContext } from '../../rule';
import { mentionsIn, type Mentions } from '../attested/mentions';
import { breaksInCode, unescapings } from '../shape/escapes';
import { closestPassage, type Passage } from './closest';
import { editsOf, type Edit } from './edits';
import { afterEdit, knownFile, type KnownFile } from './known-file';
import { withUnixBreaks } from './views';

export type EditMatch =
  | { kind: 'found' | 'unknown' }
  | { kind: 'escaped-twice'; meant: string; inFile: boolean }
  /** `meant` is the file's text, to compare with the edit's text without the white space at its ends. */
  | { kind: 'near'; meant: string };

export interface JudgedEdit {
  edit: Edit;
  callIndex: number;
  verdict: EditMatch;
}

/** How tools mark what they leave out of a view. */
const CUT = /(?:\.{3}|…|[[<(]).{0,30}\b(?:truncated|omitted|clipped|elid(?:ed|ing))\b/i;
const MIN_LENGTH = 10;
const MAX_LENGTH = 20_000;
const MAX_EDITS = 100;

function holds(views: readonly string[], text: string): boolean {
  const bare = withUnixBreaks(text).trim();
  return views.some((view) => view.includes(bare));
}

/** The difference may come from how the file was shown, and not from the copy. */
function isArtefact(copy: string, { view, start, end }: Passage, views: readonly string[]): boolean {
  const meant = view.slice(start, end);
  const [lines, shown] = [copy.split('\n'), meant.trim().split('\n')];
  const overhangs =
    (start === 0 && copy.endsWith(meant)) ||
    (end >= view.trimEnd().length && copy.startsWith(meant.trimEnd()));
  if (overhangs && lines.length > shown.length) return true;
  if (CUT.test(meant) && !lines.some((line) => /\.{3}|…/.test(line) || CUT.test(line))) return true;
  if (!lines.every((line) => holds(views, line))) return false;
  const joinsViews = lines.some((line) => !view.includes(line.trim()));
  const hasOddNumbers = shown.length > 1 && shown.slice(1).every((line) => /^\W*\w?\d/.test(line));
  return joinsViews || (hasOddNumbers && shown.length === lines.length && !/\n\W*\w?\d/.test(copy));
}

function judge({ old, replacement, guessed }: Edit, { current, possible }: KnownFile): EditMatch {
  const views = [...current, ...possible];
  if (guessed && holds(views, replacement)) return { kind: 'found' };
  // A result that is one line of JSON holds the escaped form of the file.
  const plain = views.filter((view) => !/^[[{].*$/.test(view));
  if (holds(plain, old)) return { kind: 'found' };
  const forms = unescapings(old);
  const unescaped = forms.find((form) => form.trim() !== '' && holds(views, form));
  if (unescaped !== undefined) return { kind: 'escaped-twice', meant: unescaped, inFile: true };
  if (holds(views, old)) return { kind: 'found' };

  const copy = withUnixBreaks(old).trim();
  const comparable = copy.length >= MIN_LENGTH && copy.length <= MAX_LENGTH;
  const passage = comparable ? closestPassage(copy, current) : null;
  const meant = passage?.view.slice(passage.start, passage.end);
  const breaks = guessed || copy.includes('\n') ? [] : breaksInCode(copy);
  const looksEscaped =
    breaks.length >= 2 || breaks.some((at) => /^(?: {2}|\\t)/.test(copy.slice(at + 2, at + 4)));
  if (looksEscaped && (meant?.includes('\n') ?? true))
    return { kind: 'escaped-twice', meant: forms[0] ?? old, inFile: false };
  if (passage === null || meant === undefined || isArtefact(copy, passage, views)) return { kind: 'unknown' };
  return { kind: 'near', meant };
}

const ofRequest = new WeakMap<Mentions, Map<string, EditMatch>>();
const ofTurn = new WeakMap<RuleContext, JudgedEdit[]>();

export function judgedEdits(context: RuleContext): readonly JudgedEdit[] {
  let judged = ofTurn.get(context);
  if (judged) return judged;
  const mentions = mentionsIn(context);
  const verdicts = remember(ofRequest, mentions, () => new Map<string, EditMatch>());
  const edits = context.turn.calls.flatMap((call, callIndex) =>
    editsOf(call).map((edit) => ({ edit, callIndex })),
  );
  judged = edits.map(({ edit, callIndex }, at) => {
    if (at >= MAX_EDITS) return { edit, callIndex, verdict: { kind: 'unknown' } };
    const verdict = remember(verdicts, `${at}\0${edit.file}\0${edit.old}`, () => {
      const before = knownFile(mentions.conversation, edit.file);
      const earlier = edits
        .slice(0, at)
        .map((other) => other.edit)
        .filter(({ file }) => file === edit.file);
      // Some tools apply a turn's edits one after another, and some all to the file as it was.
      return judge(
        edit,
        earlier.reduce(afterEdit, { ...before, possible: [...before.possible, ...before.current] }),
      );
    });
    return { edit, callIndex, verdict };
  });
  ofTurn.set(context, judged);
  return judged;
}
