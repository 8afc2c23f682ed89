/** Cuts a stream into its events, and keeps each one's bytes. */
import { createParser } from 'eventsource-parser';
import { parseJson } from '../../../base/json';
import type { StreamFormat } from '../../../exchange/recording/frames';
import type { FrameRecord } from '../../../trace/records';

export interface RawEvent {
  bytes: Buffer;
  /** Absent for a comment. */
  frame?: FrameRecord;
}

const EVENT_END = { sse: /\r\n\r\n|\n\r?\n|\r\r(?!\n)/g, ndjson: /\n/g };
/** An event's end may have begun in the bytes that came before. */
const LONGEST_END = 4;

export function frameOf(data: string, event?: string): FrameRecord {
  const json = parseJson(data);
  return json === undefined ? { type: 'frame', event, text: data } : { type: 'frame', event, json };
}

export class EventSplitter {
  /** As latin1, so that no byte is lost. */
  private rest = '';
  private frame?: FrameRecord;
  private readonly parser = createParser({
    onEvent: ({ data, event }) => (this.frame = frameOf(data, event)),
    onError: ({ field, value = '' }) => (this.frame = field === 'error' ? frameOf(value, field) : this.frame),
  });

  constructor(private readonly format: StreamFormat) {}

  push(bytes: Buffer): RawEvent[] {
    const ends = EVENT_END[this.format];
    ends.lastIndex = Math.max(0, this.rest.length - LONGEST_END);
    this.rest += bytes.toString('latin1');
    const texts: string[] = [];
    let from = 0;
    for (; ends.test(this.rest); from = ends.lastIndex) texts.push(this.rest.slice(from, ends.lastIndex));
    this.rest = this.rest.slice(from);
    return texts.map((text) => this.read(text));
  }

  /** The event that the stream ended in, if any. */
  end(): RawEvent[] {
    const { rest } = this;
    this.rest = '';
    return rest === '' ? [] : [this.read(rest)];
  }

  private read(latin1: string): RawEvent {
    const bytes = Buffer.from(latin1, 'latin1');
    const text = bytes.toString();
    this.frame = undefined;
    if (this.format === 'sse') this.parser.feed(`${text}\n\n`);
    else if (text.trim() !== '') this.frame = frameOf(text);
    return { bytes, frame: this.frame };
  }
}
