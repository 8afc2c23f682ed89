import { expect, it } from 'vitest';
import { readTraceLine } from '../../src/trace/reader';

const read = (record) => readTraceLine(JSON.stringify(record), 7);

it('drops wrong optional fields, wrong items and unknown fields, and keeps the rest', () => {
  const candidates = [{ logprob: -1, id: 'x' }, { id: 2 }, null];
  expect(
    read({ type: 'token', index: 0, id: -1, t: null, piece: [0xc3, 0xa9], candidates, later: 1 }),
  ).toEqual({
    type: 'token',
    index: 0,
    origin: 'observed',
    piece: 'é',
    candidates: [{ piece: '', logprob: -1 }],
  });
  expect(read({ type: 'server', flavor: 'later', capabilities: ['slots', 1], defaults: [] })).toEqual({
    type: 'server',
    flavor: 'unknown',
    capabilities: ['slots'],
  });
});

it('tells absent capabilities from none', () => {
  expect(read({ type: 'server' })).toEqual({ type: 'server', flavor: 'unknown' });
  expect(read({ type: 'server', capabilities: [] })).toMatchObject({ capabilities: [] });
});

it.each([{ type: 'token' }, { type: 'token', index: 1.5 }, { type: 1 }, []])(
  'notes the damaged %j',
  (record) => {
    expect(read(record)).toMatchObject({ code: 'bad-line', message: expect.stringContaining('Line 7') });
  },
);

it('skips a record of a later release, and refuses a later format', () => {
  expect(read({ type: 'constructor' })).toBeUndefined();
  expect(() => read({ type: 'header', version: 2 })).toThrow(expect.objectContaining({ code: 'bad-input' }));
});
