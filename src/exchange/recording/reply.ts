/** Reads a reply once, for two ends: the bytes that the agent gets, and the frames of the trace. */
import type { Api } from '../../apis/api';
import type { Plan } from '../../backends/backend';
import { frameLine, FrameSplitter, type StreamFormat } from './frames';

export interface Output {
  forAgent: Buffer;
  frames: Buffer;
}

export interface ReplyReader {
  /** The stream's last event has come. */
  readonly sawLast: boolean;
  push(t: number, chunk: Buffer): Output;
  /** Gives up what was held back. */
  end(t: number): Output;
}

const EMPTY = Buffer.alloc(0);
const NOTHING: Output = { forAgent: EMPTY, frames: EMPTY };
const JSON_LINE = /^.+/gm;
const JSON_LINE_WITH_END = /^(.+)(\r?\n)?/gm;
const DATA_LINE = /^data:(.*)((?:\r?\n){0,2})/gm;

function output(forAgent: string, frames: string): Output {
  return { forAgent: Buffer.from(forAgent, 'latin1'), frames: Buffer.from(frames, 'latin1') };
}

/** Holds back nothing but an unfinished line. */
export class StreamReader implements ReplyReader {
  sawLast = false;
  private held: Buffer[] = [];
  private readonly splitter: FrameSplitter;

  constructor(
    api: Api,
    private readonly plan: Plan,
    onData: (data: string) => void,
    private readonly format: StreamFormat = 'sse',
  ) {
    this.splitter = new FrameSplitter((data) => {
      this.sawLast = api.isLastEvent(data);
      onData(data);
    });
  }

  push(t: number, chunk: Buffer): Output {
    const lastFeed = chunk.lastIndexOf('\n');
    const whole = lastFeed + 1 + chunk.subarray(lastFeed + 1).lastIndexOf('\r') + 1;
    if (whole === 0) {
      this.held.push(chunk);
      return NOTHING;
    }
    const lines = chunk.subarray(0, whole);
    const bytes = this.held.length === 0 ? lines : Buffer.concat([...this.held, lines]);
    this.held = whole < chunk.length ? [chunk.subarray(whole)] : [];
    return this.read(t, bytes, '');
  }

  end(t: number): Output {
    // The blank line makes the parser give up an event that was cut short: it is evidence too.
    return this.read(t, Buffer.concat(this.held.splice(0)), '\n\n');
  }

  private read(t: number, bytes: Buffer, closing: string): Output {
    const text = bytes.toString('latin1');
    if (this.format === 'ndjson') {
      const events = text.replace(JSON_LINE, 'data: $&\n\n');
      return output(
        text.replace(JSON_LINE_WITH_END, (_line, data: string, end?: string) =>
          this.restored('', data, end ?? ''),
        ),
        this.splitter.push(t, bytes, events),
      );
    }
    const restored = text.replace(DATA_LINE, (_line, data: string, end: string) =>
      this.restored('data:', data, end),
    );
    return output(restored, this.splitter.push(t, bytes, text + closing));
  }

  private restored(field: string, data: string, end: string): string {
    return this.plan.provoked?.(data) ? '' : field + this.plan.restore(data) + end;
  }
}

/** An unstreamed reply or an error: one frame. */
export class BodyReader implements ReplyReader {
  readonly sawLast = false;
  private readonly chunks: Buffer[] = [];

  constructor(
    private readonly plan: Plan,
    private readonly onData: (data: string) => void,
  ) {}

  push(_t: number, chunk: Buffer): Output {
    this.chunks.push(chunk);
    return NOTHING;
  }

  end(t: number): Output {
    const text = Buffer.concat(this.chunks.splice(0)).toString('latin1');
    this.onData(text);
    return text === '' ? NOTHING : output(this.plan.restore(text), frameLine(t, text));
  }
}
