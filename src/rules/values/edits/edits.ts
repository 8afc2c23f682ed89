/** Finds the edits in a call, whatever an agent calls its tool and its arguments. */
import { sharedEnds } from '../../../base/shared-ends';
import type { ArgumentValue, Call } from '../../../dialects/types';
import { describeArgument, words } from '../shape/roles';

export interface Edit {
  /** The file's path, or `''` for a tool that works on the open file. */
  file: string;
  /** The text to replace stands in `value`, from `offset` on. */
  value: ArgumentValue;
  offset: number;
  old: string;
  replacement: string;
  /** Only the order of the arguments says which is the text to replace. */
  guessed: boolean;
}

const OLD = /^(?:old|search|find|original|before|target|match|existing|current|from|needle)$/;
const NEW = /^(?:new|repl|replace|replacement|updated?|after|to|with|modified)$/;
const EDITING_TOOL = /^(?:\w*edit\w*|replace|patch|modify|substitute)$/;
const NOT_FILE_TEXT =
  /^(?:regexp?|pattern|id|mode|type|instructions?|explanation|description|reason|summary|title)$/;
const BLOCK =
  /^([<-]{5,} SEARCH>?\r?\n(?::(?:start|end)_line:.*\n)*(?:-{5,}\r?\n)?)([^]*?)\r?\n={5,}\r?\n([^]*?)\r?\n?[>+]{5,} REPLACE/gm;

function nameOf({ path }: ArgumentValue): string[] {
  return words(path.findLast((step) => typeof step === 'string') ?? '');
}

function parentOf({ path }: ArgumentValue): string {
  return path.slice(0, -1).join('\0');
}

export function valuesInRole({ name, values }: Call, role: 'path' | 'command'): ArgumentValue[] {
  return values.filter(
    ({ type, path }) => type !== 'literal' && describeArgument(name, undefined, path).role === role,
  );
}

function editAmong(texts: ArgumentValue[], file: string, isEditingTool: boolean): Edit[] {
  const named = texts.find((value) => nameOf(value).some((word) => OLD.test(word)));
  const other = texts.find((value) => value !== named && nameOf(value).some((word) => NEW.test(word)));
  const isPair =
    named && (other ? file !== '' || isEditingTool : isEditingTool && nameOf(named)[0] === 'old');
  const guessed = !isPair && isEditingTool && file !== '' && texts.length === 2;
  if (!isPair && !guessed) return [];
  const value = named ?? texts.find((text) => text !== other);
  const replacement = (other ?? texts.find((text) => text !== value))?.text ?? '';
  if (value === undefined) return [];
  // A text and what replaces it mostly start or end alike, which a text and a setting do not.
  const { head, tail } = sharedEnds(value.text, replacement);
  return guessed && head + tail < 4
    ? []
    : [{ file, value, offset: 0, old: value.text, replacement, guessed }];
}

export function editsOf(call: Call): Edit[] {
  const isEditingTool = words(call.name).some((word) => EDITING_TOOL.test(word));
  const paths = valuesInRole(call, 'path');
  if (paths.length === 0 && !isEditingTool) return [];
  const byRegex = call.values.some(
    (value) =>
      /regex/i.test(`${nameOf(value).join()} ${value.text.slice(0, 6)}`) &&
      /^(?:true|regex)$/i.test(value.text),
  );
  if (byRegex) return [];

  const others = new Set([...paths, ...valuesInRole(call, 'command')]);
  const files = new Map(paths.map((path) => [parentOf(path), path.text]));
  const groups = new Map<string, ArgumentValue[]>();
  for (const value of call.values) {
    if (value.type === 'literal' || !value.closed || others.has(value)) continue;
    if (nameOf(value).some((word) => NOT_FILE_TEXT.test(word))) continue;
    const group = groups.get(parentOf(value)) ?? [];
    groups.set(parentOf(value), group);
    group.push(value);
  }
  return [...groups].flatMap(([parent, texts]) => {
    const file = files.get(parent) ?? paths[0]?.text ?? '';
    const blocks = texts.flatMap((value) =>
      (value.text.includes(' REPLACE') ? [...value.text.matchAll(BLOCK)] : []).map(
        ({ 1: opening = '', 2: old = '', 3: replacement = '', index }): Edit => ({
          file,
          value,
          offset: index + opening.length,
          old,
          replacement,
          guessed: false,
        }),
      ),
    );
    const edits = editAmong(texts, file, isEditingTool);
    return edits.some(({ guessed }) => !guessed) || blocks.length === 0 ? edits : blocks;
  });
}
