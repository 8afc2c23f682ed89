import { getDecoder } from 'iconv-lite';
import { parseJson } from '../base/json';
import { LineSplitter } from '../base/lines';
import type { NoteRecord } from '../trace/records';
import type { Line, TurnSink } from './importer';
import { Recogniser } from './recognise';
import { traceImporter } from './trace';
import { CurlSplice } from './unwrap/curl-splice';
import { bareLine } from './unwrap/lines';

/** Reads a file of any known form as its bytes arrive: bytes → text → lines → the form's reader → records. */
export class Import {
  /** Reads UTF-16 of either byte order, with or without a mark, and anything else as UTF-8. */
  private readonly decoder = getDecoder('utf-16', { defaultEncoding: 'utf-8' });
  private readonly recogniser: Recogniser;
  private readonly lines = new LineSplitter((text, number, ending) => this.line({ text, number, ending }));
  private readonly splice = new CurlSplice((line) => this.recogniser.line(line));
  private firstReplaced: number | undefined;
  /** The part of a line that was read at a pause, before its newline came. */
  private early: { number: number; length: number } | undefined;

  constructor(sink: TurnSink) {
    this.recogniser = new Recogniser(sink);
  }

  get isTrace(): boolean {
    return this.recogniser.importer === traceImporter;
  }

  get isStreaming(): boolean {
    return this.recogniser.isStreaming;
  }

  push(bytes: Uint8Array): void {
    // A copy, because the decoder may hold it, and the caller's buffer is reused.
    this.lines.push(this.decoder.write(new Uint8Array(bytes) as Buffer));
  }

  /** The input has gone quiet, and may go on. A reply that curl saved with no newline is read now. */
  pause(): void {
    if (this.isTrace) return;
    const { text, number } = this.lines.unfinished;
    const rest = bareLine(this.unread(text, number)).replace(/^data: ?/, '');
    if (rest === '[DONE]' || (rest.startsWith('{') && parseJson(rest) !== undefined)) {
      this.line({ text, number, ending: '\n' });
      this.early = { number, length: text.length };
    } else if (rest !== '') return;
    this.recogniser.pause();
  }

  /** Throws if the file held nothing that can be read. `notes` say what is wrong with the file as a whole. */
  end(notes: readonly NoteRecord[] = []): void {
    this.lines.push(this.decoder.end() ?? '');
    this.lines.end();
    this.splice.end();
    const message = `The file has \uFFFD, which stands for bytes that are not valid UTF-8, first on line ${this.firstReplaced ?? 0}.`;
    // Only for raw text: elsewhere servers write U+FFFD themselves for a token that is part of a character.
    const isDamaged = this.firstReplaced !== undefined;
    this.recogniser.end(notes, isDamaged ? [{ type: 'note', code: 'invalid-utf8', message }] : []);
  }

  private unread(text: string, number: number): string {
    return this.early?.number === number ? text.slice(this.early.length) : text;
  }

  private line({ text, number, ending }: Line): void {
    if (text.includes('\uFFFD')) this.firstReplaced ??= number;
    if (this.recogniser.isVerbatim) return this.recogniser.line({ text, number, ending });
    // A file with no line feed at all may end its lines with carriage returns.
    const isWholeFile = number === 1 && !ending.endsWith('\n') && !text.startsWith('\r');
    const parts = isWholeFile ? text.split('\r') : [];
    if (parts.length < 3) this.splice.line({ text: this.unread(text, number), number, ending });
    else
      for (const [at, part] of parts.entries())
        this.splice.line({
          text: part,
          number: at + 1,
          ending: at + 1 < parts.length || ending ? '\n' : '',
        });
  }
}
