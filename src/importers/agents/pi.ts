/** pi: a line for each message, in a tree by `parentId`. The first version has no IDs, and is a list. */
import { asCount, asObject, asString, isObject, type JsonObject } from '../../base/json';
import type { AgentForm } from './form';
import { addBlocks, newReply, summedUsage, textOf, timeOf, type SavedReply } from './reply';
import type { LastMessage, Tree } from './tree';

const FINISHES = new Map<unknown, SavedReply['finish']>([
  ['stop', 'answer'],
  ['toolUse', 'calls'],
  ['length', 'length'],
  ['aborted', 'interrupted'],
]);

function replyOf(message: JsonObject, ended: number | undefined): SavedReply {
  const { input, cacheRead, cacheWrite, output } = asObject(message.usage) ?? {};
  const reply = newReply({
    model: asString(message.model),
    finish: FINISHES.get(message.stopReason),
    error: message.stopReason === 'error' ? textOf(message.errorMessage) : undefined,
    usage: summedUsage(input, cacheRead, cacheWrite, output),
    started: timeOf(message.timestamp),
    ended,
  });
  addBlocks(reply, message.content);
  // pi closes the JSON of a call that was cut, so its values are not what the model would have written.
  if (reply.error !== undefined || reply.finish === 'interrupted') reply.calls = [];
  return reply;
}

class PiReader {
  private readonly byId = new Map<unknown, LastMessage>();
  private readonly inOrder: LastMessage[] = [];

  constructor(private readonly tree: Tree) {}

  add(entry: JsonObject): void {
    const { id, parentId, type } = entry;
    const parent = this.byId.has(parentId) ? this.byId.get(parentId) : this.inOrder.at(-1);
    const place = this.read(entry, parentId === null || type === 'session' ? undefined : parent);
    if (id !== undefined) this.byId.set(id, place);
    this.inOrder.push(place);
  }

  private read(entry: JsonObject, place: LastMessage): LastMessage {
    const { tree } = this;
    const { type, message, summary } = entry;
    if (type === 'compaction') {
      const firstKept =
        this.byId.get(entry.firstKeptEntryId) ?? this.inOrder[asCount(entry.firstKeptEntryIndex) ?? -1];
      return tree.compact(place, textOf(summary), firstKept);
    }
    if (type === 'branch_summary' || type === 'custom_message')
      return tree.say(place, 'system', textOf(summary ?? entry.content));
    if (type !== 'message' || !isObject(message)) return place;

    const { role, content } = message;
    if (role === 'assistant') return tree.reply(place, replyOf(message, timeOf(entry.timestamp)));
    if (role === 'bashExecution') return tree.say(place, 'system', textOf([message.command, message.output]));
    if (role !== 'toolResult') return tree.say(place, role === 'user' ? 'user' : 'system', textOf(content));
    tree.result(place, asString(message.toolCallId) ?? '', textOf(content), message.isError);
    return place;
  }
}

export const pi: AgentForm = {
  recognises: ({ type, cwd, message, timestamp }) =>
    timestamp !== undefined &&
    ((type === 'session' && cwd !== undefined) ||
      (type === 'message' && asObject(message)?.role !== undefined)),
  open: (tree) => new PiReader(tree),
};
