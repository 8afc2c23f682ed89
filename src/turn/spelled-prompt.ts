/** `/slots` and `__verbose` spell a prompt back from its tokens, and some tokenizers then drop spaces before punctuation. */
import { parseRequest } from '../apis/conversation';
import type { JsonObject } from '../base/json';

const DROPPABLE = / [.,!?']/g;
const CONTEXT = 12;
const MOST_CHECKED = 50;
/** Claude Code stamps each request anew. Recent builds level the stamp, so that their cache holds. */
const STAMP = /(x-anthropic-billing-header:[^]{0,500}?cch=)(.{5});/;

export function mayLoseSpaces(request: JsonObject): boolean {
  return JSON.stringify(request).search(DROPPABLE) !== -1;
}

/** The same for a prompt and for what the server spells back from it. */
export function comparable(prompt: string): string {
  return prompt.replace(STAMP, '$1').replace(/\s+/g, '');
}

/** `text`, a prompt or a request, with the stamp that the server was seen to use. */
export function withStampOf(shown: string | null | undefined, text: string): string {
  const stamp = STAMP.exec(shown ?? '')?.[2];
  return stamp !== undefined && /^\w+$/.test(stamp)
    ? text.replace(STAMP, (_, lead: string) => `${lead}${stamp};`)
    : text;
}

/** Whether the prompt has a passage of the request only without one of its spaces. */
export function hasLostSpaces(prompt: string, request: JsonObject): boolean {
  const { messages, tools } = parseRequest(request);
  const texts = [
    ...Array.from(tools?.values() ?? [], ({ description }) => description),
    ...messages.flatMap(({ text, reasoning, calls }) => [
      text,
      reasoning,
      ...calls.map((call) => call.arguments),
    ]),
  ];
  let checked = 0;
  for (const text of texts) {
    for (const { index } of text.matchAll(DROPPABLE)) {
      const [lead, mark] = [text.slice(Math.max(0, index - CONTEXT), index), text.charAt(index + 1)];
      if (lead.trim() === '') continue;
      if (!prompt.includes(`${lead} ${mark}`) && prompt.includes(lead + mark)) return true;
      if (++checked === MOST_CHECKED) return false;
    }
  }
  return false;
}
