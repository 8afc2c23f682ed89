/** Gives the agent a chat reply in the form of its own API. An HTTP error is the same on every route. */
import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import { CHAT } from '../apis/chat';
import type { ReplyWriter, WrittenReply } from '../apis/writer';
import { Reply } from '../apis/reply';
import { asCount, asObject, asString, type JsonObject, parseJson } from '../base/json';
import { shorten } from '../base/quote';
import { streamFormat } from '../exchange/recording/frames';
import type { Ending, Receiver, ReplyHead } from '../exchange/hook';

const ignore = (): undefined => undefined;

export class TranslatingReceiver implements Receiver {
  private readonly reply = new Reply({ token: ignore, total: ignore, record: ignore, request: ignore });
  private readonly chat: WrittenReply = {
    id: '',
    model: '',
    message: this.reply.message,
    usage: { evaluated: 0, generated: 0 },
  };
  private readonly decoder = new StringDecoder();
  private readonly parser = createParser({
    onEvent: ({ data, event }) => this.event(data, event === 'error'),
    // Older builds report a failure in a field of their own.
    onError: ({ field, value, line }) =>
      field === 'error' ? this.event(value ?? '', true) : this.failOn(line ?? ''),
  });
  private failed = false;
  private mode: 'untouched' | 'stream' | 'whole' = 'untouched';
  private httpReply?: ReplyHead;
  private body = '';
  /** How many deltas have gone out. */
  private sent = 0;

  constructor(
    private readonly agent: Receiver,
    private readonly writer: ReplyWriter,
  ) {}

  head(reply: ReplyHead, length?: number | null): void {
    this.httpReply = reply;
    if (reply.statusCode === 200) this.mode = streamFormat(reply.headers) ? 'stream' : 'whole';
    if (this.mode !== 'whole') this.agent.head(reply, this.mode === 'stream' ? null : length);
  }

  data(bytes: Buffer): void {
    if (this.mode === 'untouched') return this.agent.data(bytes);
    const text = this.decoder.write(bytes);
    if (this.mode === 'whole') this.body += text;
    // A comment keeps a silent connection open.
    else if (/^:.*\n\n$/.test(text)) this.agent.data(bytes);
    else this.parser.feed(text);
  }

  end(ending: Ending): void {
    if (this.mode === 'whole' && this.httpReply !== undefined) {
      const frame = asObject(parseJson(this.body));
      const isReply = frame !== undefined && this.read(frame);
      const body = Buffer.from(isReply ? JSON.stringify(this.writer.whole(this.chat)) : this.body);
      this.agent.head(this.httpReply, ending.reason === 'complete' ? body.length : null);
      this.agent.data(body);
    }
    if (this.mode === 'stream' && ending.reason === 'complete') {
      this.parser.feed('\n\n');
      if (!this.reply.statedFinish) this.fail('The server ended its stream before the reply was finished.');
    }
    this.agent.end(ending);
  }

  /** False for what is no chat reply. */
  private read(frame: JsonObject): boolean {
    const { chat } = this;
    const reader = CHAT.readerFor(frame);
    reader?.(this.reply, frame, null);
    chat.id ||= asString(frame.id) ?? '';
    chat.model ||= asString(frame.model) ?? '';
    const { prompt_n, cache_n, predicted_n } = asObject(frame.timings) ?? {};
    const generated = asCount(predicted_n);
    if (generated !== undefined)
      chat.usage = { evaluated: asCount(prompt_n) ?? 0, cached: asCount(cache_n), generated };
    return reader !== undefined;
  }

  /** A part of the reply is lost, so the rest must not pass for the whole. */
  private fail(error: unknown): void {
    if (this.failed || this.reply.statedFinish) return;
    this.failed = true;
    const described = asObject(error) ?? { code: 500, type: 'server_error', message: error };
    this.agent.data(Buffer.from(this.writer.error(described)));
  }

  private failOn(garbage: string): void {
    this.fail(`The server sent something that is no part of a reply: ${shorten(garbage, 200)}`);
  }

  private event(data: string, isError: boolean): void {
    const { writer, chat, reply } = this;
    const frame = asObject(parseJson(data));
    if (isError || (frame?.error ?? null) !== null) return this.fail(frame?.error ?? frame ?? data);
    if (this.failed || data === '[DONE]') return;
    if (frame === undefined) return this.failOn(data);
    const hadFinished = reply.statedFinish;
    this.read(frame);
    // The first token's last chunk has the timings.
    if (hadFinished || (chat.usage.generated === 0 && !reply.statedFinish)) return;
    const text = [
      writer.opening(chat),
      ...reply.deltas.slice(this.sent).map((delta) => writer.delta(delta, chat)),
      reply.statedFinish ? writer.closing(chat) : '',
    ].join('');
    this.sent = reply.deltas.length;
    if (text !== '') this.agent.data(Buffer.from(text));
  }
}
