/** Without native calls, Cline reads one from the reply's text: a tag for the tool, and in it a tag for each value. */

/** The tools of Cline and of its fork Roo Code. Any other tag is prose to them. */
const TOOLS = [
  'execute_command read_file write_to_file replace_in_file search_files list_files list_code_definition_names',
  'browser_action use_mcp_tool access_mcp_resource load_mcp_documentation web_fetch web_search use_skill',
  'ask_followup_question attempt_completion plan_mode_respond act_mode_respond new_task new_rule condense',
  'summarize_task report_bug apply_patch apply_diff insert_content search_and_replace codebase_search',
  'switch_mode update_todo_list fetch_instructions',
].flatMap((line) => line.split(' '));
const OPENER = new RegExp(`<(${TOOLS.join('|')})>(?=\\s*<)`);

export interface XmlCall {
  name: string;
  values: Record<string, string>;
  /** The text around it. */
  rest: string;
}

/** The first call, if it is whole. Its values are trimmed, as Cline trims them. */
export function takeXmlCall(text: string): XmlCall | undefined {
  const opener = OPENER.exec(text);
  const name = opener?.[1];
  if (!opener || name === undefined) return undefined;
  const values = new Map<string, string>();
  const tags = /<(\/?)(\w+)>/g;
  tags.lastIndex = opener.index + opener[0].length;
  for (let tag = tags.exec(text); tag; tag = tags.exec(text)) {
    const [, slash, key = ''] = tag;
    if (slash && key === name) {
      const rest = (text.slice(0, opener.index) + text.slice(tags.lastIndex)).trim();
      return { name, values: Object.fromEntries(values), rest };
    }
    if (slash) continue;
    // A file may hold its own closing tag.
    const close = `</${key}>`;
    const end = key === 'content' ? text.lastIndexOf(close) : text.indexOf(close, tags.lastIndex);
    if (end < tags.lastIndex) return undefined;
    values.set(key, text.slice(tags.lastIndex, end).trim());
    tags.lastIndex = end + close.length;
  }
  return undefined;
}
