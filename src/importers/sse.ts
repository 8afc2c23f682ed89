import { createParser } from 'eventsource-parser';
import { asObject, asString, parseJson } from '../trace/json';
import { badLineNote } from '../trace/reader';
import { header } from '../trace/records';
import { isReplyFrame } from '../wire/frames';
import type { Importer } from './importer';

const OPENING_EVENTS: readonly unknown[] = ['message_start', 'response.created'];

/** The output of `curl -N`. A new completion ID, an opening event or a frame after the last starts a new turn. */
export const sseImporter: Importer = {
  description: 'event streams saved with curl -N',
  recognises: (head) => /^data: ?\{\s*"/m.test(head),
  open(sink) {
    let turn = -1;
    let open = false;
    let completionId: string | undefined;
    let lineNumber = 0;
    /** `/completion` has neither IDs nor `[DONE]`, only a last frame for each choice. */
    let stopped = false;
    const closeTurn = (): void => {
      if (open) sink(turn, { type: 'end', reason: 'complete' });
      open = false;
    };
    const parser = createParser({
      onEvent({ event, data }) {
        if (data.trim() === '[DONE]') {
          closeTurn();
          return;
        }
        const json = parseJson(data);
        if (!isReplyFrame(json)) {
          if (open && json === undefined) sink(turn, badLineNote(lineNumber, 'its data is not JSON'));
          return;
        }
        const frame = asObject(json) ?? {};
        const id = asString(frame.id) ?? completionId;
        if (id !== completionId || OPENING_EVENTS.includes(frame.type) || (stopped && !frame.index))
          closeTurn();
        if (!frame.index) stopped = frame.stop === true;
        completionId = id;
        if (!open) sink(++turn, header('import'));
        open = true;
        sink(turn, { type: 'frame', event, json });
      },
    });
    return {
      line(text, number) {
        if (text !== '') lineNumber = number;
        parser.feed(`${text}\n`);
      },
      end() {
        parser.feed('\n');
        closeTurn();
      },
    };
  },
};
