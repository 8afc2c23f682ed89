/** The server's bytes as frame records. All text here is latin1: one character for each byte. */
import { isUtf8 } from 'node:buffer';
import type { IncomingHttpHeaders } from 'node:http';
import { createParser, type EventSourceParser } from 'eventsource-parser';
import { isJson } from './is-json';

export type StreamFormat = 'sse' | 'ndjson';

/** Nothing for a reply that comes whole. */
export function streamFormat({ 'content-type': type = '' }: IncomingHttpHeaders): StreamFormat | undefined {
  if (/^text\/event-stream/i.test(type)) return 'sse';
  return /^application\/x-ndjson/i.test(type) ? 'ndjson' : undefined;
}

/** `data` is copied and never re-serialised, so the record keeps the server's own spelling. */
export function frameLine(t: number, data: string, event?: string, knownUtf8 = false): string {
  const name = event === undefined ? '' : `"event":${JSON.stringify(asValidUtf8(event))},`;
  const opening = `{"type":"frame","t":${t},${name}`;
  if (!knownUtf8) {
    const bytes = Buffer.from(data, 'latin1');
    if (!isUtf8(bytes)) return `${opening}"base64":"${bytes.toString('base64')}"}\n`;
  }
  const isJsonLine = !data.includes('\n') && !data.includes('\r') && isJson(data);
  return isJsonLine ? `${opening}"json":${data}}\n` : `${opening}"text":${JSON.stringify(data)}}\n`;
}

function asValidUtf8(text: string): string {
  return Buffer.from(Buffer.from(text, 'latin1').toString()).toString('latin1');
}

/** Turns an event stream into lines of a trace. */
export class FrameSplitter {
  private lines = '';
  private t = 0;
  private allUtf8 = true;
  private readonly parser: EventSourceParser;

  constructor(onData: (data: string) => void) {
    this.parser = createParser({
      onEvent: ({ data, event }) => {
        this.add(data, event);
        onData(data);
      },
      onError: ({ field, value, line }) => {
        // Older builds report a failure in a field of their own, `error:`. Anything else is kept as found.
        if (field === 'error' && value !== undefined) this.add(value, 'error');
        else if (line !== undefined) this.add(line);
      },
    });
  }

  /** `bytes` are whole lines, and `text` is their latin1. */
  push(t: number, bytes: Buffer, text: string): string {
    this.t = t;
    // Checking a block at once is far cheaper than checking each event.
    this.allUtf8 &&= isUtf8(bytes);
    this.parser.feed(text);
    const { lines } = this;
    this.lines = '';
    return lines;
  }

  private add(data: string, event?: string): void {
    this.lines += frameLine(this.t, data, event, this.allUtf8);
  }
}
