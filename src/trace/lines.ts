import { MAX_LINE_BYTES } from './limits';

/** Cuts text that arrives in chunks into lines, without their endings, and numbers them from 1. */
export class LineSplitter {
  private partial = '';
  private count = 0;

  constructor(private readonly onLine: (line: string, number: number, torn: boolean) => void) {}

  push(chunk: string): void {
    let from = 0;
    for (let at = chunk.indexOf('\n'); at !== -1; at = chunk.indexOf('\n', from)) {
      this.emit(this.partial + chunk.slice(from, at));
      from = at + 1;
    }
    this.partial += chunk.slice(from);
    if (this.partial.length > MAX_LINE_BYTES) {
      throw new Error(`Line ${this.count + 1} is longer than the limit of ${MAX_LINE_BYTES / 2 ** 20} MB.`);
    }
  }

  /** Gives up the last line where it has no ending. */
  end(): void {
    if (this.partial !== '') this.emit(this.partial, true);
  }

  private emit(line: string, torn = false): void {
    this.partial = '';
    this.onLine(line.endsWith('\r') ? line.slice(0, -1) : line, ++this.count, torn);
  }
}
