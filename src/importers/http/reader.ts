import { isObject, parseJson } from '../../base/json';
import { isReplyFrame } from '../../apis/frames';
import type { Line, LineReader, TurnSink, Importer } from '../importer';
import { sourceOf } from '../json/source';
import { ObjectSplitter } from '../json/splitter';
import { JsonTurns } from '../json/turns';
import { exceptionIn, readErrorLine } from '../logs/error-lines';
import { PastedExchange, provesExchange, type ExchangeSink } from './exchange';
import { givesTurn } from '../json/shapes';

/** `error:` is how older builds report a failure in mid-stream. */
const FIELD = /^\s*(data|error|event|id|retry|): ?/;
const MAX_DATA_LINES = 2000;

/** Reads what went to and from a server: JSON and event streams in any mix, bare or as HTTP. */
class WireReader implements LineReader, ExchangeSink {
  private readonly exchange = new PastedExchange(this);
  private readonly turns: JsonTurns;
  private readonly splitter: ObjectSplitter;
  private hasExchange = false;
  private event: string | undefined;
  /** Data that is not JSON yet, since an event may spread it over several lines. */
  private data: Line[] = [];

  constructor(sink: TurnSink) {
    this.turns = new JsonTurns(sink);
    this.splitter = new ObjectSplitter(this.turns);
  }

  line(line: Line): void {
    this.exchange.line(line);
  }

  pause(): void {
    this.exchange.pause();
  }

  end(): void {
    this.exchange.end();
    this.endBody();
    this.turns.end();
  }

  request(body: string, line: number): void {
    this.endBody();
    this.hasExchange = true;
    // Windows shells need the quotes inside a quoted argument escaped.
    const sources = [body, body.replaceAll('\\"', '"')].map(sourceOf);
    this.turns.command(sources.find(({ value }) => isObject(value)) ?? body, line);
  }

  status(code: number): void {
    this.endBody();
    this.turns.status(code);
  }

  body(line: Line): void {
    const [field, name] = FIELD.exec(line.text) ?? [];
    this.hasExchange ||= /^\s*(?:data: ?|\[\s*)?\{/.test(line.text);
    if (field === undefined) {
      this.endData();
      if (this.turns.takesErrorPage(line.text, this.splitter.inObject)) return;
      // A client's error, pasted below the request or the reply that it is about.
      const isProse = !this.splitter.inObject && !/^\s*(?:["{\]},]|\[\s*(?:[{"]|$))/.test(line.text);
      const message =
        isProse && this.hasExchange && (readErrorLine(line.text)?.message ?? exceptionIn(line.text));
      if (message) this.turns.event({ error: { message } }, undefined);
      else this.splitter.line(line);
      return;
    }
    this.splitter.reset();
    const value = line.text.slice(field.length);
    if (name === 'event') {
      this.endData();
      this.event = value.trim();
    } else if (name === 'data' || name === 'error') {
      if (name === 'error') this.event = name;
      if (this.readData(value)) return;
      if (this.data.push({ ...line, text: value }) >= MAX_DATA_LINES) this.endData();
    }
  }

  /** A whole frame needs no blank line after it: pastes often lose those. */
  private readData(text: string): boolean {
    const done = text.trim() === '[DONE]';
    const json = parseJson(text);
    const frame = this.event === 'error' && isObject(json) && !isReplyFrame(json) ? { error: json } : json;
    if (!done && !(isObject(frame) && (this.data.length === 0 || isReplyFrame(frame)))) return false;
    const { event } = this;
    this.endData();
    this.event = undefined;
    if (done) this.turns.done();
    else if (isObject(frame) && isReplyFrame(frame)) this.turns.event(frame, event);
    return true;
  }

  private endData(): void {
    const lines = this.data.splice(0);
    const [first] = lines;
    const text = lines.map((line) => line.text).join('\n');
    if (first === undefined || text.trim() === '' || this.readData(text)) return;
    this.event = undefined;
    this.turns.badData(first.number);
  }

  private endBody(): void {
    this.endData();
    this.splitter.reset();
  }
}

function openWire(sink: TurnSink): LineReader {
  return new WireReader(sink);
}

/** This form and the next share a reader, since one file may mix them. */
export const sseImporter: Importer = {
  description: 'event streams saved with curl -N',
  recognises: (line) => /^\s*data: ?\{\s*"/.test(line) || provesExchange(line),
  open: openWire,
};

export const jsonImporter: Importer = {
  description: 'JSON or JSON Lines (responses, {request, response} pairs, saved conversations)',
  recognises: (_, objects = []) => objects.some(givesTurn),
  open: openWire,
};
