/** Shows the model its earlier calls where the template leaves them out, as the text that it would write itself. */
import { readHistoryMessage } from '../apis/chat';
import type { ClientCall } from '../apis/message';
import { asArray, isObject } from '../base/json';
import type { Dialect } from '../dialects/dialect';
import { dialectById } from '../dialects/registry';
import { MessageWriter } from '../dialects/writer';
import type { HookContext, Outgoing } from '../exchange/hook';
import type { HookSpec } from '../trace/fix';
import { changedJson } from './rewrite';
import { translated } from './translate';

/** Agents send arguments back with no spaces. Models write them with spaces, and copy the style of their history. */
function spaced(json: string): string {
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|[:,](?!\s)/g, (part) =>
    part.startsWith('"') ? part : `${part} `,
  );
}

export function callsText(dialect: Dialect, calls: ClientCall[]): string {
  let text = '';
  const message = { reasoning: '', content: '', calls, finishReason: null };
  const writer = new MessageWriter(dialect, message, (part) => (text += part));
  for (const [call, { name, arguments: json }] of calls.entries()) {
    writer.add({ kind: 'call', text: name, call });
    writer.add({ kind: 'arguments', text: spaced(json), call });
  }
  return text + writer.closing();
}

export async function withCallsWritten(
  given: Outgoing,
  spec: Extract<HookSpec, { hook: 'write-calls' }>,
  context: HookContext,
): Promise<Outgoing> {
  const dialect = dialectById(spec.dialect);
  if (dialect === undefined) return given;
  const outgoing = await translated(given, context);
  return changedJson(outgoing, spec, (request) => {
    if (!Array.isArray(request.messages)) return request;
    const messages = asArray(request.messages).map((sent) => {
      if (!isObject(sent) || asArray(sent.tool_calls).length === 0) return sent;
      const { text, calls } = readHistoryMessage(sent);
      const content = [text.trimEnd(), callsText(dialect, calls)].filter(Boolean).join('\n');
      return { ...sent, content, tool_calls: undefined };
    });
    return { ...request, messages };
  });
}
