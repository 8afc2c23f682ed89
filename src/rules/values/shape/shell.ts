/** Reads a POSIX command line just far enough to know what is quoted, and what is left open. */

export interface QuotedStretch {
  quote: '' | "'" | '"';
  start: number;
  text: string;
}

export interface ShellReading {
  /** The command without its quote marks, comments and here-documents. */
  stretches: QuotedStretch[];
  /** What the command ends inside, with the word or the mark that would close it. */
  open: { kind: 'heredoc' | 'quote'; closer: string; start: number } | null;
}

/** `a << b` is more often a shift in some other language, so a bare word after a space must be in capitals. */
const HEREDOC = /<<-?(?:[ \t]*(['"])([^'"\n]+)\1|[ \t]*\\?([A-Z_][A-Z\d_-]*)\b|([a-z]\w*))/y;
const SINGLE_QUOTED = /\$'((?:\\.|[^'\\])*)('?)|'([^']*)('?)/sy;
const SKIPPED = /(?<=^|\s)#.*|<<<|\(\([^()\n]*\)\)/y;
const UNQUOTED = /(?:\\.|[^\\'"\n<#()$])+|./sy;
const DOUBLE_QUOTED = /(?:\\.|[^\\"$])+|./sy;

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Where the word that closes a here-document ends, or -1. */
function heredocEnd(command: string, from: number, word: string): number {
  for (let at = command.indexOf(`\n`, from); at !== -1;) {
    const next = command.indexOf('\n', at + 1);
    const line = command.slice(at + 1, next === -1 ? undefined : next);
    const bare = line.replace(/^\t+/, '');
    if (bare.startsWith(word) && /^(?:\r?$|\))/.test(bare.slice(word.length)))
      return at + 1 + line.length - bare.length + word.length;
    at = next;
  }
  return -1;
}

export function readShell(command: string): ShellReading {
  const stretches: QuotedStretch[] = [];
  /** Where each open double quote or bracket stands. */
  const nesting: number[] = [];
  const heredocs: { closer: string; start: number }[] = [];
  let at = 0;
  while (at < command.length) {
    const quoted = command[nesting.at(-1) ?? -1] === '"';
    const character = command[at];
    const single = quoted ? null : matchAt(SINGLE_QUOTED, command, at);
    const skipped = quoted ? null : matchAt(SKIPPED, command, at);
    const heredoc = quoted ? null : matchAt(HEREDOC, command, at);
    if (single) {
      stretches.push({ quote: "'", start: command.indexOf("'", at) + 1, text: single[1] ?? single[3] ?? '' });
      if (!single[2] && !single[4]) return { stretches, open: { kind: 'quote', closer: "'", start: at } };
      at += single[0].length;
    } else if (skipped) {
      at += skipped[0].length;
    } else if (heredoc) {
      heredocs.push({ closer: heredoc[2] ?? heredoc[3] ?? heredoc[4] ?? '', start: at });
      at += heredoc[0].length;
    } else if (character === '\n' && !quoted && heredocs.length > 0) {
      for (const { closer, start } of heredocs.splice(0)) {
        at = heredocEnd(command, at, closer);
        if (at === -1) return { stretches, open: { kind: 'heredoc', closer, start } };
      }
    } else if (character === (quoted ? '"' : ')')) {
      nesting.pop();
      at++;
    } else if (quoted ? command.startsWith('$(', at) : character === '"' || character === '(') {
      nesting.push(at);
      at += quoted ? 2 : 1;
    } else {
      const text = matchAt(quoted ? DOUBLE_QUOTED : UNQUOTED, command, at)?.[0] ?? command.slice(at);
      stretches.push({ quote: quoted ? '"' : '', start: at, text });
      at += text.length;
    }
  }
  const start = nesting.findLast((offset) => command[offset] === '"');
  return { stretches, open: start === undefined ? null : { kind: 'quote', closer: '"', start } };
}
