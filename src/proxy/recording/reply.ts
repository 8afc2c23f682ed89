/** Reads a reply once, for two ends: the bytes that the agent gets, and the frames of the trace. */
import { asObject, parseJson, type JsonObject } from '../../base/json';
import type { Endpoint, Plan } from './endpoint';
import { frameLine, FrameSplitter } from './frames';

export interface Output {
  forAgent: Buffer;
  frames: Buffer;
}

export interface ReplyReader {
  /** The reply had a `__verbose`, which holds the grammar. */
  readonly sawVerbose: boolean;
  /** The settings, with the grammar, where a frame has shown them. */
  readonly settings?: JsonObject;
  /** The stream's last event has come. */
  readonly sawLast: boolean;
  push(t: number, chunk: Buffer): Output;
  /** Gives up what was held back. */
  end(t: number): Output;
}

const EMPTY = Buffer.alloc(0);
const NOTHING: Output = { forAgent: EMPTY, frames: EMPTY };
const DATA_LINE = /^data:(.*)/gm;
/** Inside a string the closing quote would be escaped, so this can only match a key. */
const VERBOSE_KEY = /"__verbose"\s*:/;
const SETTINGS_KEY = '"generation_settings"';

function settingsIn(data: string): JsonObject | undefined {
  if (!data.includes(SETTINGS_KEY)) return undefined;
  const frame = asObject(parseJson(Buffer.from(data, 'latin1').toString()));
  return asObject((asObject(frame?.__verbose) ?? frame)?.generation_settings);
}

function output(forAgent: string, frames: string): Output {
  return { forAgent: Buffer.from(forAgent, 'latin1'), frames: Buffer.from(frames, 'latin1') };
}

/** Holds back nothing but an unfinished line. */
export class StreamReader implements ReplyReader {
  sawVerbose = false;
  sawLast = false;
  settings?: JsonObject;
  /** Searching a block at once is far cheaper than searching each event. */
  private sawSettingsKey = false;
  private held: Buffer[] = [];
  private readonly splitter: FrameSplitter;

  constructor(
    endpoint: Endpoint,
    private readonly plan: Plan,
  ) {
    this.splitter = new FrameSplitter((data) => {
      this.sawLast = endpoint.isLastEvent(data);
      if (this.sawSettingsKey) this.settings ??= settingsIn(data);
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
    this.sawVerbose ||= VERBOSE_KEY.test(text);
    this.sawSettingsKey ||= text.includes(SETTINGS_KEY);
    const restored = text.replace(DATA_LINE, (_line, data: string) => `data:${this.plan.restore(data)}`);
    return output(restored, this.splitter.push(t, bytes, text + closing));
  }
}

/** An unstreamed reply or an error: one frame. */
export class BodyReader implements ReplyReader {
  sawVerbose = false;
  readonly sawLast = false;
  settings?: JsonObject;
  private readonly chunks: Buffer[] = [];

  constructor(private readonly plan: Plan) {}

  push(_t: number, chunk: Buffer): Output {
    this.chunks.push(chunk);
    return NOTHING;
  }

  end(t: number): Output {
    const text = Buffer.concat(this.chunks.splice(0)).toString('latin1');
    this.sawVerbose ||= VERBOSE_KEY.test(text);
    this.settings = settingsIn(text);
    return text === '' ? NOTHING : output(this.plan.restore(text), frameLine(t, text));
  }
}
