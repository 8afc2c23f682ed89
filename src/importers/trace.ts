import { readTraceLine } from '../trace/reader';
import type { Importer } from './importer';

/** Traces that were joined into one file are read as a turn each. */
export const traceImporter: Importer = {
  description: 'Tokenscope traces',
  recognises: (line) => /^\s*\{[^\n]*"format":\s*"tokenscope"/.test(line),
  open(sink) {
    let turn = -1;
    let ended = false;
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
        if (record.type === 'header' || turn < 0) {
          closeTurn();
          turn++;
          ended = false;
        }
        ended ||= record.type === 'end';
        sink(turn, record);
      },
      end: closeTurn,
    };
  },
};
