import { describe, expect, it } from 'vitest';
import { decode } from '../../src/base/decode';
import { readViewState } from '../../src/view/view-state';
import { webviewHtml } from '../../src/view/html';
import { HOST_COMMAND, type ToView } from '../../src/view/protocol';
import { TimelineSession } from '../../src/view/session';
import { snapshotSource, takeSnapshot } from '../../src/view/snapshot';
import { demoRecords } from './demo';
import { KIMI_CALL, sourceOf, tokenRecords, turnOf, words } from './turns';
import type { TurnSource } from '../../src/view/turn-source';

function open(source: TurnSource) {
  const sent: ToView[] = [];
  const session = new TimelineSession(source, (message) => sent.push(message));
  function ask(name: string, fields: object) {
    session.handle({ type: 'query', id: 7, name, ask: { turn: '0', columns: 80, ...fields } });
    const reply = sent.pop()!;
    return reply.type === 'answer' ? reply.answer : reply;
  }
  return { session, sent, ask };
}

const call = () => sourceOf(turnOf(tokenRecords(KIMI_CALL)));

describe('a timeline session', () => {
  it('is silent until the view is ready, and repeats a reveal until the view confirms it', () => {
    const { session, sent } = open(call());
    session.refresh();
    session.reveal('0', 3);
    expect(sent).toEqual([]);
    session.handle({ type: 'ready' });
    session.handle({ type: 'ready' });
    session.handle({ type: 'revealed' });
    session.handle({ type: 'ready' });
    expect(sent.map(({ type }) => type)).toEqual(['reveal', 'changed', 'reveal', 'changed', 'changed']);
  });

  it('answers what it cannot understand with an error that names the cause', () => {
    const { session, sent, ask } = open(call());
    expect(ask('flow', { first: -1, count: 1 })).toMatchObject({
      type: 'error',
      id: 7,
      message: expect.stringContaining(`"first"`),
    });
    expect(ask('table', { turn: '4', first: 0, count: 1 })).toMatchObject({
      message: 'That turn is no longer there.',
    });
    expect(ask('constructor', {})).toMatchObject({ type: 'error' });
    session.handle(null);
    expect(sent).toMatchObject([{ type: 'error', id: null }]);
  });

  it('keeps what it understands of a saved state', () => {
    const fresh = readViewState(undefined);
    expect(fresh).toMatchObject({ picked: null, tab: 'flow', selection: null, following: false, speed: 1 });
    const saved = { tab: 'table', selection: 'token 3', speed: 0, path: '/capture' };
    expect(readViewState(saved)).toEqual({ ...fresh, tab: 'table', speed: 0.1 });
  });

  it('leaves commands to the host', () => {
    const { session, sent } = open(call());
    const copy = { type: 'command', command: 'copy', text: 'x' };
    session.handle(copy);
    expect(sent).toEqual([]);
    expect([copy, { ...copy, text: 1 }, 'copy'].map((sent) => decode(HOST_COMMAND, sent))).toEqual([
      copy,
      undefined,
      undefined,
    ]);
  });

  it('says why a turn cannot be read, live and in a snapshot, and still counts the turns', () => {
    const broken = {
      ...call(),
      turn: () => {
        throw new Error('Torn.');
      },
    };
    for (const source of [broken, snapshotSource(takeSnapshot(broken))]) {
      expect(open(source).ask('overview', {})).toMatchObject({ turnCount: 1, turn: null, problem: 'Torn.' });
    }
  });

  it('bounds a page', () => {
    expect(open(sourceOf(turnOf(words(2000)))).ask('table', { first: 0, count: 1e6 })).toHaveLength(512);
  });

  it('names the place of a token that straddles a border by its value', () => {
    const { ask } = open(call());
    const place = (piece: string) => ask('inspect', { spot: { token: KIMI_CALL.indexOf(piece) } });
    expect(place('"ls')).toMatchObject({ tool: 'run', place: ['arguments', 'command', 'string'] });
    expect(place('12')).toMatchObject({ place: ['arguments', 'env', 'N', 'literal'] });
  });

  it('shows unknown surprise as unknown', () => {
    const overview = open(sourceOf(turnOf(tokenRecords(['a', null, 'b', 'c'])))).ask('overview', {});
    expect(overview).toMatchObject({ turn: { withheldCount: 1, surprise: [0.03, null, 0.01, 1] } });
  });

  it('gives the same answers from a snapshot as from the analysis', () => {
    const source = sourceOf(turnOf(demoRecords()));
    const answers = ({ ask }: ReturnType<typeof open>) => [
      ask('overview', {}),
      ask('flow', { first: 0, count: 99 }),
      ask('table', { first: 0, count: 99 }),
      ...Array.from({ length: source.turn(0).tokens.count }, (_, token) =>
        ask('inspect', { spot: { token } }),
      ),
    ];
    const snapshot = JSON.parse(JSON.stringify(takeSnapshot(source)));
    const sixDigits = (value: unknown) =>
      JSON.parse(
        JSON.stringify(value, (_, item) => (typeof item === 'number' ? +item.toPrecision(6) : item)),
      );
    expect(sixDigits(answers(open(snapshotSource(snapshot))))).toEqual(sixDigits(answers(open(source))));
    expect(snapshot.turns[0].turn).toMatchObject({ request: null, prompt: null });
  });
});

it('keeps a path as text in the webview’s document', () => {
  const html = webviewHtml({
    scriptUri: 's.js',
    styleUri: 's.css',
    nonce: 'n',
    cspSource: "'self'",
    path: '"><b>',
  });
  expect(html).toContain('&#34;&#62;&#60;b&#62;');
  expect(html).toContain("default-src 'none'");
  expect(html).not.toContain('unsafe');
});
