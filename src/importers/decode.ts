const SNIFFED_BYTES = 256;
const NEWLINE = 0x0a;

/** The first line, or enough of it. Nothing while that is still arriving, so that chunks change nothing. */
function sampleOf(bytes: Uint8Array): Uint8Array | undefined {
  const newline = bytes.subarray(0, SNIFFED_BYTES).indexOf(NEWLINE, 1);
  if (newline !== -1) return bytes.subarray(0, newline + 1);
  return bytes.length >= SNIFFED_BYTES ? bytes.subarray(0, SNIFFED_BYTES) : undefined;
}

/** With no byte order mark, UTF-16 shows by the zero that stands on one side of each ASCII character. */
function encodingOf(sample: Uint8Array): string {
  const [first, second] = sample;
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  if (first === 0xfe && second === 0xff) return 'utf-16be';
  const hasBoth = sample.some((byte) => byte !== 0);
  const lean = sample.reduce((sum, byte, at) => (byte !== 0 ? sum : sum + (at % 2 === 1 ? 1 : -1)), 0);
  if (!hasBoth || Math.abs(lean) <= sample.length / 16) return 'utf-8';
  return lean > 0 ? 'utf-16le' : 'utf-16be';
}

type Decoding = InstanceType<typeof TextDecoder>;

/** Bytes to text, from UTF-8 or UTF-16. A byte order mark is dropped. */
export class Decoder {
  /** Some bytes were not valid, and became U+FFFD. */
  damaged = false;
  private decoders: { lenient: Decoding; strict: Decoding } | undefined;
  private held = new Uint8Array();

  push(bytes: Uint8Array): string {
    if (this.decoders) return this.decode(this.decoders, bytes);
    const start = new Uint8Array(this.held.length + bytes.length);
    start.set(this.held);
    start.set(bytes, this.held.length);
    this.held = start;
    const sample = sampleOf(start);
    return sample ? this.start(sample) : '';
  }

  /** Gives up the bytes that were held to tell the encoding. */
  flush(): string {
    return this.decoders || this.held.length === 0 ? '' : this.start(this.held);
  }

  end(): string {
    return this.flush() + (this.decoders?.lenient.decode() ?? '');
  }

  private start(sample: Uint8Array): string {
    const encoding = encodingOf(sample);
    const { held } = this;
    this.held = new Uint8Array();
    this.decoders = {
      lenient: new TextDecoder(encoding),
      strict: new TextDecoder(encoding, { fatal: true }),
    };
    return this.decode(this.decoders, held);
  }

  private decode({ lenient, strict }: { lenient: Decoding; strict: Decoding }, bytes: Uint8Array): string {
    try {
      if (!this.damaged) strict.decode(bytes, { stream: true });
    } catch {
      this.damaged = true;
    }
    return lenient.decode(bytes, { stream: true });
  }
}
