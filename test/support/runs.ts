import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Transcript } from '../../src/storage/reading/transcript';
import { scratchDir } from './files';

export const tool = (name) => ({ type: 'function', function: { name, parameters: { type: 'object' } } });
export const user = (content) => ({ role: 'user', content });
export const result = (id, content) => ({ role: 'tool', tool_call_id: id, content });
export const calling = (...calls) => ({
  role: 'assistant',
  tool_calls: calls.map(([id, command, name = 'bash']) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify({ command }) },
  })),
});

/** A capture whose turns are a second apart. Each has `messages` and `reply`, and may have `tools`, `timings` and `records`. */
export function writeRun(turns) {
  const folder = scratchDir();
  turns.forEach(({ messages, reply, tools = [tool('bash')], timings, records = [], finish }, index) => {
    const finish_reason = finish ?? (reply.tool_calls ? 'tool_calls' : 'stop');
    const lines = [
      {
        type: 'header',
        format: 'tokenscope',
        version: 1,
        source: 'proxy',
        started: new Date(1000 * (index + 1)).toISOString(),
      },
      { type: 'request', path: '/v1/chat/completions', body: JSON.stringify({ messages, tools }) },
      { type: 'frame', json: { choices: [{ message: reply, finish_reason }], timings } },
      ...records,
      { type: 'end', t: 800, reason: 'complete' },
    ];
    writeFileSync(
      join(folder, `t${String(index).padStart(3, '0')}.tokens.jsonl`),
      lines.map((line) => `${JSON.stringify(line)}\n`).join(''),
    );
  });
  return folder;
}

/** Read as the editor reads it: the newest first. */
export function openRun(turns, analysis?) {
  const transcript = Transcript.open(writeRun(turns), { follow: false, analysis });
  while (transcript.summariseNext());
  return transcript;
}
