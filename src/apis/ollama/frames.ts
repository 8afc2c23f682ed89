/** Ollama's frames, in its own form and in OpenAI's. Both hold the same steps. */
import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../../base/json';
import { readCall } from '../api';
import { firstChoice } from '../chat';
import { readEntries } from '../logprobs';
import type { ClientCall } from '../message';
import type { Reply } from '../reply';
import { requestedOptions } from './settings';
import { type OllamaStep, StepReader } from './steps';

export function isChatFrame({ message, done }: JsonObject): boolean {
  return isObject(message) && typeof done === 'boolean';
}

export function isGenerateFrame({ response, done }: JsonObject): boolean {
  return typeof response === 'string' && typeof done === 'boolean';
}

export function isOpenAiFrame({ system_fingerprint, choices }: JsonObject): boolean {
  return system_fingerprint === 'fp_ollama' && Array.isArray(choices);
}

function readCalls(calls: unknown): ClientCall[] {
  return asArray(calls)
    .filter(isObject)
    .map(({ id, function: target }) => readCall(id, asObject(target)?.name, asObject(target)?.arguments));
}

export function nativeStep(frame: JsonObject): OllamaStep {
  const message = asObject(frame.message) ?? frame;
  return {
    reasoning: asString(message.thinking) ?? '',
    content: asString(message.content ?? frame.response) ?? '',
    calls: readCalls(message.tool_calls),
    tokens: readEntries({ postSampling: false }, frame.logprobs),
    finishReason: frame.done === true ? (asString(frame.done_reason) ?? 'stop') : null,
  };
}

export function openAiStep(frame: JsonObject): OllamaStep {
  const choice = firstChoice(frame);
  const message = asObject(choice?.delta ?? choice?.message);
  return {
    reasoning: asString(message?.reasoning) ?? '',
    content: asString(message?.content) ?? '',
    calls: readCalls(message?.tool_calls),
    tokens: readEntries({ postSampling: false }, asObject(choice?.logprobs)?.content),
    finishReason: asString(choice?.finish_reason) ?? null,
  };
}

const readers = new WeakMap<Reply, StepReader>();

function readStep(reply: Reply, step: OllamaStep, isOpenAi: boolean, time: number | null): void {
  let reader = readers.get(reply);
  if (reader === undefined) {
    readers.set(reply, (reader = new StepReader(reply)));
    const request = reply.sink.request();
    if (request) reply.sink.record({ type: 'settings', values: requestedOptions(request, isOpenAi) });
  }
  reader.read(step, time);
}

export function readNative(reply: Reply, frame: JsonObject, time: number | null): void {
  reply.raw = isGenerateFrame(frame);
  const [count, nanoseconds] = [asCount(frame.eval_count), asCount(frame.eval_duration)];
  if (count && count > 1 && nanoseconds) reply.tokensPerSecond = (count * 1e9) / nanoseconds;
  const step = nativeStep(frame);
  readStep(reply, step, false, time);
  if (reply.raw && step.tokens.length === 0 && step.content !== '')
    reply.sink.record({ type: 'text', text: step.content });
}

export function readOpenAi(reply: Reply, frame: JsonObject, time: number | null): void {
  if (firstChoice(frame) !== undefined) readStep(reply, openAiStep(frame), true, time);
}
