import { asArray, asObject, isObject, asCount, parseJson, type JsonObject } from '../../base/json';
import { badLineNote } from '../../trace/reader';
import type { TraceRecord, FrameRecord } from '../../trace/records';
import { requestRecord } from '../../apis/request';
import type { TurnSink } from '../importer';
import { StreamTurns, TurnWriter } from '../turn-writer';
import { Conversation, turnsOf } from './conversation';
import {
  isAssistantMessage,
  isChoice,
  isFrame,
  isMessage,
  isPair,
  isRequest,
  isWholeReply,
  givesTurn,
  isEventStream,
} from './shapes';
import { elements, member, sourceOf, type Source } from './source';
import type { ObjectSink } from './splitter';
import { createParser } from 'eventsource-parser';
import { isModelText } from '../model-text';
import { messageRecords } from './message';
import { withServer } from './ollama';

const MAX_ERROR_PAGE = 4000;

function eventFrames(text: string): FrameRecord[] {
  const frames: FrameRecord[] = [];
  const parser = createParser({
    onEvent({ event, data }) {
      const json = parseJson(data);
      frames.push(json === undefined ? { type: 'frame', event, text: data } : { type: 'frame', event, json });
    },
  });
  parser.feed(`${text}\n\n`);
  return frames;
}

export function textRecords(text: string): TraceRecord[] {
  const source = sourceOf(text);
  if ([source.value].flat().some(givesTurn)) return responseRecords(source);
  if (isEventStream(text)) return eventFrames(text);
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  if (isFrame(parseJson(lines[0] ?? ''))) return lines.flatMap(textRecords);
  return [isModelText(text) ? { type: 'text', text } : { type: 'frame', text }];
}

/** A whole reply, a message, a list of chunks, or the text of any of them or of an event stream. */
function responseRecords(source: Source): TraceRecord[] {
  const { value } = source;
  if (typeof value === 'string') return textRecords(value);
  if (Array.isArray(value) && !value.some(Array.isArray)) return elements(source).flatMap(responseRecords);
  if (isAssistantMessage(value)) return messageRecords(source);
  return [{ type: 'frame', json: isChoice(value) ? { choices: [value] } : value }];
}

function bodyOf(pair: Source, key: string): Source | undefined {
  const side = member(pair, key);
  return member(side, 'body') ?? side;
}

/** `{request, response}`. Either may be JSON, the text of it, or an envelope with that as its `body`. */
function pairRecords(pair: Source): TraceRecord[] {
  const records: TraceRecord[] = [];
  const request = bodyOf(pair, 'request') ?? (isRequest(pair.value) ? pair : undefined);
  if (typeof request?.value === 'string') records.push(requestRecord(request.value));
  else if (request) records.push(requestRecord(request.text, request.value));

  const fields = asObject(pair.value);
  const envelope = asObject(fields?.response);
  const status = asCount(envelope?.status ?? envelope?.status_code) ?? asCount(fields?.status);
  if (status !== undefined) records.push({ type: 'response', status });

  const response = bodyOf(pair, 'response');
  const reply = response ? responseRecords(response) : [];
  // An empty reply is shown as what it is, and does not pass for a clean one.
  return records.concat(reply.length > 0 ? reply : { type: 'frame', text: response?.text ?? '' });
}

/** Turns a run of JSON objects and events of any known shapes into turns. */
export class JsonTurns implements ObjectSink {
  private readonly turns: TurnWriter;
  private readonly stream: StreamTurns;
  private conversation = new Conversation();
  /** It waits for the next object, which may be its reply. */
  private request: { source: Source; line: number } | undefined;
  /** An assistant message that nobody prompted. It is history only if somebody answers it. */
  private greeting: Source | undefined;
  private lastSkipped = -1;
  /** Between events, a bracket is the rest of a broken line, and ends nothing. */
  private inEventStream = false;
  /** What the command and the headers say of the reply that comes next. */
  private preamble: TraceRecord[] = [];
  private failure: { page: string } | undefined;

  constructor(sink: TurnSink) {
    this.turns = new TurnWriter(sink);
    this.stream = new StreamTurns(this.turns);
  }

  object(source: Source, line: number): void {
    const { value } = source;
    const { greeting } = this;
    const standsAlone = this.conversation.isEmpty && isAssistantMessage(value);
    this.greeting = standsAlone ? source : undefined;
    if (isMessage(value) && !standsAlone) {
      this.flushRequest();
      if (greeting) this.conversation.add(greeting);
      const turn = this.conversation.add(source);
      if (turn) this.turns.whole(turn);
      return;
    }
    this.endConversation();
    if (isPair(value)) {
      this.flushRequest();
      this.whole(pairRecords(source));
    } else if (isAssistantMessage(value) || isChoice(value) || isFrame(value)) this.reply(source);
    else if (this.failure && !isRequest(value)) this.failure.page += source.text.slice(0, MAX_ERROR_PAGE);
    else {
      this.flushFailure();
      this.flushRequest();
      if (isRequest(value)) this.request = { source, line };
      else this.skip(line, 'its JSON is not a reply, a request with its response, or a conversation');
      if (isAssistantMessage(asArray(asObject(value)?.messages).at(-1))) this.flushRequest();
    }
  }

  broken(line: number, why: string): void {
    this.flushRequest();
    this.turns.note(badLineNote(line, `the JSON that starts there ${why}`));
  }

  border(): void {
    this.greeting = undefined;
    this.endConversation();
    if (!this.inEventStream) this.turns.close();
  }

  other(line: number): void {
    this.skip(line, 'it is not JSON');
  }

  /** A `curl` command, with its body as JSON or else as it was typed. */
  command(body: Source | string, line: number): void {
    this.end();
    if (typeof body !== 'string') this.request = { source: body, line };
    else if (body !== '') {
      const why = body.startsWith('@') ? 'is in another file' : 'is not valid JSON';
      const message = `The body of the curl command on line ${line} ${why}, so the reply was checked without its request.`;
      this.preamble.push({ type: 'note', code: 'unread-request', message });
    }
  }

  status(status: number): void {
    this.flushFailure();
    this.turns.close();
    this.preamble = [
      ...this.preamble.filter(({ type }) => type !== 'response'),
      { type: 'response', status },
    ];
    if (status >= 400) this.failure = { page: '' };
  }

  /** A gateway answers a failure in HTML or plain text. */
  takesErrorPage(text: string, inObject: boolean): boolean {
    const { failure } = this;
    if (!failure || inObject || /^\s*\{/.test(text)) return false;
    if (failure.page.length < MAX_ERROR_PAGE) failure.page += `${text}\n`;
    return true;
  }

  event(frame: JsonObject, event: string | undefined): void {
    this.inEventStream = true;
    this.addFrame(frame, event);
  }

  private addFrame(frame: JsonObject, event?: string): void {
    const asked = this.takeAsked();
    if (asked.length > 0) this.turns.close();
    this.stream.add(frame, event, () => withServer(asked, frame).forEach((record) => this.turns.add(record)));
  }

  done(): void {
    this.turns.close();
  }

  badData(line: number): void {
    this.turns.note(badLineNote(line, 'its data is not JSON'));
  }

  end(): void {
    this.endConversation();
    this.flushFailure();
    this.flushRequest();
    this.preamble = [];
    this.turns.close();
  }

  private endConversation(): void {
    if (this.conversation.isEmpty) return;
    for (const result of this.conversation.lastResults()) this.turns.add(result);
    this.conversation = new Conversation();
  }

  private whole(records: TraceRecord[]): void {
    this.turns.whole(withServer(records, records.find((record) => record.type === 'frame')?.json));
  }

  private takeAsked(): TraceRecord[] {
    const source = this.request?.source;
    this.request = this.failure = undefined;
    return [...(source ? [requestRecord(source.text, source.value)] : []), ...this.preamble.splice(0)];
  }

  private flushFailure(): void {
    const text = this.failure?.page.trim();
    if (text !== undefined) this.turns.whole([...this.takeAsked(), { type: 'frame', text }]);
  }

  private reply(source: Source): void {
    this.inEventStream = false;
    const { value } = source;
    if (!isObject(value) || !isFrame(value) || isWholeReply(value) || isAssistantMessage(value))
      this.whole([...this.takeAsked(), ...responseRecords(source)]);
    else this.addFrame(value);
  }

  /** No reply follows the request, so its turns are those of its history. */
  private flushRequest(): void {
    if (this.request === undefined) return;
    const { source, line } = this.request;
    this.request = undefined;
    for (const turn of turnsOf(source)) this.turns.whole(turn);
    if (!asArray(asObject(source.value)?.messages).some(isAssistantMessage))
      this.skip(line, 'its request has no reply');
  }

  /** A run of such lines gets one note. */
  private skip(line: number, why: string): void {
    if (line > this.lastSkipped + 1) this.turns.note(badLineNote(line, why));
    this.lastSkipped = line;
  }
}
