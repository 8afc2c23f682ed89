import { Failure } from '../base/failure';
import { asObject, parseJson } from '../base/json';
import { MAX_RAW_TEXT_BYTES } from '../base/limits';
import type { Importer, Line } from './importer';
import { hasCall, isMidUtterance } from './model-text';
import { TurnWriter } from './turn-writer';
import { pastedTexts, type PastedText } from './unwrap/pasted-text';

/** Holding a line takes memory even if it is empty. */
export const LINE_COST = 32;
const SERVER_ERROR = /^(?:data: )?(\{"error":.*\})\n?/gm;
/** People paste a sound call because their agent showed it as text, which the call alone cannot prove. */
const NO_REPLY =
  "This text does not show whether the server parsed its call. If the agent showed the call as text, it did not: check that the server's tool parser and chat template are this model's, or try another build.";

/** The server's error bodies that were pasted with the text, and the text without them. */
function splitErrors(pasted: string): { text: string; errors: unknown[] } {
  const errors: unknown[] = [];
  const text = pasted.replace(SERVER_ERROR, (line: string, json: string, at: number) => {
    const body = parseJson(json);
    const { code, message } = asObject(asObject(body)?.error) ?? {};
    if (errors.length > 20 || !code || !message || isMidUtterance(pasted.slice(0, at))) return line;
    errors.push(body);
    return '';
  });
  return { text, errors };
}

function write(turns: TurnWriter, pasted: PastedText): void {
  const { text, errors } = splitErrors(pasted.text);
  turns.begin();
  turns.add({ type: 'text', text });
  for (const json of errors) turns.add({ type: 'frame', json });
  for (const message of pasted.doubts) turns.add({ type: 'note', code: 'as-saved', message });
  if (!hasCall(text)) {
    const message = "The text has no tool call in a known family's form, so no call was checked.";
    turns.add({ type: 'note', code: 'no-call', message });
  } else if (errors.length === 0) turns.add({ type: 'note', code: 'no-reply', message: NO_REPLY });
  turns.close();
}

/** What a model wrote. No single line proves it: `recognise.ts` falls back on it, and gives it the lines as saved. */
export const rawTextImporter: Importer = {
  description: "raw model text with a known family's markers",
  recognises: () => false,
  open(sink) {
    const lines: Line[] = [];
    let length = 0;
    return {
      line(line) {
        lines.push(line);
        length += line.text.length + LINE_COST;
        if (length > MAX_RAW_TEXT_BYTES)
          throw new Failure(
            'over-limit',
            `Its raw text is longer than the limit of ${MAX_RAW_TEXT_BYTES / 2 ** 20} MB.`,
          );
      },
      end() {
        const turns = new TurnWriter(sink);
        for (const pasted of pastedTexts(lines)) write(turns, pasted);
      },
    };
  },
};
