/** Tells a call that a text shows to its reader from one that it makes. */
import type { TextRange } from '../types';

const FENCE = /^ {0,3}```(?<language>[\w+-]*)/gm;
const FENCE_REACH = 50_000;
const INTRODUCTION_REACH = 200;

const INTRODUCES_EXAMPLE =
  /\b(?:example|for instance|e\.g|such as|like (?:so|this)|looks? like|syntax|usage|would|you (?:can|could|may)|called|ran)\b(?:[^.!?]|\.\w)*$/i;
const ASKS_FOR_EXAMPLE =
  /\b(?:examples?|snippet|syntax|looks? like|how (?:do|does|would|can|to)|(?:as|in) (?:json|xml|yaml)|(?:don't|do not|without) (?:actually )?(?:call|run|us)\w*|(?:write|show|give|print)\b[^.!?\n]{0,40}\b(?:code|script|json|xml|python|calls?|payload))\b/i;

/** The code block that is open at `offset`: where it starts, and where its code does. */
function openFence(text: string, offset: number): TextRange | undefined {
  const from = Math.max(0, offset - FENCE_REACH);
  const fences = [...text.slice(from, offset).matchAll(FENCE)];
  const last = fences.length % 2 === 1 ? fences.at(-1) : undefined;
  return last && { start: from + last.index, end: from + last.index + last[0].length };
}

function isIntroduced(text: string, start: number): boolean {
  return INTRODUCES_EXAMPLE.test(text.slice(Math.max(0, start - INTRODUCTION_REACH), start));
}

/** `lead` is the markup before the tool's name, and `marked` says that it holds a call's marker. */
export function isShown(text: string, lead: TextRange, marked: boolean, question: string): boolean {
  const fence = openFence(text, lead.end);
  if (fence) {
    const inProgram = lead.start > fence.end;
    return inProgram || ASKS_FOR_EXAMPLE.test(question) || isIntroduced(text, fence.start);
  }
  const lineStart = text.lastIndexOf('\n', lead.end - 1) + 1;
  const lineEnd = text.indexOf('\n', lead.end);
  const before = text.slice(lineStart, lead.end);
  const rest = text.slice(lead.end, lineEnd === -1 ? undefined : lineEnd).trimEnd();
  const inlineCode = before.split('`').length % 2 === 0;
  if (inlineCode && (lead.start > 0 || !text.trimEnd().endsWith('`'))) return true;
  const inSentence = lead.start > lineStart;
  if (marked) return inSentence && isIntroduced(text, lead.start);
  if (ASKS_FOR_EXAMPLE.test(question) || isIntroduced(text, lead.start)) return true;
  // A sentence goes on after the arguments, and a list or a table describes the tools.
  const goesOn = /[)}][^)}"']*[\p{L}.]$/u.test(rest);
  return (inSentence && goesOn) || /^\s*(?:[-*|]|\d+\.)\s/.test(before);
}
