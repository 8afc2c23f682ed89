/** `opencode export`: one document of messages with parts. A tool's part holds both the call and its result. */
import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../../base/json';
import type { AgentForm } from './form';
import {
  addBlocks,
  blocksOf,
  newReply,
  savedCall,
  summedUsage,
  textOf,
  timeOf,
  type SavedReply,
} from './reply';
import type { LastMessage, Tree } from './tree';

const FINISHES = new Map<unknown, SavedReply['finish']>([
  ['stop', 'answer'],
  ['tool-calls', 'calls'],
  ['length', 'length'],
]);

/** Older versions keep several requests in one message. */
function stepsOf(parts: JsonObject[]): JsonObject[][] {
  const steps: JsonObject[][] = [[]];
  for (const part of parts) {
    if (part.type === 'step-start' && steps.at(-1)?.some(({ type }) => type === 'step-finish'))
      steps.push([]);
    steps.at(-1)?.push(part);
  }
  return steps;
}

/** A command that ran is `completed` whatever its exit code, and so is the stand-in for a refused call. */
function hasFailed(tool: unknown, { status, metadata }: JsonObject): boolean | undefined {
  if (status === 'error' || tool === 'invalid') return true;
  const { exit } = asObject(metadata) ?? {};
  if (typeof exit === 'number') return exit !== 0;
  return status === 'completed' && tool !== 'bash' ? false : undefined;
}

function addStep(tree: Tree, place: LastMessage, info: JsonObject, parts: JsonObject[]): LastMessage {
  const end = parts.find(({ type }) => type === 'step-finish');
  const { input, output, reasoning, cache } = asObject(end?.tokens ?? info.tokens) ?? {};
  const written = (asCount(output) ?? 0) + (asCount(reasoning) ?? 0);
  const reply = newReply({
    model: asString(info.modelID),
    finish: FINISHES.get(end?.reason ?? info.finish),
    usage: summedUsage(input, asObject(cache)?.read, asObject(cache)?.write, written),
    started: timeOf(asObject(info.time)?.created),
    ended: timeOf(asObject(info.time)?.completed),
  });
  const error = end ? undefined : asObject(info.error);
  if (error?.name === 'MessageAbortedError') reply.finish = 'interrupted';
  else if (error?.name === 'MessageOutputLengthError') reply.finish = 'length';
  else if (error) reply.error = textOf(asObject(error.data)?.message ?? error.name);
  addBlocks(reply, parts);

  const step = tree.reply(place, reply);
  for (const { type, callID, tool, state } of parts) {
    // A pending call has no arguments yet.
    if (type !== 'tool' || !isObject(state) || state.status === 'pending') continue;
    const call = savedCall(callID, tool, state.input);
    reply.calls.push(call);
    const result = state.output ?? state.error;
    if (result !== undefined) tree.result(step, call.id, textOf(result), hasFailed(tool, state));
  }
  return info.summary === true && reply.text !== '' ? tree.compact(step, reply.text) : step;
}

function read(tree: Tree, { messages }: JsonObject): void {
  let place: LastMessage;
  for (const message of asArray(messages).filter(isObject)) {
    const info = asObject(message.info) ?? {};
    const parts = blocksOf(message.parts);
    if (info.role === 'assistant')
      for (const step of stepsOf(parts)) place = addStep(tree, place, info, step);
    else
      for (const { type, text, synthetic, ignored } of parts)
        if (type === 'text' && !ignored) place = tree.say(place, synthetic ? 'system' : 'user', textOf(text));
  }
}

export const opencode: AgentForm = {
  recognises: ({ messages }) => {
    const { info, parts } = asObject(asArray(messages)[0]) ?? {};
    return isObject(info) && Array.isArray(parts);
  },
  open: (tree) => ({ add: (entry) => read(tree, entry) }),
};
