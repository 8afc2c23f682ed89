/** The steps of an exchange, and what passes between them. */
import type { IncomingMessage } from 'node:http';
import type { Api } from '../apis/api';
import type { Upstream } from '../backends/client';
import type { DetectedServer } from '../backends/registry';
import { asObject, type JsonObject } from '../base/json';
import type { HookSpec } from '../trace/fix';
import type { EndRecord, NoteRecord, TraceRecord } from '../trace/records';

export type Ending = Pick<EndRecord, 'reason' | 'message'>;
export type ReplyHead = Pick<IncomingMessage, 'statusCode' | 'statusMessage' | 'headers' | 'rawHeaders'>;

/** Whoever gets a reply. `end` is called once, and last. */
export interface Receiver {
  /** `length` replaces the reply's own: a number for an edited body, null for an edited stream. */
  head(reply: ReplyHead, length?: number | null): void;
  data(bytes: Buffer): void;
  end(ending: Ending): void;
}

/** Where a turn is written down. */
export interface Sink {
  append(...records: TraceRecord[]): void;
  /** Whole lines of a trace. Frames come this way, so that a file gets them with no parsing. */
  appendLines(lines: Buffer): void;
  /** Some of the turn went past the recording. `why` is the start of a sentence. */
  notRecorded(why: string): void;
  /** Nothing is appended after this. */
  close(end: EndRecord): Promise<void> | void;
}

export function notRecordedNote(why: string): NoteRecord {
  const message = `${why}, so it was passed on as it came and not recorded.`;
  return { type: 'note', code: 'not-recorded', message };
}

/** A request on its way to the server, with the places that its reply goes to. */
export interface Outgoing {
  api: Api;
  /** Without the query, which may hold a key. */
  path: string;
  body: Buffer;
  text: string;
  /** Absent where the body is not a JSON object. */
  request: JsonObject | undefined;
  /** Takes a reply of `api`. */
  receiver: Receiver;
  /** With none, nothing is added to the request and nothing is written. */
  sink: Sink | undefined;
  /** Hangs up on the server. */
  signal: AbortSignal;
  /** The hooks that have changed the request so far, and what the trace must say of that. */
  applied: readonly HookSpec[];
  notes: readonly TraceRecord[];
  /** The ID under which the client gets the reply, where that is not the server's own. */
  responseId?: string;
}

/** How one request to the server ended. */
export interface Answer {
  end: EndRecord;
  /** Absent if no reply came. */
  status?: number;
  /** The reply came whole, and its withheld tokens can be asked for. */
  recoverable: boolean;
  /** Settles when the grammar and the prompt have been looked for. The reply does not wait for them. */
  facts: Promise<void>;
}

export interface HookContext {
  /** With the client's credentials. */
  upstream: Upstream;
  /** The client may resume the stream from a byte offset, so its bytes must stay the server's. */
  resumable: boolean;
  /** What the server is, for the model that this request names. It never fails. */
  server(outgoing: Outgoing): Promise<DetectedServer>;
}

export type Send = (outgoing: Outgoing) => Promise<Answer>;

/**
 * `send` runs the later hooks and then asks the server. So a hook changes the request before it, sees each frame by
 * passing a receiver of its own, and can ask again after it. It must see to it that `outgoing.receiver` ends.
 */
export type Hook = (outgoing: Outgoing, send: Send, context: HookContext) => Promise<Answer>;

/** One hook that runs several, in order. */
export function joined(hooks: readonly Hook[]): Hook {
  return (outgoing, send, context) =>
    hooks.reduceRight<Send>((next, hook) => (passed) => hook(passed, next, context), send)(outgoing);
}

/** One that is nested too deeply to be written out again counts as unreadable, and so goes on untouched. */
function readRequest(text: string): JsonObject | undefined {
  try {
    const request = asObject(JSON.parse(text));
    JSON.stringify(request, (_key, value: unknown) => (typeof value === 'string' ? 0 : value));
    return request;
  } catch {
    return undefined;
  }
}

/** The three forms in which an `Outgoing` holds its body. */
export function bodyOf(given: Buffer | string): Pick<Outgoing, 'body' | 'text' | 'request'> {
  const text = given.toString();
  return { body: typeof given === 'string' ? Buffer.from(given) : given, text, request: readRequest(text) };
}

export function withNote(outgoing: Outgoing, code: string, message: string): Outgoing {
  return { ...outgoing, notes: [...outgoing.notes, { type: 'note', code, message }] };
}

/** `text` is the body that the hook `spec` has made of it. */
export function changedBy(spec: HookSpec, outgoing: Outgoing, text: string): Outgoing {
  return { ...outgoing, ...bodyOf(text), applied: [...outgoing.applied, spec] };
}
