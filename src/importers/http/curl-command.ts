/** A `curl` command as it was typed in a POSIX shell, in cmd.exe or in PowerShell. */

const START =
  /^(?:[^\s{"'][^{"']{0,120}?[$#%>❯] |\s*[$#%❯] |\s*)curl(?:\.exe)? +(?=[-\\'"^`$]|https?:|[\w.-]+[:/])/;
const DATA_FLAG = /^(?:-[a-zA-Z]*d|--data(?:-raw|-binary|-ascii)?|--json)$/;
const JOINED_DATA = /^(?:-d|--(?:data(?:-raw|-binary|-ascii)?|json)=)(?=\s*\{)/;
const ANSI_ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r' };

/** Takes a command's lines until its quotes, continuations and here-document are closed. */
export class CurlCommand {
  private readonly words: string[] = [''];
  private quote: '' | "'" | '"' | "$'" = '';
  private document: { end: string; lines: string[] } | undefined;

  /** The arguments, where the line starts a command. */
  static argumentsIn(line: string): string | undefined {
    const start = line.slice(0, 200).includes('curl') ? START.exec(line) : null;
    return start ? line.slice(start[0].length) : undefined;
  }

  get body(): string | undefined {
    if (this.document) return this.document.lines.join('\n');
    const { words } = this;
    const flag = words.findIndex((word) => DATA_FLAG.test(word));
    return flag === -1
      ? words.find((word) => JOINED_DATA.test(word))?.replace(JOINED_DATA, '')
      : words[flag + 1];
  }

  /** True if the command ends on this line. */
  add(line: string): boolean {
    if (this.document) {
      if (line.trim() === this.document.end) return true;
      this.document.lines.push(line);
      return false;
    }
    const continued = this.quote === '' && /(?:\\| [`^])\s*$/.test(line.slice(-80));
    this.read(continued ? line.trimEnd().slice(0, -1) : line);
    if (this.quote !== '') this.append('\n');
    if (continued || this.quote !== '') return false;
    const at = this.words.findIndex((word) => word.startsWith('<<'));
    const end = at === -1 ? '' : this.words[at]?.replace(/^<<-?/, '') || this.words[at + 1];
    if (end) this.document = { end, lines: [] };
    return !end;
  }

  private append(text: string): void {
    this.words.push((this.words.pop() ?? '') + text);
  }

  private read(line: string): void {
    for (let at = 0; at < line.length; at++) {
      const [char, next] = [line.charAt(at), line.charAt(at + 1)];
      const { quote } = this;
      if (char === '\\' && (quote === '' || quote === "$'" || (quote === '"' && /["\\$`]/.test(next)))) {
        this.append(quote === "$'" ? (ANSI_ESCAPES[next] ?? next) : next);
        at++;
      } else if (quote !== '') {
        if (quote.endsWith(char)) this.quote = '';
        else this.append(char);
      } else if (char === '$' && next === "'") {
        this.quote = "$'";
        at++;
      } else if (char === "'" || char === '"') this.quote = char;
      else if (char > ' ') this.append(char);
      else if (this.words.at(-1) !== '') this.words.push('');
    }
  }
}
