import { Failure } from './failure';
import { MAX_LINE_BYTES } from './limits';

/** Cuts text that arrives in chunks into lines, with their endings apart, and numbers them from 1. */
export class LineSplitter {
  private partial = '';
  private count = 0;

  constructor(private readonly onLine: (line: string, number: number, ending: string) => void) {}

  push(chunk: string): void {
    let from = 0;
    for (let at = chunk.indexOf('\n'); at !== -1; at = chunk.indexOf('\n', from)) {
      this.emit(this.partial + chunk.slice(from, at), '\n');
      from = at + 1;
    }
    this.partial += chunk.slice(from);
    if (this.partial.length > MAX_LINE_BYTES) {
      throw new Failure(
        'over-limit',
        `Line ${this.count + 1} is longer than the limit of ${MAX_LINE_BYTES / 2 ** 20} MB.`,
      );
    }
  }

  /** The line that has no ending yet. */
  get unfinished(): { text: string; number: number } {
    return { text: this.partial, number: this.count + 1 };
  }

  /** Gives up the last line where it has no ending. */
  end(): void {
    if (this.partial !== '') this.emit(this.partial, '');
  }

  private emit(line: string, newline: string): void {
    this.partial = '';
    if (line.endsWith('\r')) this.onLine(line.slice(0, -1), ++this.count, `\r${newline}`);
    else this.onLine(line, ++this.count, newline);
  }
}
