import { asArray, asObject, isObject } from '../../trace/json';
import { badLineNote } from '../../trace/reader';
import type { TraceRecord } from '../../trace/records';
import { requestRecord } from '../../trace/request';
import type { Importer, TurnSink } from '../importer';
import { StreamTurns } from '../stream-turns';
import { TurnWriter } from '../turn-writer';
import { Conversation, turnsOf } from './conversation';
import { pairRecords, responseRecords } from './pair';
import {
  givesTurn,
  isAssistantMessage,
  isChoice,
  isFrame,
  isMessage,
  isPair,
  isRequest,
  isWholeReply,
} from './shapes';
import type { Source } from './source';
import { ObjectSplitter, type ObjectSink } from './splitter';

/** Turns a run of JSON objects of any known shapes into turns. */
class JsonTurns implements ObjectSink {
  private readonly turns: TurnWriter;
  private readonly stream: StreamTurns;
  private conversation = new Conversation();
  /** It waits for the next object, which may be its reply. */
  private request: { source: Source; line: number } | undefined;
  /** An assistant message that nobody prompted. It is history only if somebody answers it. */
  private greeting: Source | undefined;
  private lastSkipped = -1;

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
    this.conversation = new Conversation();
    if (isPair(value)) {
      this.flushRequest();
      this.turns.whole(pairRecords(source));
    } else if (isAssistantMessage(value) || isChoice(value) || isFrame(value)) this.reply(source);
    else {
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
    this.conversation = new Conversation();
    this.turns.close();
  }

  other(line: number): void {
    this.skip(line, 'it is not JSON');
  }

  end(): void {
    this.flushRequest();
    this.turns.close();
  }

  private reply(source: Source): void {
    const { value } = source;
    const asked: TraceRecord[] = this.request
      ? [requestRecord(this.request.source.text, this.request.source.value)]
      : [];
    this.request = undefined;
    if (!isObject(value) || !isFrame(value) || isWholeReply(value) || isAssistantMessage(value)) {
      this.turns.whole([...asked, ...responseRecords(source)]);
      return;
    }
    if (asked.length > 0) this.turns.close();
    this.stream.add(value, undefined, () => asked.forEach((record) => this.turns.add(record)));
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

export const jsonImporter: Importer = {
  description: 'JSON or JSON Lines (responses, {request, response} pairs, saved conversations)',
  recognises: (_, objects = []) => objects.some(givesTurn),
  open(sink) {
    const turns = new JsonTurns(sink);
    const splitter = new ObjectSplitter(turns);
    return {
      line: (line) => splitter.line(line),
      end() {
        splitter.end();
        turns.end();
      },
    };
  },
};
