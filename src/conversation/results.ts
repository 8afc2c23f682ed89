/** Whether a tool's result says that the call failed. Agents mark that in words, each in its own. */

const FAILURE =
  /command not found|no such file|not recognized as|does not exist|\bnot found\b|permission denied|\bENOENT\b|^\W*(?:error|fatal|traceback)\b|<tool_use_error>|\b(?:exit(?:ed with)? (?:code|status)|exit_code)\W{0,3}[1-9]|could not find|\bno match|\bunable to\b|\bfailed to\b|\binvalid\b/im;
/** A file that was read may hold any of those words further down. */
const HEAD = 400;

/** The line that says so, if one does. */
export function failureIn(result: string): string | null {
  const head = result.slice(0, HEAD);
  const lines = head.split(/\r?\n|\\n/).filter((line) => FAILURE.test(line));
  // An exit code says least.
  return (lines.find((line) => !/exit/i.test(line)) ?? lines[0])?.trim() ?? null;
}
