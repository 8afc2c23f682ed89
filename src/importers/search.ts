/**
 * Looks for the line that shows a text's form. It judges whole lines in order, so where the chunks were cut
 * changes nothing.
 *
 * 1. The first line that proves a form decides.
 * 2. But if a model's call or reasoning is open there, the line is a quotation, and the text is raw.
 * 3. An error body decides only if nothing else does, since it is pasted beside all the others.
 * 4. With no such line, it may be a call or a reply as a program printed it.
 * 5. Otherwise it is raw text if it has a model's markers outside JSON strings.
 * 6. It may be the log of a server that logs no tokens.
 * 7. Last, a short text may be an error as a screen showed it.
 */
import { asObject, asString, parseJson } from '../base/json';
import { IMPORTERS, UNREAD_FORMS, type UnreadForm } from './forms';
import type { Importer, Line } from './importer';
import { jsonImporter } from './http/reader';
import { exceptionIn, readErrorLine } from './logs/error-lines';
import { logImporter } from './logs/log';
import { looseError } from './logs/loose-error';
import { hintsAtLog } from './logs/other-servers';
import { printedReplies } from './printed-objects';
import { ObjectSplitter } from './json/splitter';
import { hasCall, hasMarker, showsTurn, isMidUtterance, isModelText } from './model-text';
import { LINE_COST, rawTextImporter } from './raw-text';
import { bareLine, proves } from './unwrap/lines';
import { pastedTexts } from './unwrap/pasted-text';

/** How much of a file may come before the part that shows what it is, apart from one long JSON object. */
const HEAD_LENGTH = 16 * 2 ** 20;
const WHAT_TO_BRING =
  "If it is an error, it names no model or tool call. Bring the whole message, the server's log from that moment, or the reply, or record the turn through Tokenscope.";
const FEW_ZEROS = 64;

export interface HeldLine extends Line {
  /** Its place in the Markdown, as far as that is known. */
  place: 'prose' | 'fence' | 'code';
}

export interface FoundForm {
  importer: Importer;
  proof: HeldLine;
  /** What the reader gets in place of the lines as they were saved. */
  respelt?: Line[];
}

export function holdsModelText(lines: Line[]): boolean {
  return pastedTexts(lines).some(({ text }) => isModelText(text));
}

export class FormSearch {
  readonly lines: HeldLine[] = [];
  private length = 0;
  private unread: UnreadForm | undefined;
  private error: FoundForm | undefined;
  private readonly quotedErrors: Line[] = [];
  private log: FoundForm | undefined;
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

  get isFull(): boolean {
    return this.length > HEAD_LENGTH && !this.splitter.inObject;
  }

  /** A model's file holds every marker of its family, and is no text that the model wrote. */
  private get isBinary(): boolean {
    const zeros = this.lines.reduce(
      (sum, { text }) => sum + text.length - text.replaceAll('\0', '').length,
      0,
    );
    return zeros > Math.max(FEW_ZEROS, this.length / 20);
  }

  /** For the refusal. */
  get whyNothing(): string {
    if (this.isBinary) return 'It is a binary file, such as a model.';
    if (this.isFull && !this.unread)
      return `Nothing in its first ${this.lines.length} lines is recognisable. ${this.damage ?? ''}`;
    if (this.lines.every(({ text }) => text.trim() === '')) return 'It is empty.';
    const isError = this.lines.some(({ text }) => /error|exception|failed|traceback|^[45]\d\d /i.test(text));
    const advice = isError && this.damage === undefined ? WHAT_TO_BRING : '';
    return this.unread?.reason ?? `Nothing in it is recognisable. ${this.damage ?? advice}`;
  }

  add(line: HeldLine): FoundForm | undefined {
    this.lines.push(line);
    this.length += line.text.length + LINE_COST;
    this.found = { objects: [], from: line.number };
    const text = bareLine(line.text);
    if (line.place === 'fence') this.splitter.reset();
    else this.splitter.line({ ...line, text });
    if (this.log === undefined && hintsAtLog(text)) this.log = { importer: logImporter, proof: line };
    this.keepQuotedError(text.trim(), line);
    return this.judge(text, line);
  }

  /** No more lines come. */
  conclude(): FoundForm | undefined {
    const proof = this.lines.at(-1);
    if (proof === undefined) return undefined;
    this.found = { objects: [], from: Infinity };
    this.splitter.end();
    const found = this.judge('', proof);
    if (found) return found;
    if (this.quotedErrors.length > 0 && !this.error)
      return { importer: jsonImporter, proof, respelt: this.quotedErrors };
    const respelt = this.unread || this.error || this.isFull ? [] : this.printedLines();
    if (respelt.length > 0) return { importer: jsonImporter, proof, respelt };
    const isRaw = !this.unread?.quotesMarkers && !this.isBinary && holdsModelText(this.lines);
    return isRaw
      ? { importer: rawTextImporter, proof, respelt: this.withException() }
      : (this.error ?? this.log ?? this.bareMessage(proof));
  }

  /** An agent may print an error as one JSON string. */
  private keepQuotedError(text: string, line: Line): void {
    const string = text.startsWith('"') && !this.splitter.inObject ? asString(parseJson(text)) : undefined;
    const message = string && readErrorLine(string)?.message;
    if (message)
      this.quotedErrors.push({ ...line, text: JSON.stringify({ error: { message } }), ending: '\n' });
  }

  private bareMessage(proof: HeldLine): FoundForm | undefined {
    const lines = this.lines.filter(({ place }) => place !== 'fence');
    const pasted = lines.map(({ text }) => bareLine(text)).join('\n');
    const message = this.unread ? undefined : looseError(pasted.trim());
    if (message === undefined) return undefined;
    const text = JSON.stringify({ error: { message } });
    return { importer: jsonImporter, proof, respelt: [{ ...proof, text, ending: '\n' }] };
  }

  private printedLines(): Line[] {
    const code = this.lines.filter(({ place }) => place === 'code');
    const lines = code.length > 0 ? code : this.lines;
    if (code.length > 0 && this.lines.some(({ place, text }) => place === 'prose' && showsTurn(text)))
      return [];
    const replies = printedReplies(lines.map(({ text }) => bareLine(text)).join('\n'));
    const errors = replies.length > 0 ? this.lines.flatMap(({ text }) => errorBody(text) ?? []) : [];
    return [...replies, ...errors.slice(-1)].map((text) => ({
      text,
      number: lines[0]?.number ?? 1,
      ending: '\n',
    }));
  }

  /** A model stops after its call, so an exception below the call is a program's. */
  private withException(): Line[] | undefined {
    const lastMarker = this.lines.findLastIndex(({ text }) => hasMarker(text));
    const text = this.lines
      .slice(lastMarker + 1)
      .map((line) => errorBody(line.text))
      .findLast(Boolean);
    if (text === undefined || lastMarker === -1) return undefined;
    const turn = this.lines.slice(0, lastMarker + 1);
    const written = pastedTexts(turn).at(-1)?.text ?? '';
    if (!hasCall(written) || isMidUtterance(written)) return undefined;
    return [...turn, { text, number: lastMarker + 2, ending: '\n' }];
  }

  private judge(text: string, proof: HeldLine): FoundForm | undefined {
    const { objects, from } = this.found;
    const importer = IMPORTERS.find((form) => proves(form, text, objects));
    const unread =
      importer || this.unread?.quotesMarkers
        ? undefined
        : UNREAD_FORMS.find((form) => form !== this.unread && proves(form, text, objects));
    if (!importer && !unread) return undefined;
    const isError = objects.length > 0 && objects.every(isErrorBody);
    if (importer && isError) {
      this.error ??= { importer, proof };
      return undefined;
    }
    if (!this.unread?.quotesMarkers && this.isQuoted(from)) return { importer: rawTextImporter, proof };
    this.unread = unread;
    return importer && { importer, proof };
  }

  private isQuoted(from: number): boolean {
    const before = this.lines.filter(({ number }) => number < from);
    return isMidUtterance(pastedTexts(before).at(-1)?.text ?? '');
  }
}

/** The line's exception, in the form in which the readers take an error. */
function errorBody(line: string): string | undefined {
  const message = exceptionIn(bareLine(line));
  return message && JSON.stringify({ error: { code: 'pasted', message } });
}

function isErrorBody(value: unknown): boolean {
  const { error, request, response } = asObject(value) ?? {};
  return Boolean(error) && request === undefined && response === undefined;
}
