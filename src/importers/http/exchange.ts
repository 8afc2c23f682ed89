/** Takes a command, HTTP headers, chunk sizes and curl's comments away from the bodies between them. */
import { parseJson } from '../../base/json';
import type { Line } from '../importer';
import { CurlCommand } from './curl-command';

export interface ExchangeSink {
  request(body: string, line: number): void;
  status(code: number): void;
  body(line: Line): void;
}

const STATUS_LINE = /^\s*(?:< )?HTTP\/[123](?:\.\d)? (\d{3})\b/;
const REQUEST_LINE = /^\s*(?:POST|GET|OPTIONS) \S+ HTTP\/[123]/;
const HEADER = /^\s*(?:< )?(?!data:|event:)[\w-]{1,80}:(?: |$)/;
const CHUNKED = /^\s*(?:< )?transfer-encoding: *chunked/i;
const CHUNK_SIZE = /^\s*[\da-f]{1,8}$/i;
const CURL_COMMENT = /^\s*(?:\* |<\s*$|Note: Unnecessary use)/;
/** Where a command's quote is never closed, these show that its reply has begun. */
const REPLY_START = /^\s*(?:data: ?\{|event: \w|HTTP\/[123])/;

const SOCAT_HEADER =
  /(?:^|[<>] )\d{4}\/\d\d\/\d\d \d\d:\d\d:\d\d\.\d+ +length=\d+ from=\d+ to=\d+$|^ ?length=\d+ from=\d+ to=\d+$/;
const TCPDUMP_HEADER = /^(?:\S+ +(?:In|Out) +)?IP6? \S+ > \S+: Flags \[.*, length (\d+)/;
/** What follows the IP and TCP headers, which are printed as characters too. */
const PAYLOAD = /HTTP\/1\.[01] \d{3}.*|POST \/.*|(?:data|event): .*|\{".*/s;

/** Takes the lines of `socat -v` and `tcpdump -A` back to what went over the wire. */
class Packets {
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

/** Whether the line shows an exchange whose body may prove nothing by itself. */
export function provesExchange(line: string): boolean {
  return CHUNKED.test(line) || Number(STATUS_LINE.exec(line)?.[1]) >= 400;
}

export class PastedExchange {
  private readonly packets = new Packets();
  private command: { curl: CurlCommand; line: number } | undefined;
  private inHeaders = false;
  /** curl leaves the header in and takes the sizes out, so only the body's first line tells. */
  private chunked: 'no' | 'maybe' | 'yes' = 'no';
  /** In a chunked body, a line that goes on in the next chunk if a size follows it. */
  private held: Line | undefined;
  private afterSize = false;

  constructor(private readonly sink: ExchangeSink) {}

  line(saved: Line): void {
    const line = this.packets.unwrap(saved);
    if (line === undefined || this.readCommand(line) || this.readHeader(line.text)) return;
    if (CURL_COMMENT.test(line.text)) return;
    if (this.chunked === 'maybe' && line.text.trim() !== '')
      this.chunked = CHUNK_SIZE.test(line.text) ? 'yes' : 'no';
    if (this.chunked === 'yes') this.readChunked(line);
    else this.sink.body(line);
  }

  pause(): void {
    if (this.held && parseJson(this.held.text) !== undefined) this.release();
  }

  end(): void {
    this.endCommand();
    this.release();
  }

  private readCommand({ text, number }: Line): boolean {
    if (this.command && REPLY_START.test(text)) this.endCommand();
    const start = this.command ? text : CurlCommand.argumentsIn(text);
    if (start === undefined) return false;
    this.release();
    this.command ??= { curl: new CurlCommand(), line: number };
    if (this.command.curl.add(start)) this.endCommand();
    return true;
  }

  private endCommand(): void {
    if (!this.command) return;
    this.sink.request(this.command.curl.body ?? '', this.command.line);
    this.command = undefined;
  }

  private readHeader(text: string): boolean {
    const status = STATUS_LINE.exec(text)?.[1];
    if (status !== undefined || REQUEST_LINE.test(text)) {
      this.release();
      this.inHeaders = true;
      this.chunked = 'no';
      if (Number(status) >= 200) this.sink.status(Number(status));
      return true;
    }
    // The progress meter leaves blank lines among the headers, so only a body ends them.
    if (!this.inHeaders || CURL_COMMENT.test(text)) return false;
    if (CHUNKED.test(text)) this.chunked = 'maybe';
    return (this.inHeaders = text.trim() === '' || HEADER.test(text));
  }

  private readChunked(line: Line): void {
    const { held, afterSize } = this;
    // A chunk may end in text such as `da`, but only a size follows a CRLF, where those have survived.
    const mayBeSize = !afterSize && (!held || held.ending === line.ending || line.ending === '');
    this.afterSize = mayBeSize && CHUNK_SIZE.test(line.text);
    if (this.afterSize) {
      if (parseInt(line.text, 16) !== 0) return;
      this.release();
      this.chunked = 'no';
      this.afterSize = false;
    } else if (afterSize && held) this.held = { ...line, number: held.number, text: held.text + line.text };
    else {
      this.release();
      this.held = line;
    }
  }

  private release(): void {
    if (this.held) this.sink.body(this.held);
    this.held = undefined;
  }
}
