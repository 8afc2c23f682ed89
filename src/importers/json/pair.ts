/** `{request, response}`. Either may be JSON, the text of it, or an envelope with that as its `body`. */
import { createParser } from 'eventsource-parser';
import { asCount, asObject, parseJson } from '../../base/json';
import type { FrameRecord, TraceRecord } from '../../trace/records';
import { requestRecord } from '../../apis/request';
import { isModelText } from '../model-text';
import { messageRecords } from './message';
import { givesTurn, isAssistantMessage, isChoice, isEventStream, isRequest } from './shapes';
import { elements, member, sourceOf, type Source } from './source';

function eventFrames(text: string): FrameRecord[] {
  const frames: FrameRecord[] = [];
  const parser = createParser({
    onEvent({ event, data }) {
      const json = parseJson(data);
      frames.push(json === undefined ? { type: 'frame', event, text: data } : { type: 'frame', event, json });
    },
  });
  parser.feed(`${text}\n\n`);
  return frames;
}

function textRecords(text: string): TraceRecord[] {
  const source = sourceOf(text);
  if ([source.value].flat().some(givesTurn)) return responseRecords(source);
  if (isEventStream(text)) return eventFrames(text);
  return [isModelText(text) ? { type: 'text', text } : { type: 'frame', text }];
}

/** A whole reply, a message, a list of chunks, or the text of any of them or of an event stream. */
export function responseRecords(source: Source): TraceRecord[] {
  const { value } = source;
  if (typeof value === 'string') return textRecords(value);
  if (Array.isArray(value) && !value.some(Array.isArray)) return elements(source).flatMap(responseRecords);
  if (isAssistantMessage(value)) return messageRecords(source);
  return [{ type: 'frame', json: isChoice(value) ? { choices: [value] } : value }];
}

function bodyOf(pair: Source, key: string): Source | undefined {
  const side = member(pair, key);
  return member(side, 'body') ?? side;
}

export function pairRecords(pair: Source): TraceRecord[] {
  const records: TraceRecord[] = [];
  const request = bodyOf(pair, 'request') ?? (isRequest(pair.value) ? pair : undefined);
  if (typeof request?.value === 'string') records.push(requestRecord(request.value));
  else if (request) records.push(requestRecord(request.text, request.value));

  const fields = asObject(pair.value);
  const envelope = asObject(fields?.response);
  const status = asCount(envelope?.status ?? envelope?.status_code) ?? asCount(fields?.status);
  if (status !== undefined) records.push({ type: 'response', status });

  const response = bodyOf(pair, 'response');
  const reply = response ? responseRecords(response) : [];
  // An empty reply is shown as what it is, and does not pass for a clean one.
  return records.concat(reply.length > 0 ? reply : { type: 'frame', text: response?.text ?? '' });
}
