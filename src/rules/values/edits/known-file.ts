/** What the conversation shows of a file: its views, with the edits since then applied. */
import { LRUCache } from 'lru-cache';
import type { Utterance } from '../../../apis/conversation';
import type { Call } from '../../../dialects/types';
import { mayHaveFailed, resultOf } from '../attested/mentions';
import { indexOf, perMessage } from '../attested/message-index';
import { earlierCall } from '../shape/arguments';
import { editsOf, valuesInRole, type Edit } from './edits';
import { viewsIn, withUnixBreaks } from './views';

export interface KnownFile {
  /** Pieces of the file as it is now, the latest first. */
  current: readonly string[];
  /** Other text that it may hold: older states, search results and diffs. This can only speak for an edit. */
  possible: readonly string[];
}

const PRINTS =
  /^(?:cd [^;&|]+(?:&&|;) *)?(?:cat|sed -n|head|tail|nl|type|Get-Content) [^|;&<>]*(?:\| *(?:head|tail|sed -n|nl|cat)[^|;&<>]*)*$/;
const GREPS_PASSAGES = /^(?:cd [^;&|]+&& *)?(?:grep|rg) (?:[^;&]* )?-\w*[ABC] ?\d[^;&]*$/;
const CHANGES =
  /\b(?:sed|perl) .*-\w*i|(?<![2=-])>|\b(?:tee|mv|cp|patch|checkout|restore|apply)\b|--(?:write|fix)/;
const WHOLE_TEXT = /^(?:contents?|file_?text)$/i;
const MAX_VIEWS = 100;
/** In characters, over all files. */
const MAX_REMEMBERED = 16 * 2 ** 20;
const UNSEEN: KnownFile = { current: [], possible: [] };
/** A line this long is taken to be in a file only once. */
const TELLING_LINE = 20;

function baseName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('/'), path.lastIndexOf('\\')) + 1);
}

function isSameFile(a: string, b: string): boolean {
  const [first = '', second = ''] = [a, b].map(
    (path) => `/${path.replaceAll('\\', '/').replace(/^[.~]?\//, '')}`,
  );
  return first.endsWith(second) || second.endsWith(first);
}

export function afterEdit(known: KnownFile, edit: Edit): KnownFile {
  const [old, replacement] = [withUnixBreaks(edit.old), withUnixBreaks(edit.replacement)];
  const lines = old
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line.length >= TELLING_LINE);
  const current: string[] = [];
  const possible = [...known.possible, replacement];
  for (const view of known.current) {
    if (old !== '' && view.includes(old)) current.push(view.replaceAll(old, () => replacement));
    // A view that holds only a part of the replaced text is out of date.
    else if (lines.some((line) => view.includes(line))) possible.push(view);
    else current.push(view);
  }
  return { current, possible };
}

function afterCall(known: KnownFile, file: string, call: Call, failed: boolean, views: string[]): KnownFile {
  const edits = editsOf(call);
  const own = edits.filter((edit) => isSameFile(edit.file, file));
  if (edits.length > 0 && failed) return known;
  const vouching = (from: KnownFile, more = views): KnownFile => ({
    ...from,
    possible: [...from.possible, ...more],
  });
  const showing = (from: KnownFile, shown: string[]): KnownFile => ({
    current: [...shown, ...from.current].slice(0, MAX_VIEWS),
    possible: [...from.possible, ...shown],
  });
  const outdated: KnownFile = { current: [], possible: [...known.possible, ...known.current] };
  if (edits.length > 0) return vouching(own.reduce(afterEdit, known));

  const texts = call.values.filter(({ type }) => type !== 'literal');
  const paths = valuesInRole(call, 'path');
  if (paths.some(({ text }) => isSameFile(text, file))) {
    const whole = texts.find(({ path }) => WHOLE_TEXT.test(String(path.at(-1))));
    if (whole && /write|create|save/i.test(`${call.name} ${String(call.arguments.command)}`))
      return failed ? known : showing(outdated, [withUnixBreaks(whole.text)]);
    const action = `${call.name} ${valuesInRole(call, 'command')[0]?.text ?? ''}`;
    if (/read|view|open|cat|show|get/i.test(action)) return showing(known, views);
    return vouching(/grep|search|find/i.test(action) ? known : outdated, [
      ...views,
      ...texts.map(({ text }) => text),
    ]);
  }
  const command =
    paths.length === 0 ? (texts.findLast(({ text }) => text.includes(baseName(file)))?.text ?? '') : '';
  const named = command.split(/[\s'"]+/).some((word) => word !== '' && isSameFile(word, file));
  if (named && PRINTS.test(command)) return showing(known, views);
  if (named && GREPS_PASSAGES.test(command))
    return showing(
      known,
      views.flatMap((view) => view.split('\n--\n')),
    );
  const changed = CHANGES.test(command) || command.includes('\n');
  return changed ? vouching(outdated, [...views, command]) : vouching(known);
}

/** A file after some calls, whose texts and results' texts are in `steps`. */
interface Replayed {
  steps: string[];
  known: KnownFile;
}

const viewsAt = perMessage(({ text }) => viewsIn(text));
/** The next turn has the same calls and a few more, so it goes on from here. */
const replayed = new LRUCache<string, Replayed>({
  max: 200,
  maxSize: MAX_REMEMBERED,
  sizeCalculation: ({ steps, known }) =>
    [steps, known.current, known.possible].flat().reduce((sum, text) => sum + text.length, 1),
});

export function knownFile(conversation: readonly Utterance[], file: string): KnownFile {
  const name = JSON.stringify(baseName(file)).slice(1, -1);
  const naming = [...indexOf(conversation).placesOf(name)];
  const calls = naming.flatMap((place) => {
    const [call, answer] = [conversation[place], resultOf(conversation, place)];
    const result = conversation[answer];
    return call?.kind === 'call' && result && call.text.includes(name) ? [{ call, result, answer }] : [];
  });
  const steps = calls.flatMap(({ call, result }) => [
    call.name,
    call.text,
    mayHaveFailed(result) ? '' : result.text,
  ]);
  const earlier = replayed.get(file);
  const from = earlier?.steps.every((text, at) => text === steps[at])
    ? earlier
    : { steps: [], known: UNSEEN };
  let { known } = from;
  for (const { call, result, answer } of calls.slice(from.steps.length / 3))
    known = afterCall(
      known,
      file,
      earlierCall(call),
      mayHaveFailed(result),
      viewsAt(conversation, answer) ?? [],
    );
  replayed.set(file, { steps, known });

  const answers = new Set(calls.map(({ answer }) => answer));
  const searches = naming.filter((place) => conversation[place]?.kind === 'result' && !answers.has(place));
  const told: number[] = [];
  conversation.forEach((said, place) => {
    if (said.kind === 'text' && said.role !== 'assistant') told.push(place);
  });
  const others = [...searches, ...told].flatMap((place) => viewsAt(conversation, place) ?? []);
  return { ...known, possible: [...known.possible, ...others] };
}
