import { existsSync, readFileSync } from 'node:fs';
import { header } from '../../src/trace/records';
import { generationSettingsRecords } from '../../src/apis/generation-settings';
import { fixture } from './files';

export function readRecording(folder, name) {
  return readFileSync(fixture('recordings', folder, name), 'utf8');
}

export function framesOf(sse) {
  const data = [...sse.matchAll(/^data: (.*)$/gm)].map((match) => match[1]);
  return data.map((text) =>
    text.startsWith('{') ? { type: 'frame', json: JSON.parse(text) } : { type: 'frame', text },
  );
}

/** A recording's streamed turn, with the grammar from `/slots` where the server showed it there. */
export function recordingRecords(folder) {
  const body = readRecording(folder, 'request.json');
  const slots = existsSync(fixture('recordings', folder, 'slots.json'))
    ? JSON.parse(readRecording(folder, 'slots.json'))
    : [];
  return [
    header('proxy'),
    { type: 'request', path: '/v1/chat/completions', body },
    ...framesOf(readRecording(folder, 'chat-stream.sse')),
    ...(slots[0]?.grammar ? generationSettingsRecords(slots[0], 'slots', JSON.parse(body)) : []),
    { type: 'end', reason: 'complete' },
  ];
}
