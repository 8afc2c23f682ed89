/** `check --follow`. It runs until Ctrl+C, or until every pipe has closed. */
import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ReadingOptions } from '../app/api';
import { lateFacts, turnJson } from '../app/check-json';
import { analysisOf } from '../app/reading-options';
import { type OtlpTarget, Outbox, sendTurns } from '../app/telemetry';
import { openInput, sourceOf, Transcript } from '../app/transcripts';
import { errorMessage, isFailure } from '../base/failure';
import { reachedAgent } from '../turn/summary';
import { inputAt } from './input';
import { turnText, complain } from './print';

const POLL_MS = 150;
/** Longer than the editor's, since what is printed cannot be taken back and a large model is slow. */
const QUIET_MS = 10_000;

interface Format {
  json: boolean;
  tokens: boolean;
  otlp?: OtlpTarget;
}

/** Prints each ended turn once, and again only if more of it comes. */
class TurnPrinter {
  sawFault = false;
  /** The turns that could not be read when they were last tried. */
  readonly unreadable = new Set<string>();
  outbox?: Outbox;
  private readonly printed = new Map<string, string>();
  private replacements = 0;

  constructor(private readonly format: Format) {}

  print(transcript: Transcript): void {
    const { otlp } = this.format;
    this.outbox ??= otlp && new Outbox((ids) => sendTurns(transcript, ids, otlp), complain);
    if (transcript.replacements !== this.replacements) {
      this.replacements = transcript.replacements;
      this.printed.clear();
      complain(`${transcript.title} was emptied or replaced, and is read from its start.`);
    }
    for (let index = 0; index < transcript.turnCount; index++) {
      const key = transcript.idOf(index);
      if (this.printed.has(key) && transcript.isUnchanged(index)) continue;
      try {
        if (transcript.hasEnded(index)) this.printTurn(transcript, index, key);
        this.unreadable.delete(key);
      } catch (error) {
        if (!isFailure(error, 'gone')) this.unreadable.add(key);
        if (!this.printed.has(key)) complain(errorMessage(error));
        this.printed.set(key, '');
      }
    }
  }

  private printTurn(transcript: Transcript, index: number, key: string): void {
    const turn = transcript.turn(index);
    const content = JSON.stringify([turn.text, turn.tokens.count, turn.findings.map(({ rule }) => rule)]);
    const digest = createHash('sha256').update(content).digest('base64');
    if (this.printed.get(key) === digest) return;
    const name = `${transcript.title}, turn ${index + 1}${this.printed.has(key) ? ' (again)' : ''}`;
    if (!this.printed.get(key)) this.outbox?.add(key);
    this.printed.set(key, digest);
    this.sawFault ||= turn.findings.some(reachedAgent);
    const { json, tokens } = this.format;
    const parts = json ? [...turnJson(transcript, index, turn, tokens), '\n'] : turnText(name, turn, tokens);
    for (const part of parts)
      process.stdout.write(typeof part === 'string' ? part : part(lateFacts(transcript, index)));
  }
}

async function* until(signal: AbortSignal, stream: Readable): AsyncGenerator<Uint8Array> {
  signal.addEventListener('abort', () => stream.destroy());
  try {
    yield* stream as AsyncIterable<Uint8Array>;
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

async function followOne(
  path: string,
  printer: TurnPrinter,
  reading: ReadingOptions,
  signal: AbortSignal,
): Promise<void> {
  const options = { analysis: analysisOf(reading), quietMs: QUIET_MS, wait: true };
  const print = (transcript: Transcript): void => printer.print(transcript);
  const source = sourceOf(inputAt(path));
  if (typeof source !== 'string') {
    print(await Transcript.fromStream(source.title, until(signal, source.stream), options, print));
    return;
  }

  const transcript = Transcript.open(path, options);
  complain(`Following ${path}. Ctrl+C stops.`);
  print(transcript);
  let problem: string | null = null;
  for (let last = false; !last;) {
    await sleep(POLL_MS);
    last = signal.aborted;
    if (transcript.poll()) print(transcript);
    if (transcript.problem !== null && transcript.problem !== problem) complain(transcript.problem);
    problem = transcript.problem;
  }
  // This gives the reason that there is nothing to report.
  if (transcript.turnCount === 0 && transcript.replacements === 0) await openInput(path);
  if (transcript.turnCount > 0) transcript.finish();
  print(transcript);
}

export async function follow(paths: string[], format: Format, reading: ReadingOptions): Promise<void> {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort());
  // Whoever read the output, such as `head`, has left.
  process.stdout.once('error', () => stop.abort());
  const codes = await Promise.all(
    paths.map(async (path) => {
      const printer = new TurnPrinter(format);
      try {
        await followOne(path, printer, reading, stop.signal);
        return printer.unreadable.size > 0 ? 2 : Number(printer.sawFault);
      } catch (error) {
        complain(errorMessage(error));
        return 2;
      } finally {
        await printer.outbox?.close();
      }
    }),
  );
  process.exitCode = Math.max(...codes);
}
