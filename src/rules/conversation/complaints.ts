/** What a tool's result complains of. These words say what went wrong, never whether a call failed. */
import type { CallResult } from '../../conversation/history';

/** A complaint is short and comes first. Further down, a file that was read may hold any words. */
const HEAD = 300;
const NO_SUCH =
  /no such file|\bENOENT\b|cannot find (?:the )?(?:file|path)|command not found|is not recognized as|^\W*(?:\w+: )?(?:the )?(?:file|path|directory)\b(?: \S+)? (?:was )?(?:not found|does not exist)/i;
const OPENS_WITH_ERROR =
  /^\W*(?:error|fatal|failed to|could not|cannot|found (?:\d+|multiple)|no replacement)\b/i;
const NOT_IN_FILE =
  /not found|could not find|failed to find|no match|\b0 occurrences|(?:did not|does not|doesn't) (?:appear|match)/i;
/** A person, a rule of theirs or another call stopped it. */
const STOPPED =
  /\b(?:the|by) user\b|permission|approval|blocked|denied|reject|abort|cancel|interrupt|\bhook\b|sibling|timed out/i;
const BAD_ARGUMENT = /\b(?:parameters?|params|arguments?)\b|^\W*offset \d+ is|\bEISDIR\b/i;

/** The first line, or two where the first is only a label such as `ERROR:`. */
export function openingOf({ output }: CallResult): string {
  return (
    /\S.*(?:(?<=:)\s*\n.*)?/
      .exec(output.slice(0, HEAD).replace(/^OBSERVATION:/, ''))?.[0]
      .replace(/\s+/g, ' ')
      .trim() ?? ''
  );
}

/** The opening without the paths in it, whose names may be any words. */
function wordsOf(result: CallResult): string {
  return openingOf(result).replace(/\S*[/\\]\S*/g, 'it');
}

export function saysNoSuch(line: string): boolean {
  return NO_SUCH.test(line);
}

/** The agent says that it failed, or does not say and it reads like an error. */
export function complains(result: CallResult): boolean {
  const words = wordsOf(result);
  return result.failed ?? (OPENS_WITH_ERROR.test(words) || saysNoSuch(words));
}

export function wasStopped(result: CallResult): boolean {
  return STOPPED.test(wordsOf(result));
}

export function lacksText(result: CallResult): boolean {
  return NOT_IN_FILE.test(wordsOf(result));
}

export function faultsArgument(result: CallResult): boolean {
  return BAD_ARGUMENT.test(wordsOf(result));
}

/** The lines that say that a file or a command is not there. One command of a pipeline may say so, and the whole succeed. */
export function absencesIn({ output }: CallResult): string[] {
  return output.split('\n').filter((line) => line.length < 2 * HEAD && saysNoSuch(line));
}
