import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needsTranslation } from '../../src/app/proxy/text-only';
import { scratchDir } from '../support/files';

const BODY = { model: 'm', max_tokens: 9, stream: true, messages: [{ role: 'user', content: 'Hello' }] };

function trace({ path = '/v1/messages', body = {}, flavor = 'mainline', code = 'text-only' }) {
  const records = [
    { type: 'request', path, body: JSON.stringify({ ...BODY, ...body }) },
    { type: 'server', flavor },
    { type: 'note', code, message: 'There is only text here.' },
  ];
  const file = join(scratchDir(), 'turn.tokens.jsonl');
  writeFileSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  return file;
}

test.each([
  [true, {}],
  [true, { path: '/v1/responses', body: { messages: undefined, input: 'Hello' } }],
  [false, { path: '/v1/chat/completions' }],
  [false, { code: 'no-probabilities' }],
  [false, { flavor: 'ollama' }],
  [false, { body: { stop_sequences: ['x'] } }],
])('translation is offered only where it would give tokens: %s for %j', async (offered, changes) => {
  expect(await needsTranslation(trace(changes))).toBe(offered);
});
