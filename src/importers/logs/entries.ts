/** Joins a log's lines into entries. Nothing in a log is escaped, so each kind of entry has its own way to end. */
import type { Line } from '../importer';
import { errorContinuation, readErrorLine } from './error-lines';
import { FORK_LINE } from './fork-line';
import { closedPiece, continuesPiece } from './piece-text';

export interface LogEntry {
  /** Without the time, level, source and function. */
  text: string;
  line: number;
  /** Milliseconds on the log's clock. */
  time?: number;
  task?: number;
  slot?: number;
  /** It starts as the server's lines do. Other lines come from libraries, or from the person who saved the log. */
  headed: boolean;
  /** Its heading gives it the level of an error. */
  isError?: boolean;
}

const STAMP = /^(?:(\d+)\.(\d\d)\.(\d{3})\.(\d{3}) (?:[DIWET] )?|[DIWET] (?=(?:srv|slot|que|res|cmn) ))/;
const SOURCE = /^(?:srv|slot|que|res|cmn) {1,13}[\w()~]{1,24}: (?:id +(\d+) \| task (-?\d+) \| ?)?/;
/** These have no newline of their own. */
const GLUED =
  /^(?:Grammar triggered on token \d+ \(`.*?`\)|No parser definition detected, assuming pure content parser\.)(?=.)/;
const UNHEADED =
  /^(?:\[\d{10}\] )?(?:Grammar(?: \(\w*\))?: |Grammar (?:lazy|still|trigger)|Parsing (?:input|PEG input)|Parsed message: |Partial parse: |Matched tool start|Chat format: |Resampling because |common_chat_\w+: |data stream, |terminate called|\s*what\(\): |set_embeddings: |clear_adapter_lora: )/;
const GBNF_LINE = /^(?:[\w-]+\s*::=|[\s#|()"[]|$)/;
/** A terminal or an editor may wrap one of Ollama's lines between two of its fields. */
const OLLAMA_LINE = /^time=\S+ level=[A-Z]+ /;
const WRAPPED_FIELD = /^\s*(?:source|msg|error|err|content|raw)=/;
const MAX_WRAPPED = 2000;
/** A request with images is large. Anything longer is damage. */
const MAX_ENTRY_LENGTH = 64 * 2 ** 20;

export const TOKEN_ENTRY = /^n_\w+ = (\d{1,9}), n_remaining = -?\d+, next token: +(\d{1,9}) '/;
export const PARSING_ENTRY = /^Parsing (?:chat message|(?:PEG )?input with format [^:\n]{1,40}): /;

export function startsEntry(line: string): boolean {
  return (
    SOURCE.test(line.replace(STAMP, '')) || STAMP.test(line) || FORK_LINE.test(line) || UNHEADED.test(line)
  );
}

/** Whether a line goes on from the entry's last one. */
type Continues = (last: string, line: string) => boolean;

const until =
  (end: RegExp): Continues =>
  (last) =>
    !end.test(last);

function continuation(text: string): Continues | undefined {
  const token = TOKEN_ENTRY.exec(text);
  if (token) {
    let from = token[0].length;
    return (last, line) => {
      const piece = last.slice(from);
      from = 0;
      return continuesPiece(piece, line);
    };
  }
  if (/^Grammar(?: \(\w*\))?: /.test(text))
    return (_, line) => GBNF_LINE.test(line) && !line.startsWith('"data: ');
  if (/^Grammar (?:trigger|still)[^`']*`/.test(text)) return until(/`\)?$/);
  if (/^(?:Generation prompt|Grammar triggered on regex): '/.test(text)) return until(/(?<!: )'$/);
  if (/^(?:\[\d+\] )?Resampling because /.test(text)) return until(/grammar rules$/);
  if (/^(?:http: streamed chunk|data stream, to_send): /.test(text))
    return (_, line) => /^(?:data: |event: |error: |$)/.test(line);
  if (text.startsWith('sampler params:')) return (_, line) => /^\s*\w+ = /.test(line);
  if (/^request: +[{[]/.test(text) || PARSING_ENTRY.test(text)) return () => true;
  // The whole grammar follows, with a blank line or two.
  if (text.startsWith('parse: error parsing grammar')) return (_, line) => GBNF_LINE.test(line);
  const goesOn = errorContinuation(text);
  if (goesOn) return (_, line) => goesOn(line);
  // It waits for a wrapped field, unless it has the last already.
  return OLLAMA_LINE.test(text) && !/ (?:error|err|content|raw)=/.test(text) ? () => false : undefined;
}

export class EntryJoiner {
  private open: { entry: LogEntry; last: string; continues: Continues } | undefined;

  constructor(private readonly onEntry: (entry: LogEntry) => void) {}

  line({ text, number }: Line): void {
    const { open } = this;
    if (open && OLLAMA_LINE.test(open.last) && open.last.length < MAX_WRAPPED && WRAPPED_FIELD.test(text)) {
      this.open = undefined;
      this.start(`${open.entry.text} ${text.trim()}`, open.entry.line);
      return;
    }
    if (
      open &&
      !startsEntry(text) &&
      open.entry.text.length < MAX_ENTRY_LENGTH &&
      open.continues(open.last, text)
    ) {
      open.entry.text += `\n${text}`;
      open.last = text;
      return;
    }
    for (let rest = text; rest !== '';) rest = this.start(rest, number);
    if (text === '') this.flush();
  }

  /** A token or an error may be the last thing that a server writes. Any other entry can wait. */
  pause(): void {
    const text = this.open?.entry.text ?? '';
    const token = TOKEN_ENTRY.exec(text)?.[0];
    if (token ? closedPiece(text.slice(token.length)) !== undefined : readErrorLine(text)?.fatal)
      this.flush();
  }

  flush(): void {
    const { open } = this;
    this.open = undefined;
    if (open) this.onEntry(open.entry);
  }

  /** Gives what is left of the line, where another entry is glued to this one. */
  private start(whole: string, line: number): string {
    this.flush();
    const stamp = STAMP.exec(whole);
    const unstamped = whole.slice(stamp?.[0].length ?? 0);
    const source = SOURCE.exec(unstamped);
    const message = unstamped.slice(source?.[0].length ?? 0);
    const text = GLUED.exec(message)?.[0] ?? message;
    const entry: LogEntry = { text, line, headed: stamp !== null || source !== null };
    if (stamp?.[0].endsWith('E ')) entry.isError = true;
    if (stamp?.[1] !== undefined) {
      entry.time = Number(stamp[1]) * 60_000 + Number(stamp.slice(2).join('')) / 1000;
    }
    if (source?.[1] !== undefined) entry.slot = Number(source[1]);
    if (Number(source?.[2]) >= 0) entry.task = Number(source?.[2]);
    const continues = FORK_LINE.test(text) ? undefined : continuation(text);
    if (continues) this.open = { entry, last: text, continues };
    else this.onEntry(entry);
    return message.slice(text.length);
  }
}
