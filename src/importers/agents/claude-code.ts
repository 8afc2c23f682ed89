/** Claude Code: a line for each block, in a tree by `parentUuid`. Qwen Code has the same lines around Gemini's parts. */
import { readToolResult } from '../../apis/tool-result';
import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../../base/json';
import type { Envelope } from '../json/history';
import type { AgentForm } from './form';
import {
  addBlocks,
  blocksOf,
  envelopeOf,
  newReply,
  summedUsage,
  textOf,
  timeOf,
  type SavedReply,
} from './reply';
import { lastReply, type LastMessage, type HistoryNode, type Tree } from './tree';

const FINISHES = new Map<unknown, SavedReply['finish']>([
  ['end_turn', 'answer'],
  ['stop_sequence', 'answer'],
  ['tool_use', 'calls'],
  ['max_tokens', 'length'],
]);

function partAsBlock({ text, thought, functionCall, functionResponse }: JsonObject): JsonObject {
  if (isObject(functionCall)) return { ...functionCall, type: 'tool_use', input: functionCall.args };
  if (!isObject(functionResponse)) return { type: thought ? 'thinking' : 'text', text: text ?? '' };
  const { id, response } = functionResponse;
  const { output, error } = asObject(response) ?? {};
  const content = textOf(output ?? error ?? response);
  // To Qwen Code a command that ran is a success, whatever its exit code.
  const failed =
    error !== undefined || Boolean(readToolResult(content).exitCode && content.startsWith('Command: '));
  return { type: 'tool_result', tool_use_id: id, content, is_error: failed };
}

function contentOf({ content, parts }: JsonObject): JsonObject[] {
  return blocksOf(content ?? blocksOf(parts).map(partAsBlock));
}

function usageOf({ usageMetadata: gemini }: JsonObject, { usage }: JsonObject): SavedReply['usage'] {
  if (isObject(gemini))
    return {
      prompt: asCount(gemini.promptTokenCount),
      reused: asCount(gemini.cachedContentTokenCount),
      written: asCount(gemini.candidatesTokenCount),
    };
  const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens, output_tokens } =
    asObject(usage) ?? {};
  return summedUsage(input_tokens, cache_read_input_tokens, cache_creation_input_tokens, output_tokens);
}

/** The SDK's error holds the server's body, which holds its own. */
function errorText(error: unknown): string {
  const { error: inner, message } = asObject(error) ?? {};
  return isObject(inner) ? errorText(inner) : (asString(message) ?? textOf(error));
}

/** Older versions save what an attachment is made from, and not its text. */
function attachedText({ rendered, attachment }: JsonObject): string {
  const { snippet, content } = asObject(attachment) ?? {};
  if (rendered !== undefined) return textOf(blocksOf(rendered).map((part) => part.content));
  return asString(snippet ?? asObject(asObject(content)?.file)?.content) ?? '';
}

class ClaudeCodeReader {
  private readonly lines = new Map<unknown, { place: LastMessage; time?: number }>();
  /** The last line of the main chain and of each subagent's, for a line whose parent is not in the file. */
  private readonly latest = new Map<unknown, { place: LastMessage; time?: number }>();
  private readonly replyIds = new WeakMap<HistoryNode, unknown>();
  /** By a shape's hash, and by the ID of each request that had that shape. */
  private readonly shapes = new Map<unknown, Envelope | undefined>();
  private beforeCompaction: LastMessage;

  constructor(private readonly tree: Tree) {}

  add(entry: JsonObject): void {
    const { type, uuid, parentUuid, shapeHash } = entry;
    if (type === 'api-request-shape') this.addShape(shapeHash, asObject(entry.shape) ?? {});
    if (type === 'api-request') this.shapes.set(entry.id, this.shapes.get(shapeHash));
    // A resumed session may repeat its lines.
    if (uuid === undefined || this.lines.has(uuid)) return;
    const chain = entry.agentId ?? entry.parent_tool_use_id ?? entry.isSidechain === true;
    const parent = parentUuid === null ? undefined : (this.lines.get(parentUuid) ?? this.latest.get(chain));
    if (entry.subtype === 'compact_boundary')
      this.beforeCompaction = (this.lines.get(entry.logicalParentUuid) ?? this.latest.get(chain))?.place;
    const time =
      type === 'user' || type === 'assistant' || type === 'tool_result' ? timeOf(entry.timestamp) : undefined;
    const line = { place: this.read(entry, parent?.place, parent?.time), time: time ?? parent?.time };
    this.lines.set(uuid, line);
    this.latest.set(chain, line);
  }

  private addShape(hash: unknown, { system, tools }: JsonObject): void {
    const offered = asArray(tools)
      .filter(isObject)
      .map(({ name, description, input_schema }) => ({ name, description, parameters: input_schema }));
    this.shapes.set(hash, envelopeOf(textOf(system), offered));
  }

  private read(entry: JsonObject, place: LastMessage, started: number | undefined): LastMessage {
    const { type, message } = entry;
    if (type === 'attachment') return this.tree.say(place, 'system', attachedText(entry));
    if (entry.subtype === 'api_error') {
      const envelope = lastReply(place)?.reply?.envelope;
      this.tree.reply(
        place,
        newReply({ error: errorText(entry.error), started: timeOf(entry.timestamp), envelope }),
      );
    }
    if (!isObject(message)) return place;
    return type === 'assistant'
      ? this.readReply(entry, message, place, started)
      : this.readUser(entry, message, place);
  }

  private readUser(entry: JsonObject, message: JsonObject, place: LastMessage): LastMessage {
    const blocks = contentOf(message);
    // Claude Code flags every failure, and leaves the flag off most successes.
    for (const { type, tool_use_id: id, content, is_error: failed = false } of blocks)
      if (type === 'tool_result') this.tree.result(place, asString(id) ?? '', textOf(content), failed);
    const text = textOf(blocks.filter(({ type }) => type !== 'tool_result'));
    if (entry.isCompactSummary) return this.tree.compact(this.beforeCompaction, text);
    const isInterruption = text.startsWith('[Request interrupted by user');
    if (isInterruption && place?.reply?.calls.length === 0) place.reply.finish ??= 'interrupted';
    return this.tree.say(place, entry.isMeta || isInterruption ? 'system' : 'user', text);
  }

  private readReply(
    entry: JsonObject,
    message: JsonObject,
    place: LastMessage,
    started: number | undefined,
  ): LastMessage {
    const envelope = this.shapes.get(entry.requestRef);
    const ended = timeOf(entry.timestamp);
    if (entry.isApiErrorMessage) {
      const known = envelope ?? lastReply(place)?.reply?.envelope;
      this.tree.reply(place, newReply({ error: textOf(message.content), started, ended, envelope: known }));
    }
    // Claude Code wrote these itself.
    if (entry.isApiErrorMessage || message.model === '<synthetic>') return place;

    // Some servers give every reply one ID.
    const id = asString(message.id) && JSON.stringify([message.id, entry.requestRef ?? entry.requestId]);
    const unfinished = this.unfinished(place, id);
    const reply =
      unfinished?.reply ?? newReply({ started, envelope, model: asString(message.model ?? entry.model) });
    addBlocks(
      reply,
      contentOf(message).filter(({ text }) => text !== '(no content)'),
    );
    reply.ended = ended;
    reply.finish = FINISHES.get(message.stop_reason) ?? reply.finish;
    reply.usage = usageOf(entry, message) ?? reply.usage;
    if (unfinished) return place;
    const step = this.tree.reply(place, reply);
    this.replyIds.set(step, id);
    return step;
  }

  /** The reply that a line goes on with. Results and reminders may stand between its lines. */
  private unfinished(place: LastMessage, id: unknown): LastMessage {
    let step = place;
    while (step?.said?.role === 'system') step = step.parent;
    return id && step && step.turn === undefined && this.replyIds.get(step) === id ? step : undefined;
  }
}

export const claudeCode: AgentForm = {
  recognises: ({ type, uuid, message }) =>
    (type === 'user' || type === 'assistant') &&
    typeof uuid === 'string' &&
    asObject(message)?.role !== undefined,
  open: (tree) => new ClaudeCodeReader(tree),
};
