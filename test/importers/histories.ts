/** One made-up run as each agent saves it: a question, a call with a stray dot, its result and an answer. */
import { lines, pretty } from './helpers';

export const ASKED = 'What has changed here?';
export const FAILED = 'bash: .git: command not found';
const command = '.git status';
const timestamp = '2026-01-02T03:04:05.000Z';
export const text = (text) => ({ type: 'text', text });
export const use = (id, command) => ({ type: 'tool_use', id, name: 'Bash', input: { command } });
export const gave = (id, content) => ({ type: 'tool_result', tool_use_id: id, content });

export const claudeUser = (uuid, parentUuid, content, more = {}) => ({
  parentUuid,
  type: 'user',
  uuid,
  timestamp,
  message: { role: 'user', content },
  ...more,
});
export const claudeReply = (uuid, parentUuid, id, block, stop_reason = null, more = {}) => ({
  parentUuid,
  type: 'assistant',
  uuid,
  timestamp,
  message: { id, role: 'assistant', content: [block], stop_reason },
  ...more,
});
export const codexLine = (type, payload) => ({ timestamp, type, payload });
export const codexItem = (payload) => codexLine('response_item', payload);
export const codexSaid = (role, words) => codexItem({ type: 'message', role, content: [text(words)] });
export const piLine = (id, parentId, message) => ({ type: 'message', id, parentId, timestamp, message });
export const piReply = (block, stopReason, more = {}) => ({
  role: 'assistant',
  content: [block],
  stopReason,
  ...more,
});

export function histories(cwd = '/work/app') {
  const details = text(
    `<environment_details>\n# Current Working Directory (${cwd}) Files\n</environment_details>`,
  );
  return {
    claude: lines(
      { type: 'summary', summary: 'Changes' },
      claudeUser('u1', null, ASKED, { cwd }),
      claudeReply('a1', 'u1', 'm1', { type: 'thinking', thinking: 'Ask git.' }),
      claudeReply('a2', 'a1', 'm1', use('c1', command), 'tool_use'),
      claudeUser('u2', 'a2', [gave('c1', FAILED)]),
      claudeReply('a3', 'u2', 'm2', text('That failed.'), 'end_turn'),
    ),
    qwen: lines(
      ...[
        ['user', { text: ASKED }],
        ['assistant', { functionCall: { id: 'c1', name: 'run_shell_command', args: { command } } }],
        ['tool_result', { functionResponse: { id: 'c1', response: { output: FAILED } } }],
        ['assistant', { text: 'That failed.' }],
      ].map(([type, part], at) => ({
        uuid: `q${at}`,
        parentUuid: at ? `q${at - 1}` : null,
        type,
        cwd,
        message: { role: type === 'assistant' ? 'model' : 'user', parts: [part] },
      })),
    ),
    codex: lines(
      codexLine('session_meta', { cwd, base_instructions: { text: 'Be brief.' } }),
      codexSaid('user', '<environment_context>bash</environment_context>'),
      codexSaid('user', ASKED),
      codexItem({ type: 'reasoning', summary: [text('Ask git.')], content: null }),
      codexItem({
        type: 'function_call',
        name: 'exec_command',
        call_id: 'c1',
        arguments: `{"cmd": "${command}"}`,
      }),
      codexItem({ type: 'function_call_output', call_id: 'c1', output: FAILED }),
      codexSaid('assistant', 'That failed.'),
      codexLine('event_msg', { type: 'task_complete' }),
    ),
    pi: lines(
      { type: 'session', version: 3, id: 's', timestamp, cwd },
      piLine('1', null, { role: 'user', content: [text(ASKED)] }),
      piLine(
        '2',
        '1',
        piReply({ type: 'toolCall', id: 'c1', name: 'bash', arguments: { command } }, 'toolUse'),
      ),
      piLine('3', '2', { role: 'toolResult', toolCallId: 'c1', content: [text(FAILED)] }),
      piLine('4', '3', piReply(text('That failed.'), 'stop')),
    ),
    opencode: pretty({
      info: { directory: cwd },
      messages: [
        { info: { role: 'user' }, parts: [text(ASKED)] },
        {
          info: { role: 'assistant', finish: 'tool-calls' },
          parts: [
            {
              type: 'tool',
              tool: 'bash',
              callID: 'c1',
              state: { status: 'completed', input: { command }, output: FAILED },
            },
          ],
        },
        { info: { role: 'assistant', finish: 'stop' }, parts: [text('That failed.')] },
      ],
    }),
    clineTask: JSON.stringify([
      { role: 'user', content: [text(`<task>\n${ASKED}\n</task>`), details] },
      {
        role: 'assistant',
        content: [text(`I will look.\n<execute_command>\n<command>${command}</command>\n</execute_command>`)],
      },
      { role: 'user', content: [text(`[execute_command for '${command}'] Result:`), text(FAILED), details] },
      { role: 'assistant', content: [text('That failed.')] },
    ]),
    clineSession: pretty({
      version: 1,
      sessionId: 's',
      messages: [
        { role: 'user', content: [text(ASKED)] },
        { role: 'assistant', content: [use('c1', command)] },
        { role: 'user', content: [gave('c1', FAILED)] },
        { role: 'assistant', content: [text('That failed.')] },
      ],
    }),
  };
}
