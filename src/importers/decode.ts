const BOM_LENGTH = 2;

function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
}

/** Bytes to text: UTF-8, unless a byte order mark says UTF-16. The mark itself is dropped. */
export class Decoder {
  private decoder: InstanceType<typeof TextDecoder> | undefined;
  private held = new Uint8Array();

  push(bytes: Uint8Array): string {
    if (this.decoder) return this.decoder.decode(bytes, { stream: true });
    const start = new Uint8Array(this.held.length + bytes.length);
    start.set(this.held);
    start.set(bytes, this.held.length);
    if (start.length < BOM_LENGTH) {
      this.held = start;
      return '';
    }
    this.decoder = new TextDecoder(encodingOf(start));
    return this.push(start);
  }

  end(): string {
    return this.decoder?.decode() ?? new TextDecoder().decode(this.held);
  }
}
