/** Codex: the Responses API's items, a line each, among events. Early versions wrote the items bare. */
import { asCount, asObject, asString, isObject, type JsonObject } from '../../base/json';
import type { AgentForm } from './form';
import { envelopeOf, newReply, savedCall, textOf, timeOf, type SavedReply } from './reply';
import type { LastMessage, HistoryNode, Tree } from './tree';

/** Codex sends these as the user's messages. */
const CONTEXT = /^(?:# AGENTS\.md instructions|<(?:environment_context|user_instructions|turn_aborted)>)/;

class CodexReader {
  private place: LastMessage;
  /** The reply whose items are being read. */
  private open: HistoryNode | undefined;
  private envelope = envelopeOf('');
  private model: string | undefined;
  private lastInput: number | undefined;
  private now: number | undefined;
  /** What came before each message of the user's, to which a rollback returns. */
  private readonly beforeAsking: LastMessage[] = [];

  constructor(private readonly tree: Tree) {}

  add(entry: JsonObject): void {
    const { type, payload } = entry;
    this.now = timeOf(entry.timestamp);
    if (!isObject(payload)) this.item(entry);
    else if (type === 'response_item') this.item(payload);
    else if (type === 'event_msg') this.event(payload);
    else if (type === 'turn_context') this.model = asString(payload.model);
    else if (type === 'token_usage_record') this.count(payload.usage);
    else if (type === 'session_meta')
      this.envelope = envelopeOf(textOf(payload.base_instructions ?? payload.instructions));
    // A hosted model's summary is encrypted, and the history is the best account of it.
    else if (type === 'compacted' && payload.message)
      this.moveTo(this.tree.compact(this.place, textOf(payload.message)));
  }

  private moveTo(place: LastMessage): void {
    this.place = place;
    this.open = undefined;
    this.lastInput = this.now;
  }

  private reply(): SavedReply {
    const { envelope, model, lastInput: started, open } = this;
    const reply =
      open?.reply && open.turn === undefined ? open.reply : newReply({ envelope, model, started });
    if (reply !== open?.reply) this.place = this.open = this.tree.reply(this.place, reply);
    reply.ended = this.now;
    return reply;
  }

  private item(item: JsonObject): void {
    const { type, role, content, name, call_id: id } = item;
    if (type === 'reasoning') this.reply().reasoning += textOf(content) || textOf(item.summary);
    else if (type === 'message' && role === 'assistant') this.reply().text += textOf(content);
    else if (type === 'message') this.said(role, textOf(content));
    else if (type === 'function_call') this.reply().calls.push(savedCall(id, name, item.arguments));
    // Its input is free text, such as a patch.
    else if (type === 'custom_tool_call') this.reply().calls.push(savedCall(id, name, { input: item.input }));
    else if (type === 'local_shell_call') this.reply().calls.push(savedCall(id, 'local_shell', item.action));
    else if (type === 'tool_search_call')
      this.reply().calls.push(savedCall(id, 'tool_search', item.arguments));
    else if (asString(type)?.endsWith('_output')) {
      const output = asObject(item.output)?.content ?? item.output ?? item.tools;
      this.tree.result(this.place, asString(id) ?? '', textOf(output));
      this.moveTo(this.place);
    }
  }

  private said(role: unknown, text: string): void {
    const isTyped = role === 'user' && !CONTEXT.test(text);
    if (isTyped) this.beforeAsking.push(this.place);
    this.moveTo(this.tree.say(this.place, isTyped ? 'user' : 'system', text));
  }

  private event({ type, info, message, error, num_turns: turns }: JsonObject): void {
    const open = this.open?.reply;
    if (type === 'token_count') this.count(asObject(info)?.last_token_usage);
    else if (type === 'task_complete' && error)
      this.reply().error = textOf(asObject(error)?.message ?? error);
    else if (type === 'task_complete' && open) open.finish ??= 'answer';
    else if (type === 'turn_aborted' && open?.calls.length === 0) open.finish ??= 'interrupted';
    else if (type === 'error') this.reply().error = textOf(message);
    else if (type === 'thread_rolled_back' && asCount(turns))
      this.moveTo(this.beforeAsking.splice(-Number(turns))[0]);
    if (type === 'task_complete' || type === 'turn_aborted' || type === 'error') this.moveTo(this.place);
  }

  /** It follows its reply, in some versions after the results, and may be repeated. */
  private count(usage: unknown): void {
    const reply = this.place?.reply;
    if (reply === undefined || !isObject(usage)) return;
    const { input_tokens: prompt, cached_input_tokens: reused, output_tokens: written } = usage;
    reply.usage ??= { prompt: asCount(prompt), reused: asCount(reused), written: asCount(written) };
  }
}

export const codex: AgentForm = {
  recognises: ({ type, payload, record_type: early }) =>
    early === 'state' || ((type === 'session_meta' || type === 'response_item') && isObject(payload)),
  open: (tree) => new CodexReader(tree),
};
