import { LineSplitter } from '../trace/lines';
import type { Importer, LineReader, TurnSink } from './importer';
import { sseImporter } from './sse';
import { traceImporter } from './trace';

const IMPORTERS: readonly Importer[] = [traceImporter, sseImporter];

/** How much of a file may come before the part that shows what it is. */
const HEAD_LENGTH = 1 << 20;

/** Reads a file of any known form, recognised by its content, as its bytes arrive. */
export class Import {
  isTrace = false;
  private readonly decoder = new TextDecoder();
  private head = '';
  private reading: { lines: LineSplitter; reader: LineReader } | null = null;
  private turns = 0;

  constructor(private readonly sink: TurnSink) {}

  push(bytes: Uint8Array): void {
    this.read(this.decoder.decode(bytes, { stream: true }));
  }

  /** Throws if the file held nothing that can be read. */
  end(): void {
    this.read(this.decoder.decode());
    this.reading?.lines.end();
    this.reading?.reader.end();
    if (this.turns === 0) throw this.refusal();
  }

  private read(text: string): void {
    if (this.reading) {
      this.reading.lines.push(text);
      return;
    }
    this.head += text;
    const importer = IMPORTERS.find((candidate) => candidate.recognises(this.head));
    if (importer === undefined) {
      if (this.head.length > HEAD_LENGTH) throw this.refusal();
      return;
    }
    this.isTrace = importer === traceImporter;
    const reader = importer.open((turn, record) => {
      this.turns = Math.max(this.turns, turn + 1);
      this.sink(turn, record);
    });
    const lines = new LineSplitter((line, number, torn) => {
      reader.line(line, number, torn);
    });
    this.reading = { lines, reader };
    lines.push(this.head);
  }

  private refusal(): Error {
    const what = this.head.trim() === '' ? 'It is empty.' : 'Nothing in it is recognisable.';
    return new Error(
      `${what} Tokenscope opens ${IMPORTERS.map(({ description }) => description).join(', ')}.`,
    );
  }
}
