/** Tells how much of a growing text is plainly not a call, and so may go to the agent at once. */
import { dialectOfText, DIALECTS } from '../../../dialects/registry';
import { TurnScanner } from '../../../dialects/scanner';
import type { ToolSchemas } from '../../../dialects/types';

/** A model may write another family's markers than its server expects, so all are watched for. */
const OPENERS = DIALECTS.flatMap(({ calls: { openers, weakOpeners = [] } }) => [
  ...openers,
  ...weakOpeners.filter((opener) => opener.startsWith('<')),
]);
export const OPENER = new RegExp(OPENERS.map((opener) => opener.replace(/[^\w\s]/g, '\\$&')).join('|'));
const OPENER_STARTS = new Set(
  OPENERS.flatMap((opener) => Array.from(opener, (_, at) => opener.slice(0, at))),
);
const LONGEST_OPENER = Math.max(...OPENERS.map(({ length }) => length));
/** A call names its tool within so many characters of its start. */
const NAME_REACH = 120;
/** So much prose after a call shows that the text did not end in it. */
const PROSE = 80;
const NAMESPACE = 'functions.';

/** Enough of a line's start to see a fence, and of its end to see a backtick. */
const LINE_KEPT = 8;

/** Where a tail begins that more text could make an opener of. */
function unfinishedOpener(text: string): number {
  let at = Math.max(0, text.length - LONGEST_OPENER);
  while (!OPENER_STARTS.has(text.slice(at))) at++;
  return at;
}

export class CallWatch {
  /** So much of the text is harmless. */
  safeLength = 0;
  /** The text after that. */
  private pending = '';
  /** The length of `pending` at which it is next looked at. It grows by a share, to keep the work linear. */
  private nextLook = 0;
  private line = '';
  private inFence = false;

  /** `isAnswer`: the text is no reasoning, so it may be a call with no marker. */
  constructor(
    private readonly tools: ToolSchemas,
    private readonly isAnswer: boolean,
  ) {}

  add(text: string): void {
    this.pending += text;
    while (this.pending.length >= this.nextLook) {
      const harmless = this.harmlessLength(this.pending);
      this.nextLook = harmless > 0 ? 0 : Math.floor(this.pending.length * 1.05) + 1;
      this.letGo(harmless);
    }
  }

  private harmlessLength(text: string): number {
    if (this.isAnswer && this.safeLength === 0 && this.mayLeadWithCall(text.trimStart())) return 0;
    const opener = OPENER.exec(text);
    if (opener === null) return unfinishedOpener(text);
    if (opener.index > 0) return opener.index;
    return this.inFence || this.line.endsWith('`') ? opener[0].length : this.lengthBeforeProse(text);
  }

  private letGo(length: number): void {
    const lines = (this.line + this.pending.slice(0, length)).split('\n');
    const last = lines.pop() ?? '';
    for (const line of lines) if (/^ {0,3}```/.test(line)) this.inFence = !this.inFence;
    this.line = last.length > LINE_KEPT ? last.slice(0, LINE_KEPT - 1) + last.slice(-1) : last;
    this.pending = this.pending.slice(length);
    this.safeLength += length;
  }

  /** An answer that starts with a call is held to its end, whatever follows. */
  private mayLeadWithCall(text: string): boolean {
    const head = text.slice(0, NAME_REACH);
    const names = [...this.tools.keys()];
    if (/^(?:[{[<]|```|`{0,2}$)/.test(head))
      return head.length < NAME_REACH || names.some((name) => head.includes(name));
    const [, word = '', next] = /^([\w.-]*)([^]?)/.exec(head) ?? [];
    const spellings = names.flatMap((name) => [name, NAMESPACE + name]);
    return next
      ? spellings.includes(word) && '(:{<'.includes(next)
      : spellings.some((one) => one.startsWith(word));
  }

  /** `text` starts with an opener. It is 0 while the text may yet end in a call. */
  private lengthBeforeProse(text: string): number {
    const dialect = dialectOfText(text);
    if (dialect === undefined) return text.length > NAME_REACH ? 1 : 0;
    const scanner = new TurnScanner(dialect, false, this.tools);
    scanner.push(text);
    const last = scanner.result().spans.at(-1);
    const isProse = last?.kind === 'content' && text.slice(last.start).trim().length > PROSE;
    return isProse ? Math.max(1, last.start) : 0;
  }
}
