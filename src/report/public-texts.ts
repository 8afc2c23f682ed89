/** The user's own text that a report holds, for them to read before they post it. */
import { parseRequest } from '../apis/conversation';
import { parsedBody } from '../apis/request';
import { plural } from '../base/quote';
import type { AnalysedTurn } from '../turn/types';
import { type Extent, PLACEHOLDERS } from './omission/omission';
import { conversationText } from './shrunk-request';

export interface PublicText {
  label: string;
  text: string;
  /** It is to be shown whole, since a report would otherwise have left it out. */
  whole?: true;
}

const LONGEST = 5000;

function shortened(text: string): string {
  const rest = text.length - LONGEST;
  return rest > 0 ? `${text.slice(0, LONGEST).toWellFormed()}… and ${plural(rest, 'more character')}` : text;
}

/** `request` is the redacted one. */
export function shrunkText(request: string): PublicText {
  return {
    label: 'What is left of the conversation in request.json',
    text: conversationText(request),
    whole: true,
  };
}

/** `exported` is the turn as the report has it. */
export function publicTextsOf(exported: AnalysedTurn, extent: Extent): PublicText[] {
  const { request, prompt, text: reply } = exported;
  const { messages, conversation, tools } = parseRequest(request ? parsedBody(request) : undefined);
  const lastSaid = conversation.findLast(
    (said) =>
      said.kind === 'text' && said.role === 'user' && said.text.replace(PLACEHOLDERS, '').trim() !== '',
  );
  const quotedLines = conversation
    .filter((said) => said !== lastSaid)
    .flatMap((said) => (said.kind === 'call' ? stringsIn(said.text) : [said.text]))
    .flatMap((text) => text.split(PLACEHOLDERS))
    .map((text) => text.trim())
    .filter(Boolean);
  const earlier =
    extent === 'full'
      ? {
          label: 'The whole conversation',
          text:
            messages.length > 0
              ? `All ${plural(messages.length, 'message')}, with tool results and the system prompt. Read request.json.`
              : '',
        }
      : { label: 'Lines that the finding quotes', text: quotedLines.join('\n') };
  const texts = [
    { label: 'Your last message', text: lastSaid?.text ?? '' },
    { label: 'The prompt', text: request === null ? (prompt ?? '') : '' },
    earlier,
    { label: extent === 'small' ? 'The reply around the finding' : 'The reply', text: reply },
    {
      label: 'Tools, whose descriptions and schemas are in the zip',
      text: [...(tools?.keys() ?? [])].join(', '),
    },
  ];
  return texts.filter(({ text }) => text !== '').map(({ label, text }) => ({ label, text: shortened(text) }));
}

/** The texts among a call's arguments, or all of it where that is not JSON. */
function stringsIn(json: string): string[] {
  const strings: string[] = [];
  try {
    JSON.parse(json, (_key, value: unknown) => {
      if (typeof value === 'string') strings.push(value);
      return value;
    });
    return strings;
  } catch {
    return [json];
  }
}
