/** One file may hold the logs of several servers, as a router's does, and each line may be wrapped in JSON. */
import { asObject, asString, parseJson } from '../../base/json';
import type { Line, LineReader, TurnSink } from '../importer';
import { ROUTER_PORT } from '../unwrap/prefixes';
import { startsEntry } from './entries';

/** The text of a line of `--log-jsonl`. */
export function loggedMessage(line: string): string | undefined {
  if (!line.startsWith('{') || !/"type": ?"log"/.test(line)) return undefined;
  const { type, msg } = asObject(parseJson(line)) ?? {};
  return type === 'log' ? asString(msg) : undefined;
}

export interface SourceReader extends LineReader {
  /** The whole file gave no turn: say that the log is quiet, or throw why it cannot be read. */
  endEmpty(): void;
}

/** Gives each server's lines to a reader of its own, since each numbers its tasks from 0. */
export class LogSources implements LineReader {
  /** By port; the file's own lines have none. */
  private readonly readers = new Map<string, SourceReader>();
  private hasChildren = false;
  private turnCount = 0;

  constructor(
    private readonly sink: TurnSink,
    private readonly open: (sink: TurnSink) => SourceReader,
  ) {}

  line(line: Line, port = ''): void {
    const message = loggedMessage(line.text);
    if (message !== undefined) {
      for (const text of message.replace(/\n$/, '').split('\n')) this.line({ ...line, text }, port);
      return;
    }
    const [prefix, child] = (port === '' && ROUTER_PORT.exec(line.text)) || [];
    const text = line.text.slice(prefix?.length);
    // Until a router has shown itself, such a start may be a model's own text.
    this.hasChildren ||=
      child !== undefined &&
      (this.readers.size === 0 || startsEntry(text) || loggedMessage(text) !== undefined);
    if (child !== undefined && this.hasChildren) this.line({ ...line, text }, child);
    // A router's own lines only repeat what passes through it.
    else if (port !== '' || !this.hasChildren) this.readerOf(port).line(line);
  }

  pause(): void {
    for (const reader of this.readers.values()) reader.pause?.();
  }

  end(): void {
    for (const reader of this.readers.values()) reader.end();
    if (this.turnCount === 0) [...this.readers.values()].at(-1)?.endEmpty();
  }

  private readerOf(port: string): SourceReader {
    const known = this.readers.get(port);
    if (known) return known;
    const turns: number[] = [];
    const reader = this.open((turn, record) => this.sink((turns[turn] ??= this.turnCount++), record));
    this.readers.set(port, reader);
    return reader;
  }
}
