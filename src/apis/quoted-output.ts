/** An error's message often holds the only copy of what the model wrote. */

export interface QuotedOutput {
  text: string;
  /** Set where the text is a call's arguments. Empty if the message does not name the tool. */
  tool?: string;
}

const RAW_TEXT = /(?:Failed to parse input at pos \d+|unparsed [\w-]+ output): (.+)/s;
const OLLAMA = /error parsing tool call: raw='(.+)', err=/s;
const OPENCODE =
  /Invalid input for tool ([^\s:]+): (?:JSON parsing|Type validation) failed: (?:Text|Value): (.+)/s;
const INVALID_DIFF = /Invalid diff: '.*' not found at start of '(\{.+)'/s;

export function quotedOutput(message: string): QuotedOutput | undefined {
  const raw = RAW_TEXT.exec(message)?.[1];
  if (raw !== undefined) return { text: raw };
  const [, tool, text] = OPENCODE.exec(message) ?? [];
  if (text !== undefined) return { tool, text: text.replace(/\.(?:\s+Error message: .*|\]?\s*)$/s, '') };
  const unnamed = OLLAMA.exec(message)?.[1] ?? INVALID_DIFF.exec(message)?.[1];
  return unnamed === undefined ? undefined : { tool: '', text: unnamed };
}
