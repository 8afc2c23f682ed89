/** With `OLLAMA_DEBUG=2`, Ollama logs what its parser is given. The parser's error seldom quotes it. */
import { readString } from '../../apis/quoted-string';
import { MAX_RAW_TEXT_BYTES } from '../../base/limits';

const TRACE = /^time=\S+ level=TRACE /;
const PIECE = /^.{0,200}? msg="builtin parser input" parser=\S+ content=/;
/** Qwen's parser logs each whole call, without the tags around it. */
const CALL = /^.{0,200}? msg="qwen events parsed" events=(?="\[\{raw:)/;
const REQUEST_BORDER = /^\[GIN\] .{0,120}\| POST |^time=.{0,200}? msg="completion request"/;

export class OllamaTrace {
  private pieces = '';
  private call: string | undefined;

  /** True for a line at that level, which quotes prompts and replies, and so reports no error. */
  read(line: string): boolean {
    if (REQUEST_BORDER.test(line)) this.take();
    if (!TRACE.test(line)) return false;
    const [piece, call] = [PIECE, CALL].map((form) => form.exec(line)?.[0].length);
    if (piece !== undefined && this.pieces.length < MAX_RAW_TEXT_BYTES)
      this.pieces += line[piece] === '"' ? readString(line, piece).text : line.slice(piece);
    if (call !== undefined)
      this.call = `<tool_call>${readString(line, call).text.slice('[{raw:'.length, -'}]'.length)}</tool_call>`;
    return true;
  }

  /** What the model has written for the running request. A paste may have only the last of its pieces. */
  take(): string {
    const { pieces, call = '' } = this;
    this.pieces = '';
    this.call = undefined;
    return pieces.includes(call) ? pieces : call;
  }
}
