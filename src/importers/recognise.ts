/** Hands a file's lines, unwrapped, to the reader of their form. Each Markdown block may have its own. */
import { Failure } from '../base/failure';
import { checkCount, MAX_TURNS_PER_FILE } from '../base/limits';
import { formatList } from '../base/quote';
import type { NoteRecord } from '../trace/records';
import { IMPORTERS } from './forms';
import type { Importer, Line, LineReader, TurnSink } from './importer';
import { errorFrame } from './logs/error-lines';
import { looseError } from './logs/loose-error';
import { rawTextImporter } from './raw-text';
import { FormSearch, holdsModelText, type HeldLine, type FoundForm } from './search';
import { traceImporter } from './trace';
import { TurnWriter } from './turn-writer';
import { FencedBlock, fenceOf } from './unwrap/fences';
import { bareLine, LineUnwrapper } from './unwrap/lines';
import { withoutTerminalNoise } from './unwrap/terminal';

const OWN_START = '{"type":"header","format":"tokenscope"';

export class Recogniser implements LineReader {
  importer: Importer | undefined;
  /** The file starts as Tokenscope writes one, so nothing is wrapped around its lines. */
  isVerbatim = false;
  private reader: LineReader | undefined;
  /** Absent while lines go straight to the reader. */
  private search: FormSearch | undefined = new FormSearch();
  private unwrapper: LineUnwrapper | undefined;
  private block: FencedBlock | undefined;
  private turnCount = 0;
  private lastText = '';

  constructor(private readonly sink: TurnSink) {}

  /** Whether turns come out as their lines go in, with no need to know where the file ends. */
  get isStreaming(): boolean {
    return this.search === undefined && this.importer !== rawTextImporter;
  }

  line(line: Line): void {
    const { search } = this;
    if (/[^\s`]/.test(line.text)) this.lastText = line.text;
    if (search && line.number === 1 && line.text.startsWith(OWN_START)) {
      this.search = undefined;
      this.isVerbatim = true;
      this.feed(traceImporter, [line]);
    } else if (search) {
      const form = search.add({ ...line, place: this.placeOf(line) });
      if (form) this.start(form, search.lines);
      else if (search.isFull) this.conclude(search);
    } else if (this.block && this.placeOf(line) === 'fence') this.search = new FormSearch();
    else this.reader?.line(this.unwrapper?.unwrap(line) ?? line);
  }

  pause(): void {
    this.reader?.pause?.();
  }

  /** `notes` are about the whole file, and go to its last turn. */
  end(notes: readonly NoteRecord[] = [], rawTextNotes: readonly NoteRecord[] = []): void {
    if (this.search) this.conclude(this.search);
    this.reader?.end();
    if (this.turnCount === 0) this.readLastError();
    if (this.turnCount === 0) throw this.refusal('It holds no reply of a model.');
    const all = this.importer === rawTextImporter ? [...notes, ...rawTextNotes] : notes;
    for (const note of all) this.sink(this.turnCount - 1, note);
  }

  /** A command with no reply may end in the user's own note of its error. */
  private readLastError(): void {
    const message = looseError(bareLine(this.lastText));
    if (message === undefined) return;
    new TurnWriter(this.sink).whole([errorFrame(message)]);
    this.turnCount = 1;
  }

  private placeOf({ text }: Line): HeldLine['place'] {
    const plain = withoutTerminalNoise(text);
    if (this.block) {
      if (!this.block.closesAt(plain)) return 'code';
      this.block = undefined;
      return 'fence';
    }
    const opener = fenceOf(plain);
    if (opener) this.block = new FencedBlock(opener);
    return opener ? 'fence' : 'prose';
  }

  private conclude(search: FormSearch): void {
    const form = search.conclude();
    if (form) this.start(form, search.lines);
    else if (!this.reader) throw this.refusal(search.whyNothing);
    else {
      // A last block may be the rest of the one before it, or JSON that is cut off.
      for (const line of search.lines)
        if (line.place === 'code') this.reader.line(this.unwrapper?.unwrap(line) ?? line);
      this.search = new FormSearch();
    }
  }

  private start({ importer, proof, respelt }: FoundForm, held: HeldLine[]): void {
    this.search = undefined;
    if (importer === rawTextImporter) {
      // Its reader tells the model's fences from the paste's.
      this.block = this.unwrapper = undefined;
      this.feed(importer, respelt ?? held);
      return;
    }
    if (respelt) return this.feed(importer, respelt);
    const lines = proof.place === 'code' ? this.withoutProse(held, proof) : held;
    const unwrapper = (this.unwrapper = new LineUnwrapper(importer, proof));
    this.feed(
      importer,
      lines.map((line) => unwrapper.unwrap(line.place === 'fence' ? { ...line, text: '' } : line)),
    );
  }

  /** Earlier blocks of raw text become turns of their own. */
  private withoutProse(held: HeldLine[], proof: HeldLine): HeldLine[] {
    const opener = held.findLastIndex(({ place, number }) => place === 'fence' && number < proof.number);
    const earlier = held.slice(0, opener);
    const isRaw = earlier.some(({ place }) => place === 'code') && holdsModelText(earlier);
    if (isRaw) this.feed(rawTextImporter, earlier);
    const isKept = ({ place, text }: HeldLine): boolean => place === 'code' || /^\s*\{/.test(bareLine(text));
    return held.slice(isRaw ? opener : 0).filter(isKept);
  }

  private feed(importer: Importer, lines: readonly Line[]): void {
    // Forms that share a reader go on in it.
    if (importer.open !== this.importer?.open) {
      this.reader?.end();
      const first = this.turnCount;
      this.importer = importer;
      this.reader = importer.open((turn, record) => {
        this.turnCount = Math.max(this.turnCount, first + turn + 1);
        checkCount('It', this.turnCount, MAX_TURNS_PER_FILE, 'turns');
        this.sink(first + turn, record);
      });
    }
    for (const line of lines) this.reader?.line(line);
  }

  private refusal(why: string): Failure {
    const forms = formatList(IMPORTERS.map(({ description }) => description));
    return new Failure('bad-input', `${why.trim()} Tokenscope opens ${forms}.`);
  }
}
