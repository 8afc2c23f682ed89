import { createParser } from 'eventsource-parser';
import { isObject, parseJson } from '../trace/json';
import { badLineNote } from '../trace/reader';
import { isReplyFrame } from '../wire/frames';
import type { Importer } from './importer';
import { StreamTurns } from './stream-turns';
import { TurnWriter } from './turn-writer';

/** The output of `curl -N`. */
export const sseImporter: Importer = {
  description: 'event streams saved with curl -N',
  recognises: (line) => /^data: ?\{\s*"/.test(line),
  open(sink) {
    const turns = new TurnWriter(sink);
    const stream = new StreamTurns(turns);
    let lineNumber = 0;
    const parser = createParser({
      onEvent({ event, data }) {
        const json = parseJson(data);
        if (data.trim() === '[DONE]') turns.close();
        else if (json === undefined) turns.note(badLineNote(lineNumber, 'its data is not JSON'));
        else if (isObject(json) && isReplyFrame(json)) stream.add(json, event);
      },
    });
    return {
      line({ text, number }) {
        if (text !== '') lineNumber = number;
        parser.feed(`${text}\n`);
      },
      end() {
        parser.feed('\n');
        turns.close();
      },
    };
  },
};
