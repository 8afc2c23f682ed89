/** For the rules that report a call which no dialect read and no client got. */
import { parseRequest } from '../../apis/conversation';
import { asObject } from '../../base/json';
import { findAttempts, type AttemptedCall } from '../../dialects/attempts/find';
import type { TextRange } from '../../dialects/types';
import { pairCalls, parsedMessage } from '../../turn/calls';
import { offeredTools } from '../../turn/dialect-choice';
import type { RuleContext } from '../rule';

export interface LostAttempt extends Pick<AttemptedCall, 'name' | 'sign'> {
  /** In the turn's text. */
  range: TextRange | null;
}

export function forbidsCalls({ evidence }: RuleContext): boolean {
  const choice = evidence.meantRequest?.tool_choice;
  return (asObject(choice)?.type ?? choice) === 'none';
}

const LONGEST_QUESTION = 2000;

/** The end of what the user last said. A long message quotes files, whose words ask for nothing. */
export function questionOf({ evidence }: RuleContext): string {
  const said = parseRequest(evidence.clientRequest).messages.findLast(({ role }) => role === 'user');
  return said?.text.slice(-LONGEST_QUESTION) ?? '';
}

/** As the client got it, or else as the model wrote it. */
export function proseOf(context: RuleContext, part: 'content' | 'reasoning'): string {
  const { spans, text } = context.turn;
  const written = (): string[] =>
    spans.filter(({ kind }) => kind === part).map(({ start, end }) => text.slice(start, end));
  return parsedMessage(context)?.[part] ?? written().join('\n');
}

/** The first attempt in that part of a finished turn, unless a call that a dialect read accounts for it. */
export function lostAttempt(context: RuleContext, part: 'content' | 'reasoning'): LostAttempt | undefined {
  const { turn, evidence } = context;
  const tools = offeredTools(evidence);
  const message = parsedMessage(context);
  // A client that offers no tools, or asks for JSON, reads the answer itself.
  const format = asObject(evidence.requestBody?.response_format)?.type ?? 'text';
  if (turn.end === null || tools?.size === 0 || format !== 'text') return undefined;
  if (message && pairCalls(turn.calls, message).includes(undefined)) return undefined;
  const prose = proseOf(context, part);
  for (const { name, sign, start, end } of findAttempts(prose, tools, questionOf(context))) {
    // Beside a real call, one with no marker or to the same tool is an announcement.
    if (turn.calls.some((call) => sign !== 'marker' || call.name === name)) continue;
    const at = turn.text.lastIndexOf(prose.slice(start).trimEnd());
    return { name, sign, range: at === -1 ? null : { start: at, end: at + end - start } };
  }
  return undefined;
}
