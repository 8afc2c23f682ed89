/** Splits a prompt into its messages and its tools by the template's markers, and finds what is new in it. */
import { sharedEnds } from '../base/shared-ends';
import { BEFORE_RESULT } from '../dialects/chat-layouts';
import type { TextRange } from '../dialects/types';

export interface PromptPart extends TextRange {
  /** `system`, `user`, `assistant`, `result` or `tools`, or the template's own word. */
  role: string;
}

export interface Novelty extends TextRange {
  /** A part that is `changed` stood there before, and the range is what differs. */
  kind: 'new' | 'changed';
}

/** What starts a message in each family of templates. The group that matches names the role. */
const MESSAGE_STARTS = [
  /(?:<\|im_start\|>|<\|im_(?:system|user|assistant)\|>)(\w+)/g,
  /(?:<\|start_header_id\|>|<\|start_of_role\|>|<\|header_start\|>|<seed:bos>|\]~b\])(\w+)/g,
  /(?:<start_of_turn>|<\|turn>)(\w+)/g,
  /<\|start\|>(\w+)/g,
  /<\|(system|user|assistant|observation|tool)\|>/g,
  /<｜(System|User|Assistant|tool▁output)(?:▁begin)?｜>/g,
  /<\|START_OF_TURN_TOKEN\|><\|([A-Z]+)_TOKEN\|>/g,
  /\[(SYSTEM_PROMPT|AVAILABLE_TOOLS|INST|TOOL_RESULTS)\]|(?<=\[(\/INST|\/TOOL_RESULTS)\])(?!\[TOOL_RESULTS)/g,
];

const ROLES = new Map(
  Object.entries({
    system: ['system_prompt'],
    user: ['inst'],
    assistant: ['model', 'ai', 'chatbot', '/inst', '/tool_results'],
    result: ['tool', 'ipython', 'observation', 'functions', 'tool▁output', 'tool_results', 'tool_response'],
    tools: ['tool_declare', 'available_tools'],
  }).flatMap(([role, words]) => words.map((word) => [word, role] as const)),
);

/** A result may come in a message of the user's. */
const RESULT_STARTS = ['\n<tool_response>', `\n${BEFORE_RESULT}`];

/** A list of tools inside a message reaches from the first `opens` to the `closes` after the last. */
const TOOL_LISTS = [
  { opens: /<tools>(?=\s*(?:[[{]|<(?:function|tool)>))/g, closes: /<\/tools>\n*/ },
  { opens: /namespace functions \{/g, closes: /\} \/\/ namespace functions\n*/ },
  { opens: /<\|tool>/g, closes: /<tool\|>\n*/ },
  { opens: /^\[?\{\s*"type": ?"function"/gm, closes: /\}\]?\n+(?![ }\]])/ },
];

/** The family whose marker comes first, so that another's marker in a quoted file splits nothing. */
function messagesIn(prompt: string): PromptPart[] {
  const [family] = MESSAGE_STARTS.map((pattern) => ({ pattern, at: prompt.search(pattern) }))
    .filter(({ at }) => at >= 0)
    .sort((a, b) => a.at - b.at);
  if (!family) return [{ role: 'prompt', start: 0, end: prompt.length }];
  const starts = Array.from(prompt.matchAll(family.pattern), (match) => {
    const word = (match[1] ?? match[2] ?? '').toLowerCase();
    const isResult = RESULT_STARTS.some((start) => prompt.startsWith(start, match.index + match[0].length));
    return { role: isResult ? 'result' : (ROLES.get(word) ?? word), start: match.index };
  });
  // Before the first marker stands either a start token or, in some templates, the bare system prompt.
  const isBare = /\s\S/.test(prompt.slice(0, family.at));
  if (isBare) starts.unshift({ role: 'system', start: 0 });
  return starts.map(({ role, start }, at) => ({
    role,
    start: at === 0 ? 0 : start,
    end: starts[at + 1]?.start ?? prompt.length,
  }));
}

function splitAtTools(prompt: string, message: PromptPart): PromptPart[] {
  const text = prompt.slice(message.start, message.end);
  for (const { opens, closes } of TOOL_LISTS) {
    const openings = Array.from(text.matchAll(opens), ({ index }) => index);
    const [first, last] = [openings[0], openings.at(-1)];
    const closing = last === undefined ? null : closes.exec(text.slice(last));
    if (first === undefined || last === undefined || !closing) continue;
    const start = message.start + first;
    const end = message.start + last + closing.index + closing[0].length;
    const parts = [
      { ...message, end: start },
      { role: 'tools', start, end },
      { ...message, start: end },
    ];
    return parts.filter((part) => part.end > part.start);
  }
  return [message];
}

/** The parts cover the prompt. One with no known marker is a single message. */
export function promptParts(prompt: string): PromptPart[] {
  const messages = messagesIn(prompt);
  if (messages.some(({ role }) => role === 'tools')) return messages;
  // Templates put the tools in one of the first two messages.
  for (const [at, message] of messages.slice(0, 2).entries()) {
    const parts = splitAtTools(prompt, message);
    if (parts.some(({ role }) => role === 'tools')) return messages.toSpliced(at, 1, ...parts);
  }
  return messages;
}

/** For each part, `null` if the earlier prompt has it too. So a clock near the top does not make the rest new. */
export function noveltyOf(prompt: string, parts: readonly PromptPart[], before: string): (Novelty | null)[] {
  const oldParts = promptParts(before);
  // The earlier prompt ends by opening a reply, which has been written since.
  if (oldParts.at(-1)?.role === 'assistant' && prompt !== before) oldParts.pop();
  const oldTexts = oldParts.map(({ start, end }) => before.slice(start, end));
  const unmatched = new Map<string, number>();
  for (const text of oldTexts) unmatched.set(text, (unmatched.get(text) ?? 0) + 1);
  const isKnown = parts.map(({ start, end }) => {
    const text = prompt.slice(start, end);
    const left = unmatched.get(text) ?? 0;
    if (left > 0) unmatched.set(text, left - 1);
    return left > 0;
  });
  return parts.map(({ role, start, end }, at) => {
    if (isKnown[at]) return null;
    const old = oldTexts[at];
    if (old === undefined || oldParts[at]?.role !== role || !unmatched.get(old))
      return { kind: 'new', start, end };
    const { head, tail } = sharedEnds(prompt.slice(start, end), old);
    // Where text was only removed, the character beside the cut shows the place.
    const from = Math.min(start + head, end - 1);
    return { kind: 'changed', start: from, end: Math.max(from + 1, end - tail) };
  });
}
