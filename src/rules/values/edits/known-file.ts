/** What the conversation shows of a file: its views, with the edits since then applied. */
import type { ParsedRequest } from '../../../apis/conversation';
import { readClientCall } from '../../../dialects/locate';
import type { Call } from '../../../dialects/types';
import { perRequest, remember } from '../copies/per-request';
import { editsOf, valuesInRole, type Edit } from './edits';
import { viewsIn, withUnixBreaks } from './views';

export interface KnownFile {
  /** Pieces of the file as it is now, the latest first. */
  current: readonly string[];
  /** Other text that it may hold: older states, search results and diffs. This can only speak for an edit. */
  possible: readonly string[];
}

const FAILED =
  /\b(?:error|fail(?:ed|s)?|not found|no such|could(?:n't| not)|cannot|no (?:replacement|match|changes)|did not|must be unique|rejected|denied|doesn't want)\b/i;
const PRINTS =
  /^(?:cd [^;&|]+(?:&&|;) *)?(?:cat|sed -n|head|tail|nl|type|Get-Content) [^|;&<>]*(?:\| *(?:head|tail|sed -n|nl|cat)[^|;&<>]*)*$/;
const GREPS_PASSAGES = /^(?:cd [^;&|]+&& *)?(?:grep|rg) (?:[^;&]* )?-\w*[ABC] ?\d[^;&]*$/;
const CHANGES =
  /\b(?:sed|perl) .*-\w*i|(?<![2=-])>|\b(?:tee|mv|cp|patch|checkout|restore|apply)\b|--(?:write|fix)/;
const WHOLE_TEXT = /^(?:contents?|file_?text)$/i;
const MAX_VIEWS = 100;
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

function afterCall(known: KnownFile, file: string, call: Call, result: string): KnownFile {
  const opening = result.trimStart().slice(0, 300).split('\n', 1)[0] ?? '';
  const failed = FAILED.test(opening.replace(/\S*[/\\]\S*|\S+\.\w+/g, ''));
  const edits = editsOf(call);
  const own = edits.filter((edit) => isSameFile(edit.file, file));
  if (edits.length > 0 && failed) return known;
  const views = viewsIn(result);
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

function replay({ conversation }: ParsedRequest, file: string): KnownFile {
  const name = JSON.stringify(baseName(file)).slice(1, -1);
  let known: KnownFile = { current: [], possible: [] };
  let waiting: Extract<ParsedRequest['conversation'][number], { kind: 'call' }>[] = [];
  for (const said of conversation) {
    if (said.kind === 'call') waiting.push(said);
    else if (said.kind === 'text') {
      if (said.role === 'assistant') waiting = [];
      else known = { ...known, possible: [...known.possible, ...viewsIn(said.text)] };
    } else {
      // Some APIs give calls no ID, and answer them in order.
      const [asked] = waiting.splice(
        Math.max(
          0,
          waiting.findIndex(({ id }) => id === said.id),
        ),
        1,
      );
      if (asked?.text.includes(name)) {
        const { call } = readClientCall({ id: asked.id, name: asked.name, arguments: asked.text });
        known = afterCall(known, file, call, said.text);
      } else if (said.text.includes(name))
        known = { ...known, possible: [...known.possible, ...viewsIn(said.text)] };
    }
  }
  return known;
}

const files = perRequest(() => new Map<string, KnownFile>());

export function knownFile(request: ParsedRequest, file: string): KnownFile {
  return remember(files(request), file, () => replay(request, file));
}
