import type { ClientMessage, Delta } from '../apis/message';
import { jsonWriter, type CallWriter, type Dialect, type Emit } from './dialect';

/** For an unknown family: the message's parts, a line each. */
const PLAIN: Pick<Dialect, 'reasoning' | 'content' | 'betweenParts'> & {
  calls: Pick<Dialect['calls'], 'layout' | 'write'>;
} = {
  reasoning: { open: '', close: '\n' },
  calls: {
    layout: { before: '', between: '\n', after: '' },
    write(call, emit) {
      emit(call.name, true);
      emit(' ', false);
      return { ...jsonWriter(emit, ''), closing: () => '' };
    },
  },
};

/** Spells a parsed message, delta by delta, as the model would have written it. */
export class MessageWriter {
  private part: 'start' | Exclude<Delta['kind'], 'arguments'> = 'start';
  private call: { index: number; writer: CallWriter } | null = null;
  private readonly form: typeof PLAIN;

  constructor(
    dialect: Dialect | null,
    private readonly message: ClientMessage,
    private readonly emit: Emit,
  ) {
    this.form = dialect ?? PLAIN;
  }

  /** The model was seen to open its reasoning, which may be empty and so missing from the message. */
  openReasoning(): void {
    if (this.part === 'start') this.enter('reasoning');
  }

  add(delta: Delta): void {
    if (delta.kind === 'arguments') {
      if (delta.call === this.call?.index) this.call.writer.addArguments(delta.text);
    } else if (delta.kind === 'call') {
      const { calls } = this.form;
      if (this.call) this.emit(this.call.writer.closing() + calls.layout.between, false);
      else this.enter('call');
      const id = this.message.calls[delta.call]?.id ?? '';
      this.call = {
        index: delta.call,
        writer: calls.write({ name: delta.text, id, index: delta.call }, this.emit),
      };
    } else {
      if (delta.kind !== this.part) this.enter(delta.kind);
      this.emit(delta.text, true);
    }
  }

  /** What would end the open part, such as the markers after the last call. */
  closing(): string {
    if (this.call) return this.call.writer.closing() + this.form.calls.layout.after;
    return this.part === 'reasoning' ? this.form.reasoning.close : '';
  }

  private enter(part: 'reasoning' | 'content' | 'call'): void {
    const { reasoning, content, betweenParts = '', calls } = this.form;
    const apart = this.form === PLAIN && (this.part === 'content' || this.part === 'call') ? '\n' : '';
    const opener = { reasoning: reasoning.open, content: content?.open ?? '', call: calls.layout.before }[
      part
    ];
    const closer = this.part === 'content' ? (content?.close ?? '') : this.closing();
    this.emit(closer + apart + (this.part === 'start' ? '' : betweenParts) + opener, false);
    this.part = part;
    this.call = null;
  }
}
