/** HTTP archives, as browsers and proxies save them. Each exchange with a model is a turn, and the rest is left out. */
import { decode, encode } from 'iconv-lite';
import { APIS } from '../../apis/registry';
import { requestRecord } from '../../apis/request';
import {
  asArray,
  asCount,
  asNumber,
  asObject,
  asString,
  isObject,
  parseJson,
  type JsonObject,
} from '../../base/json';
import { badLineNote } from '../../trace/reader';
import { header, type TraceRecord } from '../../trace/records';
import type { Importer } from '../importer';
import { withServer } from '../json/ollama';
import { isMessage, isRequest } from '../json/shapes';
import { ObjectSplitter } from '../json/splitter';
import { textRecords } from '../json/turns';

/** These take a request for a reply, and give none. */
const NO_REPLY = /\/(?:count_tokens|input_tokens|apply-template|tokenize|embed(?:dings?)?|rerank|show)$/;

function entriesOf(value: unknown): JsonObject[] {
  return asArray(asObject(asObject(value)?.log)?.entries).filter(isObject);
}

function startOf({ startedDateTime }: JsonObject): number {
  return Date.parse(asString(startedDateTime) ?? '') || 0;
}

function bodyOf(content: unknown): string {
  const { text, encoding } = asObject(content) ?? {};
  const saved = asString(text) ?? '';
  return encoding === 'base64' ? decode(encode(saved, 'base64'), 'utf-8') : saved;
}

function asksModel({ method, url }: JsonObject, body: string): boolean {
  const path = asString(url)?.split(/[?#]/)[0] ?? '';
  if (asString(method)?.toUpperCase() !== 'POST' || NO_REPLY.test(path)) return false;
  const json = parseJson(body);
  if (asArray(asObject(json)?.messages).some(isMessage)) return true;
  const isRoute = APIS.some(({ paths }) => paths.some((route) => path.endsWith(route)));
  return isRoute && (json === undefined || isRequest(json));
}

function missing(what: string): TraceRecord {
  return {
    type: 'note',
    code: `unsaved-${what}`,
    message: `The archive does not hold the body of the ${what}.`,
  };
}

function turnOf(entry: JsonObject): TraceRecord[] | undefined {
  const request = asObject(entry.request) ?? {};
  const asked = bodyOf(request.postData);
  if (!asksModel(request, asked)) return undefined;
  const response = asObject(entry.response) ?? {};
  const answer = bodyOf(response.content);
  // 0 stands for a request that got no response.
  const status = asCount(response.status) ?? 0;
  const reply = answer.trim() === '' ? [missing('response')] : textRecords(answer);
  const records: TraceRecord[] = [asked === '' ? missing('request') : requestRecord(asked)];
  if (status > 0) records.push({ type: 'response', status });
  const time = asNumber(entry.time) ?? -1;
  return [
    header('import', startOf(entry) ? { started: new Date(startOf(entry)).toISOString() } : {}),
    ...withServer(records.concat(reply), reply.find((record) => record.type === 'frame')?.json),
    {
      type: 'end',
      reason: answer.trim() === '' && status < 400 ? 'stopped' : 'complete',
      ...(time >= 0 && { t: time }),
    },
  ];
}

export const harImporter: Importer = {
  description: 'HTTP archives (HAR)',
  recognises: (_, objects = []) =>
    objects.some((value) => entriesOf(value).some(({ request }) => isObject(request))),
  open(sink) {
    let turn = -1;
    return new ObjectSplitter({
      object({ value }) {
        for (const entry of entriesOf(value).sort((a, b) => startOf(a) - startOf(b))) {
          const records = turnOf(entry) ?? [];
          if (records.length > 0) turn++;
          for (const record of records) sink(turn, record);
        }
      },
      broken(line, why) {
        if (turn >= 0) sink(turn, badLineNote(line, `the JSON that starts there ${why}`));
      },
    });
  },
};
