/** Run as a process of its own, so that a hang can be ended. It prints each seed before it tries it. */
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { Failure } from '../../src/base/failure';
import { analyseRecords } from '../../src/analysis/analyse';
import { compareTurns } from '../../src/compare/compare';
import { DIALECTS } from '../../src/dialects/registry';
import { Import } from '../../src/importers/import';
import { takeSnapshot } from '../../src/view/snapshot';
import { mutate, seeded, type Random } from './mutate';

const [root = '', first, count] = process.argv.slice(2);
const END = { type: 'end', reason: 'complete' } as const;
const LONGEST_SAMPLE = 150_000;

const samples = ['test/fixtures/cases', 'test/fixtures/recordings', 'media/demo']
  .flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((name) =>
      join(root, folder, name),
    ),
  )
  .filter((path) => /(?:input\.\w+|\.sse|\.log|whole\.json|\.jsonl)$/.test(path))
  .sort()
  .map((path) => readFileSync(path, 'utf8').slice(-LONGEST_SAMPLE));

/** `null` for a refusal, which must be a plain error and not a slip in the code. */
function importAll(bytes: Uint8Array, chunk: number) {
  const turns = [];
  try {
    const reader = new Import((turn, record) => (turns[turn] ??= []).push(record));
    for (let at = 0; at < bytes.length; at += chunk) reader.push(bytes.subarray(at, at + chunk));
    reader.end();
    return turns;
  } catch (error) {
    if (error instanceof Failure && error.code !== 'internal') return null;
    throw error;
  }
}

function checkTurn(records, options = undefined) {
  const turn = analyseRecords(records, options);
  let end = 0;
  for (const span of turn.spans) {
    assert.equal(span.start, end, 'spans are in order');
    end = span.end;
  }
  assert.equal(end, turn.text.length, 'spans cover the text');
  for (const { token, range, call, rule } of turn.findings) {
    assert(
      (token ?? -1) < turn.tokens.count && (call ?? -1) < turn.calls.length,
      `${rule} has a place that exists`,
    );
    assert(
      range === null || (range.start >= 0 && range.end <= turn.text.length),
      `${rule} has a range in the text`,
    );
  }
  if (turn.tokens.count > 5000) return turn;
  assert.equal(compareTurns({ a: turn, b: turn }, { a: '', b: '' }).divergence, null, 'a turn equals itself');
  const [packed] = takeSnapshot({
    title: '',
    turnCount: 1,
    idOf: String,
    turn: () => turn,
    summary: () => null,
  }).turns;
  assert.equal(packed?.problem, undefined);
  return turn;
}

const clean = samples.flatMap((sample) => importAll(Buffer.from(sample), Infinity) ?? []);
const texts = clean.map((records) => analyseRecords(records).text);
const withGrammar = clean
  .map((records) => [records, analyseRecords(records).grammar])
  .filter(([, grammar]) => grammar?.text);

function fuzzReaders(random: Random) {
  const bytes = Buffer.from(mutate(random.pick(samples), random.pick(samples), random));
  if (random.below(4) === 0) bytes[random.below(bytes.length)] = random.below(256);
  const turns = importAll(bytes, Infinity);
  assert.deepEqual(importAll(bytes, 16 + random.below(3000)), turns, 'chunk borders change nothing');
  const [a] = (turns ?? []).slice(0, 5).map((records) => checkTurn(records));
  if (a) compareTurns({ a, b: analyseRecords(random.pick(clean)) }, { a: '', b: '' });
}

function fuzzDialects(random: Random) {
  const text = mutate(random.pick(texts), random.pick(texts), random);
  for (const dialect of [undefined, random.pick(DIALECTS).id, random.pick(DIALECTS).id])
    checkTurn([{ type: 'text', text }, END], { dialect });
}

function fuzzGrammars(random: Random) {
  const [records, grammar] = random.pick(withGrammar);
  const spoil = (text: string) => mutate(text, random.pick(withGrammar)[1].text, random);
  const trigger = {
    kind: random.pick(['word', 'pattern', 'pattern-full']),
    value: spoil('[\\s\\S]*?(<\\|tool_call)'),
  };
  const change = random.below(3) > 0 ? { text: spoil(grammar.text) } : { triggers: [trigger] };
  checkTurn([...records, { ...grammar, source: 'attached', ...change }]);
}

for (let seed = Number(first); seed < Number(first) + Number(count); seed++) {
  writeSync(1, `${seed}\n`);
  [fuzzReaders, fuzzReaders, fuzzDialects, fuzzGrammars][seed % 4]!(seeded(seed));
}
