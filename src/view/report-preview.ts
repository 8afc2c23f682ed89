/** What a report's preview and its host say to each other. */
import * as v from 'valibot';
import type { Count } from '../base/interval';

export interface HiddenText {
  kind: string;
  text: string;
}

/** What the user has changed in the preview. */
export interface ReportEdits {
  conversation: boolean;
  full: boolean;
  /** The user's consent to publish the shrunk request. */
  shrunk: boolean;
  texts: string[];
  patterns: string[];
  undone: HiddenText[];
}

export const NO_EDITS: ReportEdits = {
  conversation: true,
  full: false,
  shrunk: false,
  texts: [],
  patterns: [],
  undone: [],
};

export interface EditResult {
  level: 'pass' | 'warning' | 'error';
  message: string;
}

/** Always describes the zip as it is on disk. */
export interface PreviewState {
  /** All that the editor may keep of the preview. */
  id: string;
  path: string;
  bytes: number;
  /** From Save As. They are rewritten with the zip. */
  copies: string[];
  remote: boolean;
  canReveal: boolean;
  /** A server could still find a request that has the fault. */
  canVerify: boolean;
  /** What the server is being asked just now. The report can be changed meanwhile, which stops that. */
  trying: string | null;
  /** How often `request.json` had the fault; `null` if it has not been run as it stands. */
  reproduction: Count | null;
  /** What shrinking has left of the user's request, redacted. The zip holds it only if `included`. */
  shrunk: { text: string; reproduction: Count | null; included: boolean } | null;
  /** The user's own text that the zip holds. */
  publicTexts: { label: string; text: string }[];
  issueText: string;
  files: { name: string; bytes: number }[];
  forms: { project: string; url: string }[];
  noFormReason: string | null;
  /** Those of the settings too. */
  patternCounts: { pattern: string; count: number }[];
  replacements: (HiddenText & { placeholder: string })[];
  warnings: string[];
  missing: string[];
  edits: ReportEdits;
  busy: boolean;
  /** What came of the last thing that the user asked for. */
  outcome: EditResult | null;
}

const TEXT_EDIT = v.object({
  type: v.picklist(['addText', 'addPattern', 'removeText', 'removePattern', 'undo', 'redo']),
  text: v.pipe(v.string(), v.nonEmpty()),
});
const EDIT = v.variant('type', [
  TEXT_EDIT,
  v.object({ type: v.picklist(['conversation', 'full', 'shrunk']), kept: v.boolean() }),
]);
export const FROM_PREVIEW = v.variant('type', [
  v.object({ type: v.literal('edit'), edit: EDIT }),
  v.object({ type: v.literal('view'), name: v.string() }),
  v.object({ type: v.picklist(['ready', 'cancel', 'reveal', 'saveAs', 'copyPath', 'copyText', 'verify']) }),
]);

export type TextEdit = v.InferOutput<typeof TEXT_EDIT>;
export type PreviewEdit = v.InferOutput<typeof EDIT>;
export type FromPreview = v.InferOutput<typeof FROM_PREVIEW>;

/** A pasted word often brings a space or an invisible mark, with which it would match only here and there. */
export function withoutMargins(text: string): string {
  return text.replace(/^[\s\p{Cf}]+|[\s\p{Cf}]+$/gu, '');
}

export function withEdit(
  edits: ReportEdits,
  edit: PreviewEdit,
  replaced: readonly HiddenText[],
): ReportEdits {
  if ('kept' in edit) {
    if (edit.type === 'shrunk') return { ...edits, shrunk: edit.kept };
    // The conversation cannot be both whole and left out.
    return edit.type === 'full'
      ? { ...edits, conversation: true, full: edit.kept }
      : { ...edits, conversation: edit.kept, full: false };
  }
  const text = edit.type === 'addText' ? withoutMargins(edit.text) : edit.text;
  const without = (list: string[]): string[] => list.filter((other) => other !== text);
  const undone = edits.undone.filter((other) => other.text !== text);
  switch (edit.type) {
    case 'addText':
      return { ...edits, undone, texts: [...without(edits.texts), text] };
    case 'addPattern':
      return { ...edits, patterns: [...without(edits.patterns), text] };
    case 'removeText':
      return { ...edits, undone, texts: without(edits.texts) };
    case 'removePattern':
      return { ...edits, patterns: without(edits.patterns) };
    case 'redo':
      return { ...edits, undone };
    case 'undo': {
      const kind = replaced.find((other) => other.text === text)?.kind;
      return kind === undefined ? edits : { ...edits, undone: [...undone, { kind, text }] };
    }
  }
}
