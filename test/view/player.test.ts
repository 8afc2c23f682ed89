import { describe, expect, it } from 'vitest';
import type { TraceRecord } from '../../src/trace/records';
import { excerptOf } from '../../src/view/excerpt';
import type { Spot } from '../../src/view/model';
import { beatsAfter, LONGEST_PAUSE_MS, STEADY_MS, stepFrom } from '../../src/view/playback';
import { countHits, hitsIn } from '../../src/view/search';
import { parseSearch, type SearchTerm } from '../../src/view/search-syntax';
import { turnsOf } from '../importers/helpers';
import { sourceOf, KIMI_CALL, tokenRecords, turnOf } from './turns';
import type { TurnSource } from '../../src/view/turn-source';

const at = (token: number): Spot => ({ token, offset: null });
const timed = (...times: (number | undefined)[]) =>
  turnOf(times.map((t, index): TraceRecord => ({ type: 'token', origin: 'observed', index, piece: 'a', t })));
const delays = (...times: (number | undefined)[]) =>
  beatsAfter(timed(...times), null, 99).map(({ delay }) => delay);
const prose = (content: string) =>
  turnOf([{ type: 'frame', json: { choices: [{ index: 0, finish_reason: 'stop', message: { content } }] } }]);

describe('playback', () => {
  it('keeps the recorded timing, and cuts long silences short', () => {
    expect(delays(9000, 9010, 9010, 99_000)).toEqual([STEADY_MS, 10, 0, LONGEST_PAUSE_MS]);
  });

  it('keeps a steady pace where there is no timing, or one time for all', () => {
    expect(delays(undefined, undefined)).toEqual([STEADY_MS, STEADY_MS]);
    expect(delays(500, 500)).toEqual([STEADY_MS, STEADY_MS]);
  });

  it('takes a gap as one step', () => {
    const turn = turnOf(tokenRecords(['a', null, null, 'b']));
    expect([stepFrom(turn, at(1), 1), stepFrom(turn, at(3), -1), stepFrom(turn, at(3), 1)]).toEqual([
      at(3),
      at(1),
      null,
    ]);
  });

  it('walks text by the same words both ways, and never into a character', () => {
    const turn = prose(`one  two\na${'🧹'.repeat(40)} end`);
    const forwards = beatsAfter(turn, null, 99).map(({ spot }) => spot);
    const backwards: Spot[] = [];
    for (let spot = stepFrom(turn, null, -1); spot; spot = stepFrom(turn, spot, -1)) backwards.unshift(spot);
    expect(backwards).toEqual(forwards);
    const parts = forwards.map((spot) => excerptOf(turn, [spot, spot], 'text').text);
    expect(parts.slice(0, 2)).toEqual(['one  ', 'two\n']);
    expect(parts.join('')).toBe(turn.text);
    expect(parts.filter((part) => /\p{Surrogate}/u.test(part))).toEqual([]);
  });
});

describe('search', () => {
  const turn = turnOf(tokenRecords(KIMI_CALL));

  it.each([
    ['N IT', ['1-2']],
    ['":"ls', ['14-15']],
    ['text:{"', ['12-12', '20-20']],
    ['.*', []],
    ['id:3', ['3-3']],
    ['ID: 3, 4', ['3-4']],
    ['tool:RU', ['9-9']],
    ['tool:other', []],
    ['p<20%', ['6-6', '13-13', '20-20']],
    ['p < .1', []],
  ])('finds %s', (search, expected) => {
    const hits = hitsIn(sourceOf(turn), 0, parseSearch(search) as SearchTerm);
    expect(hits.map(({ from, to }) => `${from.token}-${to.token}`)).toEqual(expected);
  });

  it.each(['id:x', 'id:', 'p<', 'p<2', 'text:'])('explains %s', (search) => {
    expect(parseSearch(search)).toBeTypeOf('string');
  });

  it('marks a turn that cannot be read', () => {
    const unreadable = () => {
      throw new Error('Gone.');
    };
    const source: TurnSource = {
      title: '',
      turnCount: 1,
      idOf: String,
      turn: unreadable,
      summary: () => null,
    };
    expect(countHits(source, { kind: 'text', text: 'a' }, 0)).toEqual([null]);
  });
});

describe('copying', () => {
  it('gives a dump that reads back, with split characters, quotes and newlines', () => {
    const pieces = ['a', "'", '\n', [0xf0, 0x9f], [0xa7, 0xb9], ' b'];
    const [back] = turnsOf(excerptOf(turnOf(tokenRecords(pieces)), [at(5), at(0)], 'dump').text);
    const tokens = Array.from({ length: back!.tokens.count }, (_, index) => back!.tokens.at(index));
    expect(tokens.map(({ id, piece }) => [id, piece])).toEqual(pieces.map((piece, id) => [id, piece]));
  });

  it('marks withheld tokens, and invents none', () => {
    const turn = turnOf(tokenRecords(['a', null, null, 'b']));
    expect(excerptOf(turn, [at(0), at(3)], 'ids')).toEqual({ text: '0, ?, ?, 3', tokenCount: 4, unknown: 2 });
    expect(excerptOf(turn, [at(0), at(3)], 'dump').text).toBe("token      0: 'a'\n...\ntoken      3: 'b'\n");
    expect(excerptOf(turn, [at(1), at(2)], 'dump').text).toBe('');
  });
});
