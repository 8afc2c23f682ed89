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

/** How many bytes at the end may be the start of a UTF-8 character. */
function unfinishedLength(bytes: Uint8Array): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back] ?? 0;
    if (byte < 0x80) return 0;
    if (byte >= 0xc0) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? back : 0;
  }
  return 0;
}

function joined(first: Uint8Array, second: Uint8Array): Uint8Array {
  if (first.length === 0) return second;
  const both = new Uint8Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

const UTF8 = new TextDecoder('utf-8', { ignoreBOM: true });
const STRICT_UTF8 = new TextDecoder('utf-8', { fatal: true });
const NOTHING = new Uint8Array();

/** Bytes to text, from UTF-8 or UTF-16. A byte order mark is dropped. */
export class Decoder {
  /** Some bytes were not valid, and became U+FFFD. */
  damaged = false;
  /** `null` for UTF-8, which is decoded in whole characters, as that is several times faster than a stream. */
  private wide: InstanceType<typeof TextDecoder> | null | undefined;
  private held: Uint8Array = NOTHING;

  push(bytes: Uint8Array): string {
    const all = joined(this.held, bytes);
    if (this.wide !== undefined) return this.decode(all);
    // A copy, because the caller's buffer is reused.
    this.held = new Uint8Array(all);
    const sample = sampleOf(all);
    return sample ? this.start(sample) : '';
  }

  /** Gives up the bytes that were held to tell the encoding. */
  flush(): string {
    return this.wide !== undefined || this.held.length === 0 ? '' : this.start(this.held);
  }

  end(): string {
    return this.flush() + (this.wide?.decode() ?? UTF8.decode(this.held));
  }

  private start(sample: Uint8Array): string {
    const encoding = encodingOf(sample);
    this.wide = encoding === 'utf-8' ? null : new TextDecoder(encoding);
    const text = this.decode(this.held);
    return this.wide === null && text.startsWith('\uFEFF') ? text.slice(1) : text;
  }

  private decode(bytes: Uint8Array): string {
    const whole = bytes.subarray(0, bytes.length - (this.wide ? 0 : unfinishedLength(bytes)));
    this.held = new Uint8Array(bytes.subarray(whole.length));
    if (this.wide) return this.wide.decode(whole, { stream: true });
    const text = UTF8.decode(whole);
    try {
      if (!this.damaged && text.includes('\uFFFD')) STRICT_UTF8.decode(whole);
    } catch {
      this.damaged = true;
    }
    return text;
  }
}
