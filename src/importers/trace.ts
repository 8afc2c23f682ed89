import { readTraceLine } from '../trace/reader';
import type { NoteRecord } from '../trace/records';
import { MAX_EARLY_NOTES, type Importer } from './importer';

/** Traces that were joined into one file are read as a turn each. */
export const traceImporter: Importer = {
  description: 'Tokenscope traces',
  recognises: (line) => /^\s*\{[^\n]*"format":\s*"tokenscope"/.test(line),
  open(sink) {
    let turn = -1;
    let ended = false;
    const earlyNotes: NoteRecord[] = [];
    const closeTurn = (): void => {
      if (turn >= 0 && !ended)
        sink(turn, {
          type: 'end',
          reason: 'stopped',
          message: 'The recording stops before the end of the turn.',
        });
    };
    return {
      line({ text, number, ending }) {
        const torn = !ending.endsWith('\n');
        const record = readTraceLine(text, number);
        if (record === undefined || (torn && record.type === 'note' && record.code === 'bad-line')) return;
        // Prose before a trace is no turn.
        if (turn < 0 && record.type === 'note') {
          if (earlyNotes.length < MAX_EARLY_NOTES) earlyNotes.push(record);
          return;
        }
        if (record.type === 'header' || turn < 0) {
          closeTurn();
          turn++;
          ended = false;
        }
        ended ||= record.type === 'end';
        for (const each of [record, ...earlyNotes.splice(0)]) sink(turn, each);
      },
      end: closeTurn,
    };
  },
};
