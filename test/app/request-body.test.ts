import { expect, test } from 'vitest';
import { checkRequest, looksLikeRequest, modelOf, withModel } from '../../src/app/request-body';

test('a request with a typo is offered, and refused with its line', () => {
  const text = '{\n  "messages": []\n  "stream": true\n}';
  expect(looksLikeRequest(text)).toBe(true);
  expect(() => checkRequest(text, 'a.json')).toThrow(/a\.json is not a valid JSON object.* on line 3/);
});

test.each(['{"prompt":"Hi"}', '{"prompt":[1,2]}', '{"input":"Hi"}', '{"input":[]}', '{"messages":[]}'])(
  'a request of any API is offered and sent: %s',
  (text) => {
    expect(looksLikeRequest(text)).toBe(true);
    expect(() => checkRequest(text, 'a.json')).not.toThrow();
  },
);

test('JSON that is no request is refused', () => {
  expect(looksLikeRequest('{"name": "x"}')).toBe(false);
  expect(() => checkRequest('{"messages": 3}', 'a.json')).toThrow('no "messages" array');
});

test.each(['', '"model":"old",'])('naming a model leaves the rest as written (%s)', (model) => {
  const rest = '"messages":[],"schema":{"2":1.0,"1":12345678901234567890}';
  const body = withModel(`{${model}${rest}}`, 'a "b"');
  expect(modelOf(body)).toBe('a "b"');
  expect(body).toContain(rest);
});
