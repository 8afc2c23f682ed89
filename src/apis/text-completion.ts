/** `/v1/completions`, streamed or whole. */
import { asArray, asObject, asString, type JsonObject } from '../base/json';
import type { Api } from './api';
import { firstChoice } from './chat';
import { readEntries, UNKNOWN_TOKEN } from './logprobs';
import { addRawChunk, addRawWhole, finishRaw, readRawRequest } from './raw-text';
import type { Reply } from './reply';
import { generatedCount } from './server-facts';

function readTextCompletion(reply: Reply, frame: JsonObject, time: number | null): void {
  reply.raw = true;
  const choice = firstChoice(frame);
  if (choice === undefined || frame.prompt_progress !== undefined) return;
  const text = asString(choice.text) ?? '';
  const finishReason = asString(choice.finish_reason);
  const verbose = asObject(frame.__verbose);
  const tokens = readEntries(reply, asObject(choice.logprobs)?.content);
  const count =
    asArray(frame.choices).length === 1
      ? (generatedCount(frame) ?? generatedCount(verbose ?? {}))
      : undefined;

  if (!finishReason) reply.streamed = true;
  if (reply.streamed) {
    // A token that has timings and no entry is a speculative one.
    const drafted = tokens.length === 0 && !finishReason && frame.timings !== undefined && text !== '';
    addRawChunk(reply, text, drafted ? [{ ...UNKNOWN_TOKEN, released: text }] : tokens, count, time);
  } else addRawWhole(reply, text, tokens, asArray(verbose?.tokens));
  if (finishReason) finishRaw(reply, finishReason, count, verbose);
}

export const TEXT_COMPLETION: Api = {
  id: 'text-completion',
  paths: ['/v1/completions'],
  raw: true,
  isRequest: (body) => body.prompt !== undefined,
  readRequest: readRawRequest,
  readerFor: ({ choices }) =>
    typeof asObject(asArray(choices)[0])?.text === 'string' ? readTextCompletion : undefined,
  isLastEvent: (data) => data === '[DONE]',
};
