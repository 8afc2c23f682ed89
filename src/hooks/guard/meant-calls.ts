/** Which calls that never reached the client the model meant to make. They would run on the user's machine, so doubt means no. */
import { parseRequest } from '../../apis/conversation';
import { asObject } from '../../base/json';
import { isAnnounced } from '../../dialects/attempts/examples';
import type { Call } from '../../dialects/types';
import { forbidsCalls, questionOf } from '../../rules/turn/call-attempts';
import { isInFence } from '../../turn/calls';
import type { TurnContext } from '../../turn/context';
import type { AnalysedTurn } from '../../turn/types';
import { OPENER } from './holding/call-watch';

const LINE_REACH = 2000;

const squeezed = (text: string): string => text.replace(/\s+/g, '');

function hasProse(
  { turn: { spans, text } }: TurnContext,
  from: number,
  to: number,
  kinds: string[],
): boolean {
  return spans.some(
    ({ kind, start, end }) =>
      kinds.includes(kind) &&
      start < to &&
      end > from &&
      text.slice(Math.max(start, from), Math.min(end, to)).trim() !== '',
  );
}

/** Where the prose before a call ends. A marker may open a section before the call's own. */
export function startOfMarkup({ spans, text }: AnalysedTurn, call: Call): number {
  const prose = spans.findLast(
    ({ kind, end }) => (kind === 'content' || kind === 'reasoning') && end <= call.start,
  );
  const lead = text.slice(prose?.end ?? 0, call.start);
  const section = lead.search(OPENER);
  return section < 0 ? call.start : call.start - lead.length + section;
}

/** In Markdown code, in a block quotation or between quotation marks. */
function isSetOff(text: string, start: number): boolean {
  const before = text.slice(Math.max(0, start - LINE_REACH), start);
  const line = before.slice(before.lastIndexOf('\n') + 1);
  return isInFence(text, start) || line.split('`').length % 2 === 0 || /^\s*>|["'“‘«]$/.test(line);
}

/** Somebody else has written these very words: the user, a system prompt or a tool's result. */
function isCopied({ turn, evidence }: TurnContext, { start, end, name }: Call): boolean {
  const written = squeezed(turn.text.slice(start, end));
  const { messages } = parseRequest(evidence.clientRequest);
  return messages.some(
    ({ role, text }) => role !== 'assistant' && text.includes(name) && squeezed(text).includes(written),
  );
}

/**
 * `lost` are the turn's calls that the client did not get. Meant are those with which an answer begins or ends, and
 * those in which the reasoning ends where no answer follows. Any other is talked about, or planned.
 */
export function meantCalls(context: TurnContext, lost: readonly Call[]): Call[] {
  const { turn, evidence } = context;
  const { text } = turn;
  const format = asObject(evidence.clientRequest?.response_format)?.type ?? 'text';
  if (forbidsCalls(context) || format !== 'text' || evidence.clientRequest?.format) return [];

  const inAnswer = lost.filter(({ inReasoning }) => !inReasoning);
  const onlyReasons = lost.length === turn.calls.length && !hasProse(context, 0, text.length, ['content']);
  const candidates = inAnswer.length > 0 || !onlyReasons ? inAnswer : lost;
  const prose = candidates[0]?.inReasoning ? ['content', 'reasoning'] : ['content'];
  // Calls with no prose between them stand or fall together.
  const groups: Call[][] = [];
  for (const [at, call] of candidates.entries()) {
    const previous = candidates[at - 1];
    if (previous && !hasProse(context, previous.end, call.start, prose)) groups.at(-1)?.push(call);
    else groups.push([call]);
  }
  const begins = ([first]: Call[]): boolean =>
    !first?.inReasoning && !hasProse(context, 0, first?.start ?? 0, prose);
  const ends = (calls: Call[]): boolean => !hasProse(context, calls.at(-1)?.end ?? 0, text.length, prose);
  // Where an answer has several groups, the later ones may rest on results that the model has made up.
  const group = inAnswer.length > 0 ? groups[0] : groups.at(-1);
  const [first] = group ?? [];
  if (group === undefined || first === undefined) return [];

  const start = startOfMarkup(turn, first);
  const isMarked = OPENER.test(text.slice(start, first.nameRange.start));
  const isPlaced = isMarked ? begins(group) || ends(group) : begins(group) && ends(group);
  const question = questionOf(context);
  const isShown = begins(group)
    ? isAnnounced('', 0, question, false)
    : isAnnounced(text, start, question, false);
  if (!isPlaced || isShown || isSetOff(text, start)) return [];
  return group.some((call) => isCopied(context, call)) ? [] : group;
}
