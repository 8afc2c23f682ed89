/** `token   4821: ' open'`, with nothing escaped. */
import { END_TOKEN_TEXTS } from '../../grammar/end-tokens';
import { badLineNote } from '../../trace/reader';
import type { Importer, Line, LineReader } from '../importer';
import { hasCall } from '../model-text';
import { TurnWriter } from '../turn-writer';
import { errorFrame, readErrorLine } from './error-lines';
import {
  closedPiece,
  continuesPiece,
  midTurnNote,
  printedPiece,
  refusedToken,
  splitCharacterNote,
} from './piece-text';
import { isSpoilt } from './split-characters';

/** After a prefix, only the exact columns tell it from prose. */
const TOKEN_START = /^\s*token\s+(\d{1,9}): '|(?<!because)\stoken[\t ]([ \d]{5}\d): '/;
const DAMAGED = /^\s*token\s+\d|^\s*[a-z]{0,5}\s*\d+: '.*'$/;
const ELISION = /^\s*[[(<]?(?:\.{3,}|…|snip)[\])>]?\s*$/;
/** No vocabulary has a piece of more lines. */
const MAX_PIECE_LINES = 128;
const MAX_OPENING = 2 ** 16;
const CALL_CLOSER = /<\/(?:[\w:|｜]*(?:call|invoke)s?|function)>|call[_▁]end/;

class DumpReader implements LineReader {
  private index = 0;
  private split = false;
  /** The first turn's text. */
  private opening: string | undefined = '';
  private refused: ReturnType<typeof refusedToken>;
  /** A line that ends in a quote may yet start a piece such as `'\n`, so a token waits for the next line. */
  private open: { id: number; text: string; line: number; lines: number } | undefined;
  private afterEnd = false;
  private newline = '\n';
  /** Where the file's own lines end in CRLF, a carriage return is not part of a piece. */
  private crlf = false;

  constructor(private readonly turns: TurnWriter) {}

  line({ text, number, ending }: Line): void {
    const start = TOKEN_START.exec(text);
    if (start) {
      this.settle();
      const rest = text.slice(start.index + start[0].length);
      this.open = { id: Number(start[1] ?? start[2]), text: rest, line: number, lines: 1 };
    } else if (this.open && this.continues(this.open.text, text)) {
      this.open.text += this.newline + text;
      if (++this.open.lines > MAX_PIECE_LINES) this.settle();
    } else {
      this.settle();
      this.other(text, number);
    }
    if (/.'$/.test(text)) this.crlf = ending === '\r\n';
    this.newline = this.crlf || !this.turns.isOpen ? '\n' : ending;
  }

  pause(): void {
    if (this.open && closedPiece(this.open.text) !== undefined) this.settle();
  }

  end(): void {
    this.settle();
    this.checkOpening();
    this.turns.close();
  }

  private continues(piece: string, line: string): boolean {
    return continuesPiece(piece, line) && !ELISION.test(line) && readErrorLine(line) === undefined;
  }

  private settle(): void {
    const { open } = this;
    if (!open) return;
    this.open = undefined;
    if (this.afterEnd || !this.turns.isOpen) this.begin();
    const text = closedPiece(open.text);
    if (text === undefined) this.turns.note(badLineNote(open.line, "its token's text has no closing quote"));
    if (isSpoilt(text) && !this.split) this.turns.add(splitCharacterNote(open.line));
    this.split ||= isSpoilt(text);
    const piece = text === undefined ? undefined : printedPiece(text);
    const { refused } = this;
    this.refused = undefined;
    this.turns.add({
      type: 'token',
      index: this.index++,
      origin: 'observed',
      listed: true,
      id: open.id,
      piece,
      refused,
    });
    if (this.opening !== undefined && this.opening.length < MAX_OPENING) this.opening += text ?? '';
    this.afterEnd = END_TOKEN_TEXTS.has(text ?? '');
  }

  /** A dump has no positions, so only a call's closer with no call shows that its start is missing. */
  private checkOpening(): void {
    const { opening } = this;
    this.opening = undefined;
    if (opening && CALL_CLOSER.test(opening) && !hasCall(opening))
      this.turns.add(midTurnNote('The dump seems to start inside a call'));
  }

  private begin(): void {
    if (this.turns.isOpen) this.checkOpening();
    this.turns.begin();
    this.index = 0;
    this.afterEnd = this.split = false;
  }

  private other(text: string, number: number): void {
    const error = readErrorLine(text);
    this.refused = refusedToken(text) ?? this.refused;
    if (error) {
      if (!this.turns.isOpen) return;
      this.turns.add(errorFrame(error.message));
      this.afterEnd = true;
    } else if (ELISION.test(text)) {
      if (!this.turns.isOpen || this.afterEnd) return;
      const message = `Line ${number} leaves tokens out, so later positions are too low. Paste the whole dump to check all of it.`;
      this.turns.add({ type: 'note', code: 'elided', message });
      this.turns.add({ type: 'gap', index: this.index++, reason: 'The dump leaves out tokens here.' });
    } else if (DAMAGED.test(text)) {
      this.turns.note(badLineNote(number, 'it is not a whole token line'));
      if (this.turns.isOpen) this.index++;
    }
  }
}

export const dumpImporter: Importer = {
  description: 'token dumps',
  recognises: (line) => !/^\s*["{]/.test(line) && TOKEN_START.test(line),
  open: (sink) => new DumpReader(new TurnWriter(sink)),
};
