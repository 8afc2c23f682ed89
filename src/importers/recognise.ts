/**
 * Finds a file's form, and hands all its lines to that form's reader. It judges whole lines in order, so
 * where the chunks were cut changes nothing.
 *
 * 1. The first line that proves a form decides.
 * 2. But if a model's call or reasoning is open there, the line is a quotation, and the file is raw text.
 * 3. With no such line, it is raw text if it has a model's markers outside JSON strings, logs and dumps.
 */
import { IMPORTERS, UNREAD_FORMS, type UnreadForm } from './forms';
import type { Importer, Line, LineReader, TurnSink } from './importer';
import { ObjectSplitter } from './json/splitter';
import { isMidUtterance, isModelText } from './model-text';
import { rawTextImporter } from './raw-text';

/** How much of a file may come before the part that shows what it is, apart from one long JSON object. */
const HEAD_LENGTH = 16 * 2 ** 20;
/** Holding a line takes memory even if it is empty. */
const LINE_COST = 32;

export class Recogniser implements LineReader {
  importer: Importer | undefined;
  private reader: LineReader | undefined;
  private hasTurns = false;
  private head: Line[] = [];
  private headLength = 0;
  private unread: UnreadForm | undefined;
  /** The JSON objects that end on the current line, and the line on which the first of them starts. */
  private found: { objects: unknown[]; from: number } = { objects: [], from: Infinity };
  private damage: string | undefined;
  private readonly splitter = new ObjectSplitter({
    object: ({ value }, line) => {
      this.found.objects.push(value);
      this.found.from = Math.min(this.found.from, line);
    },
    broken: (line, why) => {
      this.damage ??= `The JSON that starts on line ${line} ${why}.`;
    },
  });

  constructor(private readonly sink: TurnSink) {}

  line(line: Line): void {
    if (this.reader) {
      this.reader.line(line);
      return;
    }
    this.head.push(line);
    this.headLength += line.text.length + LINE_COST;
    this.found = { objects: [], from: line.number };
    this.splitter.line(line);
    if (!this.judge(line.text) && this.headLength > HEAD_LENGTH && !this.splitter.inObject) this.fallBack();
  }

  end(): void {
    if (!this.reader) {
      this.found = { objects: [], from: Infinity };
      this.splitter.end();
      if (!this.judge('')) this.fallBack();
    }
    this.reader?.end();
    if (!this.hasTurns) throw this.refusal('It holds no reply of a model.');
  }

  /** True once the form is settled. */
  private judge(text: string): boolean {
    const { objects, from } = this.found;
    const importer = IMPORTERS.find((form) => form.recognises(text, objects));
    const unread =
      importer || this.unread?.quotesMarkers
        ? undefined
        : UNREAD_FORMS.find((form) => form !== this.unread && form.recognises(text, objects));
    if (!importer && !unread) return false;
    const quoted = !this.unread?.quotesMarkers && isMidUtterance(this.textBefore(from));
    const chosen = quoted ? rawTextImporter : importer;
    if (chosen) this.start(chosen);
    else this.unread = unread;
    return chosen !== undefined;
  }

  private fallBack(): void {
    const text = this.textBefore(Infinity);
    if (!this.unread?.quotesMarkers && isModelText(text)) this.start(rawTextImporter);
    else if (text.trim() === '') throw this.refusal('It is empty.');
    else throw this.refusal(this.unread?.reason ?? `Nothing in it is recognisable. ${this.damage ?? ''}`);
  }

  private textBefore(number: number): string {
    return this.head.map((line) => (line.number < number ? line.text + line.ending : '')).join('');
  }

  private start(importer: Importer): void {
    this.importer = importer;
    this.reader = importer.open((turn, record) => {
      this.hasTurns = true;
      this.sink(turn, record);
    });
    for (const line of this.head.splice(0)) this.reader.line(line);
  }

  private refusal(why: string): Error {
    const forms = new Intl.ListFormat('en').format(IMPORTERS.map(({ description }) => description));
    return new Error(`${why.trim()} Tokenscope opens ${forms}.`);
  }
}
