import { LineSplitter } from '../trace/lines';
import { Decoder } from './decode';
import type { TurnSink } from './importer';
import { Recogniser } from './recognise';
import { traceImporter } from './trace';

/** Reads a file of any known form as its bytes arrive: bytes → text → lines → the form's reader → records. */
export class Import {
  private readonly decoder = new Decoder();
  private readonly recogniser: Recogniser;
  private readonly lines = new LineSplitter((text, number, ending) => {
    this.recogniser.line({ text, number, ending });
  });

  constructor(sink: TurnSink) {
    this.recogniser = new Recogniser(sink);
  }

  get isTrace(): boolean {
    return this.recogniser.importer === traceImporter;
  }

  push(bytes: Uint8Array): void {
    this.lines.push(this.decoder.push(bytes));
  }

  /** Throws if the file held nothing that can be read. */
  end(): void {
    this.lines.push(this.decoder.end());
    this.lines.end();
    this.recogniser.end();
  }
}
