/** A call that the model tried to make in a form that no dialect reads. Nothing of it is delivered: the model writes it again. */
import { parseRequest } from '../../apis/conversation';
import { dialectById } from '../../dialects/registry';
import type { TurnContext } from '../../turn/context';
import { isFault } from '../../turn/summary';
import type { Finding } from '../../turn/types';
import { callsText } from '../write-calls';

const KINDS = ['other-form', 'no-markers'];
/** Prose after the attempt would show that it was only talked about. */
const ENDS_IN_MARKUP = /[)\]}>]\s*(?:```\s*)?$/;

export function isMisspeltCall(finding: Finding): boolean {
  const { rule, call, kind } = finding;
  return rule === 'unparsed-call' && call === null && KINDS.includes(kind ?? '') && isFault(finding);
}

/** Those in which `content` ends. One that is quoted, or that somebody else wrote, must not be urged on the model. */
export function misspeltCalls({ turn, evidence }: TurnContext, content: string): Finding[] {
  const { messages } = parseRequest(evidence.clientRequest);
  return turn.findings.filter(isMisspeltCall).filter(({ range, kind, tool }) => {
    if (range === null || !ENDS_IN_MARKUP.test(content)) return false;
    // With no marker, what follows prose may be data that the user has just asked for.
    const start = content.trimStart();
    const followsProse = !/^[{[<`]/.test(start) && !start.startsWith(tool ?? '');
    if (kind === 'no-markers' && followsProse && messages.at(-1)?.role !== 'tool') return false;
    const line =
      turn.text
        .slice(turn.text.lastIndexOf('\n', range.start) + 1)
        .split('\n', 1)[0]
        ?.trim() ?? '';
    const isCopied = messages.some(({ role, text }) => role !== 'assistant' && text.includes(line));
    return !isCopied && !line.startsWith('>');
  });
}

/** How the model's family writes a call to `name`. Nothing where the family is not known. */
export function formOfCall({ turn }: TurnContext, name: string): string | undefined {
  const dialect = dialectById(turn.dialect);
  return dialect && callsText(dialect, [{ id: '', name, arguments: '{"PARAMETER": "VALUE"}' }]);
}
