/** Writes into the messages' text what a template would lose. Each message is always written alike, so the prompt's start stays. */
import { readContent, readTools } from '../apis/api';
import { hasMedia } from '../apis/request';
import { asArray, asObject, asString, isObject, type JsonObject } from '../base/json';
import {
  AFTER_RESULTS,
  BEFORE_RESULT,
  CHAT_LAYOUTS,
  type ChatLayout,
  opening,
  type Speaker,
} from '../dialects/chat-layouts';
import type { Dialect } from '../dialects/dialect';
import { dialectById } from '../dialects/registry';
import { type HookContext, type Outgoing, withNote } from '../exchange/hook';
import type { HookSpec } from '../trace/fix';
import { changedJson } from './rewrite';
import { translated } from './translate';
import { callsText } from './write-calls';

type TextSpec = Extract<HookSpec, { hook: 'write-tools' | 'write-results' | 'write-prompt' }>;

/** What stands before and after the tools, which are a line of JSON each. */
export function aroundTools(dialect: Dialect): [string, string] {
  const example = callsText(dialect, [
    { id: '', name: 'FUNCTION_NAME', arguments: '{"PARAMETER": "VALUE"}' },
  ]);
  // A small model leaves the opener out unless a sentence names it.
  const opener = dialect.calls.openers.find((marker) => example.startsWith(marker));
  const how = opener ? `Start every function call with ${opener}, and write it` : 'Write every function call';
  return [
    '# Tools\n\nYou can call these functions:\n\n<tools>\n',
    `</tools>\n\n${how} in exactly this form:\n${example}`,
  ];
}

const isSystem = ({ role }: JsonObject): boolean => role === 'system' || role === 'developer';

function demandOf(choice: unknown): string {
  const name = asString(asObject(asObject(choice)?.function)?.name);
  if (name !== undefined) return `\nYour reply must call ${name}.`;
  return choice === 'required' ? '\nYour reply must call a function.' : '';
}

function withTools(request: JsonObject, messages: JsonObject[], dialect: Dialect): JsonObject {
  const { tools, tool_choice: choice, parallel_tool_calls: _parallel, ...rest } = request;
  const lines = readTools(tools).map(
    ({ name, description, schema: parameters }) =>
      `${JSON.stringify({ type: 'function', function: { name, description, parameters } })}\n`,
  );
  if (lines.length === 0 || choice === 'none') return rest;
  const text = aroundTools(dialect).join(lines.join('')) + demandOf(choice);
  const [first = {}, ...later] = messages;
  return {
    ...rest,
    messages: isSystem(first)
      ? [{ ...first, content: `${readContent(first.content).text}\n\n${text}` }, ...later]
      : [{ role: 'system', content: text }, ...messages],
  };
}

/** Results in a row become one message, since some templates want the speakers to take turns. */
function resultsAsUser(messages: JsonObject[]): JsonObject[] {
  const written: JsonObject[] = [];
  const results: string[] = [];
  for (const [at, sent] of messages.entries()) {
    if (sent.role !== 'tool') {
      written.push(sent);
      continue;
    }
    results.push(BEFORE_RESULT + readContent(sent.content).text);
    if (messages[at + 1]?.role !== 'tool')
      written.push({ role: 'user', content: results.splice(0).join('\n\n') + AFTER_RESULTS });
  }
  return written;
}

function promptOf(messages: JsonObject[], layout: ChatLayout, replyStart = ''): string {
  const openingOf = (role: Speaker): string =>
    opening(layout, role) + (role === 'assistant' ? replyStart : '');
  const said = messages.map((sent) => {
    const role = isSystem(sent) ? 'system' : sent.role === 'assistant' ? 'assistant' : 'user';
    return openingOf(role) + readContent(sent.content).text;
  });
  // A last message of the assistant's is the start of its reply.
  if (messages.at(-1)?.role !== 'assistant') said.push(openingOf('assistant'));
  return said.join(layout.end + layout.between);
}

function written(request: JsonObject, spec: TextSpec): JsonObject {
  const messages = asArray(request.messages).filter(isObject);
  if (messages.length === 0) return request;
  if (spec.hook === 'write-results') return { ...request, messages: resultsAsUser(messages) };
  if (spec.hook === 'write-tools') {
    const dialect = dialectById(spec.dialect);
    return dialect ? withTools(request, messages, dialect) : request;
  }
  const layout = CHAT_LAYOUTS.find(({ id }) => id === spec.layout);
  return layout
    ? { ...request, messages: [{ role: 'user', content: promptOf(messages, layout, spec.replyStart) }] }
    : request;
}

function whyNotWritten({ api, request = {} }: Outgoing, { hook }: TextSpec): string | undefined {
  if (api.toChat) return 'it is not on a chat route';
  const atRisk = asArray(request.messages).filter(
    (sent) => hook === 'write-prompt' || (hook === 'write-results' && asObject(sent)?.role === 'tool'),
  );
  return hasMedia({ messages: atRisk }) ? 'an image would be lost' : undefined;
}

export async function withTextWritten(
  given: Outgoing,
  spec: TextSpec,
  context: HookContext,
): Promise<Outgoing> {
  const outgoing = await translated(given, context);
  const why = whyNotWritten(outgoing, spec);
  return why === undefined
    ? changedJson(outgoing, spec, (request) => written(request, spec))
    : withNote(
        outgoing,
        'fix-left-out',
        `The fix's \`${spec.hook}\` was left out of this request, since ${why}.`,
      );
}
