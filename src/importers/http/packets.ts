/** Takes the lines of `socat -v` and `tcpdump -A` back to what went over the wire. */
import type { Line } from '../importer';

const SOCAT_HEADER =
  /(?:^|[<>] )\d{4}\/\d\d\/\d\d \d\d:\d\d:\d\d\.\d+ +length=\d+ from=\d+ to=\d+$|^ ?length=\d+ from=\d+ to=\d+$/;
const TCPDUMP_HEADER = /^(?:\S+ +(?:In|Out) +)?IP6? \S+ > \S+: Flags \[.*, length (\d+)/;
/** What follows the IP and TCP headers, which are printed as characters too. */
const PAYLOAD = /HTTP\/1\.[01] \d{3}.*|POST \/.*|(?:data|event): .*|\{".*/s;

export class Packets {
  private socat = false;
  /** In the bytes of a packet's own headers. */
  private inPreamble = false;
  private tcpdump = false;
  /** A line that a transfer ended in the middle of. */
  private carried = '';

  unwrap(line: Line): Line | undefined {
    let { text } = line;
    const header = SOCAT_HEADER.exec(text.slice(-100));
    if (header) {
      this.socat = true;
      const before = text.slice(0, text.length - header[0].length);
      // A request's body has no newline either, and is whole.
      if (!before.endsWith('}')) this.carried += before;
      if (!before.endsWith('}')) return undefined;
      text = before;
    }
    if (this.socat) {
      text = (this.carried + text).replace(/\\([\\r])/g, (_, char) => (char === 'r' ? '\r' : '\\'));
      this.carried = '';
      return text.endsWith('\r') ? { ...line, text: text.slice(0, -1), ending: '\r\n' } : { ...line, text };
    }
    if (TCPDUMP_HEADER.test(text.slice(0, 400))) {
      this.tcpdump = this.inPreamble = true;
      return undefined;
    }
    if (!this.inPreamble) return this.tcpdump && /^[\da-f]{1,6}$/.test(text) ? undefined : line;
    const payload = PAYLOAD.exec(text)?.[0];
    this.inPreamble = payload === undefined;
    return payload === undefined ? undefined : { ...line, text: payload };
  }
}
