/** Tells a call that a text shows to its reader from one that it makes. */
import type { TextRange } from '../types';

const FENCE = /^ {0,3}```[\w+-]*/gm;
const FENCE_REACH = 50_000;
const LINE_REACH = 2000;
const SENTENCE_REACH = 200;

const INTRODUCES_EXAMPLE =
  /\b(?:example(?![.\w])|for instance|e\.g|such as|like (?:so|this)|looks? like|syntax|usage)\b/i;
const INTRODUCES_CODE = /\b(?:would|you (?:can|could|may)|I (?:called|ran|used))\b/i;
const ASKS_TO_SEE = /\b(?:examples?|syntax|format|looks? like|how|show|print|json|xml)\b/i;
/** "Call the tools, and do not explain" forbids no call. */
const ASKS_NOT_TO_RUN =
  /\b(?:don't|do not|without)(?: \w+){0,2} (?:call|invok|run|execut|mak|send|do|us[ei])/i;
const ABOUT_CALLS = /\b(?:call(?:s|ing)?|invoke|invocation)\b/i;
const ASKS_FOR_CODE =
  /\b(?:example|snippet|how (?:do|does|would|can|to)|(?:write|show|give)\b[^.!?\n]{0,40}\b(?:code|script|python))\b/i;

/** One that is a JSON object describes nothing: a small model numbers its calls. */
const LIST_ITEM = /^\s*(?:\|\s|(?:[-*]|\d+\.)\s(?!\s*\{))/;

/** A place where a text may be calling a tool. */
export interface PossibleCall {
  /** The markup before the tool's name. */
  lead: TextRange;
  /** That markup holds a call's marker. */
  marked: boolean;
  /** The request is known to offer the tool. */
  offered: boolean;
}

/** The opening line of the code block that holds `offset`. */
function openFence(text: string, offset: number): TextRange | undefined {
  const from = Math.max(0, offset - FENCE_REACH);
  const fences = [...text.slice(from, offset).matchAll(FENCE)];
  const last = fences.length % 2 === 1 ? fences.at(-1) : undefined;
  return last && { start: from + last.index, end: from + last.index + last[0].length };
}

function lineBefore(text: string, offset: number): string {
  const before = text.slice(Math.max(0, offset - LINE_REACH), offset);
  return before.slice(before.lastIndexOf('\n') + 1);
}

function isInInlineCode(text: string, offset: number): boolean {
  return lineBefore(text, offset).split('`').length % 2 === 0;
}

/**
 * Whether the user's question, or the sentence before `start`, makes an example of what follows.
 * A request for code excuses only what is code: JSON that calls `write` is how a model tries to deliver it.
 */
export function isAnnounced(text: string, start: number, question: string, isCode: boolean): boolean {
  const sentence =
    text
      .slice(Math.max(0, start - SENTENCE_REACH), start)
      .trimEnd()
      .split(/(?<!e\.g)[.!?]\s/)
      .at(-1) ?? '';
  if (INTRODUCES_EXAMPLE.test(sentence)) return true;
  const aboutCalls = question.split(/[.!?]\s|\n/).filter((asked) => ABOUT_CALLS.test(asked));
  if (aboutCalls.some((asked) => ASKS_TO_SEE.test(asked) || ASKS_NOT_TO_RUN.test(asked))) return true;
  return isCode && (INTRODUCES_CODE.test(sentence) || ASKS_FOR_CODE.test(question));
}

/** For a call in a family's own markers, which only Markdown code can make an example. */
export function isQuotedCall(text: string, start: number, question: string): boolean {
  const fence = openFence(text, start);
  return fence
    ? isAnnounced(text, fence.start, question, false)
    : start > 1 && text[start - 1] === '`' && isInInlineCode(text, start);
}

export function isShown(text: string, { lead, marked, offered }: PossibleCall, question: string): boolean {
  const rest = /^.*/.exec(text.slice(lead.end, lead.end + LINE_REACH))?.[0].trimEnd() ?? '';
  const isCode = !marked && /^[\w.-]+\(/.test(rest);
  const fence = openFence(text, lead.end);
  if (fence) {
    const block = text.slice(lead.end, lead.end + FENCE_REACH).split('```', 1)[0] ?? '';
    const inProgram = lead.start > fence.end || (isCode && !/[)\]]$/.test(block.trimEnd()));
    const afterProse = text.slice(0, fence.start).trim() !== '';
    return inProgram || (afterProse && !offered) || isAnnounced(text, fence.start, question, isCode);
  }
  if (isInInlineCode(text, lead.end) && (lead.start > 0 || !text.trimEnd().endsWith('`'))) return true;
  const before = lineBefore(text, lead.end);
  const inSentence = before.length > lead.end - lead.start;
  if (marked) return inSentence && isAnnounced(text, lead.start, '', false);
  if (isAnnounced(text, lead.start, question, isCode)) return true;
  // A sentence goes on after the arguments, and a list or a table describes the tools.
  const goesOn = rest.length < LINE_REACH && /[)}][^)}"']*[\p{L}.]$/u.test(rest);
  return (inSentence && goesOn) || LIST_ITEM.test(before);
}
