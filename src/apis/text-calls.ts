/** Without native calls, Cline reads one from the reply's text: a tag for the tool, and in it a tag for each value. */
import { type Message, message, resultMessage } from './api';

/** The tools of Cline and of its fork Roo Code. Any other tag is prose to them. */
const TOOLS = [
  'execute_command read_file write_to_file replace_in_file search_files list_files list_code_definition_names',
  'browser_action use_mcp_tool access_mcp_resource load_mcp_documentation web_fetch web_search use_skill',
  'ask_followup_question attempt_completion plan_mode_respond act_mode_respond new_task new_rule condense',
  'summarize_task report_bug apply_patch apply_diff insert_content search_and_replace codebase_search',
  'switch_mode update_todo_list fetch_instructions',
].flatMap((line) => line.split(' '));
const OPENER = new RegExp(`<(${TOOLS.join('|')})>(?=\\s*<)`);

/** How a result starts that goes back as text. */
export const RESULT_HEADING = /^\[\w+\b[^]*?\] Result:\n?/;
/** Cline adds this to each message of the user's. */
export const ENVIRONMENT = '<environment_details>';

interface Range {
  start: number;
  end: number;
  closed: boolean;
}

export interface TextCall extends Range {
  name: string;
  /** Trimmed, as Cline trims them. */
  values: (Range & { key: string; text: string })[];
}

/** The first call, which is the only one that is run. */
export function findTextCall(text: string): TextCall | undefined {
  const opener = OPENER.exec(text);
  const name = opener?.[1];
  if (!opener || name === undefined) return undefined;
  const call: TextCall = { name, start: opener.index, end: text.length, closed: false, values: [] };
  const tags = /<(\/?)(\w+)>/g;
  tags.lastIndex = opener.index + opener[0].length;
  for (let tag = tags.exec(text); tag; tag = tags.exec(text)) {
    const [, slash, key = ''] = tag;
    if (slash && key === name) return { ...call, end: tags.lastIndex, closed: true };
    if (slash) continue;
    // A file may hold its own closing tag.
    const close = `</${key}>`;
    const end = key === 'content' ? text.lastIndexOf(close) : text.indexOf(close, tags.lastIndex);
    const closed = end >= tags.lastIndex;
    const padded = text.slice(tags.lastIndex, closed ? end : undefined);
    const [start, value] = [tags.lastIndex + padded.length - padded.trimStart().length, padded.trim()];
    call.values.push({ key, text: value, start, end: start + value.length, closed });
    if (!closed) break;
    tags.lastIndex = end + close.length;
  }
  return call;
}

/** A reply with the call in its text as a call of its own. */
export function takeTextCall(said: string): Pick<Message, 'text' | 'calls'> | undefined {
  const call = findTextCall(said);
  if (call === undefined) return undefined;
  const values = JSON.stringify(Object.fromEntries(call.values.map(({ key, text }) => [key, text])));
  return {
    text: (said.slice(0, call.start) + said.slice(call.end)).trim(),
    calls: [{ id: '', name: call.name, arguments: values }],
  };
}

/** For a request that offers no tools: whether it comes from an agent that reads calls from text. */
export function writesCallsAsText(messages: readonly Message[]): boolean {
  return messages
    .slice(0, 3)
    .some(
      ({ text }) =>
        text.startsWith('<task>') || text.includes(ENVIRONMENT) || text.includes('<attempt_completion>'),
    );
}

/** What the user or a tool said, and apart from it what the agent added. */
function splitEnvironment(text: string): [said: string, environment: string] {
  const at = text.lastIndexOf(ENVIRONMENT);
  return at === -1 ? [text, ''] : [text.slice(0, at).trimEnd(), text.slice(at)];
}

/** One message of such an agent, as it would be with native calls. */
export function withNativeCalls(sent: Message): Message[] {
  if (sent.role === 'assistant' && sent.calls.length === 0) return [{ ...sent, ...takeTextCall(sent.text) }];
  if (sent.role !== 'user') return [sent];
  const [text, environment] = splitEnvironment(sent.text);
  return [
    RESULT_HEADING.test(text) ? resultMessage('', text.replace(RESULT_HEADING, '')) : { ...sent, text },
    message('system', { text: environment }),
  ].filter(({ role, text }) => role === 'tool' || text !== '');
}
