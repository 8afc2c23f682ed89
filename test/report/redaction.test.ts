import fc from 'fast-check';
import { expect, test } from 'vitest';
import { analyseRecords } from '../../src/analysis/analyse';
import { readTrace } from '../support/read-trace';
import { requestRecord, toolOf, END } from '../support/turns';
import { analysisOf, kimiSteps, MACHINE, reportOf, streamedTurn, vocabulary } from './harness';

const ALNUM = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
const random = (length, alphabet = ALNUM) =>
  fc.integer().map((seed) => {
    let state = seed >>> 0;
    return Array.from(
      { length },
      () => alphabet[((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % alphabet.length],
    ).join('');
  });

/** `[the text in which it is planted, the part that must be gone]`. */
const planted = fc.oneof(
  random(36).map((key) => [`ghp_${key}`, key]),
  random(48).map((key) => [`sk-7${key}`, key]),
  random(34).map((key) => [`hf_A${key}`, key]),
  random(40, `${ALNUM}/+`).map((key) => [`AWS_SECRET_ACCESS_KEY=a${key.slice(2)}1`, key.slice(2)]),
  random(30).map((key) => [`Authorization: Bearer 9${key}`, key]),
  random(12, `${ALNUM}é#`).map((key) => [`password="x${key}"`, key]),
  random(12).map((key) => [`postgres://app:${key}@db.example.org/shop`, key]),
  random(128, `${ALNUM}/+`).map((key) => [
    `-----BEGIN RSA PRIVATE KEY-----\n${key.slice(0, 64)}\n${key.slice(64)}\n-----END RSA PRIVATE KEY-----`,
    key.slice(50, 64),
  ]),
  random(9).map((name) => [`${name}@example.org`, name]),
  random(9).map((name) => [`/home/${name}/src`, name]),
  random(9).map((name) => [`C:\\Users\\n${name}\\src`, name]),
  random(8, '0123456789').map((number) => [`TICKET-${number}`, number]),
  fc.constantFrom(MACHINE.userName, 'gpubox7', MACHINE.homeFolder).map((name) => [name, name]),
);

const SPELLINGS = [
  (json) => json,
  (json) => json.replaceAll('/', '\\/'),
  (json) =>
    json.replace(/\\.|[e@é_]/g, (found) =>
      found.length > 1 ? found : `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
    ),
];

function cut(text, sizes) {
  const pieces = [];
  for (let at = 0; at < text.length; at += pieces.at(-1).length)
    pieces.push(text.slice(at, at + sizes[pieces.length % sizes.length]));
  return pieces;
}

function unescaped(text) {
  const once = text
    .replace(/\\u([\da-f]{4})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)))
    .replace(/\\([\\/"])/g, '$1');
  return once === text ? text : unescaped(once);
}

/** Everything that a reader could put together from a file: as it is, by its pieces, by bytes, and by IDs. */
function readings(text, pieceOf) {
  const strings = (key) =>
    [...text.matchAll(new RegExp(`"${key}":("(?:[^"\\\\]|\\\\.)*")`, 'g'))].map(([, json]) =>
      JSON.parse(json),
    );
  const ids = [...text.matchAll(/\b7\d{5}\b/g)]
    .map(([id]) => Number(id))
    .filter((id, at, all) => id !== all[at - 1]);
  const bytes = [...text.matchAll(/\[(\d{1,3}(?:,\d{1,3})*)\]/g)].flatMap(([, list]) =>
    list.split(',').map(Number),
  );
  const cells = [...text.matchAll(/^\| [^|]+ \| [^|]+ \| `(.*?)` \|/gm)].map(([, piece]) => piece);
  return [
    text,
    strings('piece').join(''),
    strings('text').join(''),
    ids.map(pieceOf).join(''),
    Buffer.from(bytes).toString(),
    cells.join(''),
  ].map(unescaped);
}

test('no planted secret can be rebuilt from any file', async () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 12 });
  const places = fc.subarray(['request', 'reasoning', 'arguments', 'grammar', 'candidate'], { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(
      planted,
      places,
      sizes,
      fc.constantFrom(...SPELLINGS),
      fc.nat(4),
      async ([text, secret], where, lengths, spell, unsent) => {
        const at = (place) => (where.includes(place) ? text : 'nothing');
        const { idOf, pieceOf } = vocabulary();
        const args = spell(JSON.stringify({ command: `.git commit -m x ${at('arguments')} now` }));
        const steps = kimiSteps(cut(`Use ${at('reasoning')} here`, lengths), cut(args, lengths)).map(
          ([kind, piece], index) => [kind, piece, unsent < 3 || index % unsent !== 0],
        );
        const analysis = streamedTurn({
          request: {
            messages: [{ role: 'user', content: `Take ${at('request')} and go` }],
            tools: [toolOf('bash', { command: { type: 'string' } })],
          },
          steps,
          idOf,
          candidatesAt: (index) => (index === 1 ? [at('candidate')] : []),
          records: [
            { type: 'prompt', text: `<|im_user|>Take ${at('request')} and go` },
            {
              type: 'grammar',
              source: 'slots',
              lazy: false,
              triggers: [],
              text: `root ::= .* | ${JSON.stringify(JSON.stringify(at('grammar')))}`,
            },
          ],
        });
        const rebuilt = (files) =>
          files
            .filter((file) =>
              readings(file.text, pieceOf).some((reading) => reading.includes(secret.slice(0, 14))),
            )
            .map(({ name }) => name);
        const open = await reportOf(analysis, { redact: false, full: true });
        if (where.some((place) => place !== 'candidate') || unsent < 3)
          expect(rebuilt(open.files)).not.toEqual([]);

        const report = await reportOf(analysis, { full: true, patterns: [String.raw`TICKET-\d+`] });
        expect(
          rebuilt([
            ...report.files,
            ...report.forms.map(({ url }) => ({ name: 'form', text: decodeURIComponent(url) })),
          ]),
        ).toEqual([]);
        expect(JSON.parse(report.file['request.json']).tools).toHaveLength(1);
        const reopened = analyseRecords(readTrace(Buffer.from(report.file['turn.tokens.jsonl'])));
        expect(reopened.findings.map(({ rule }) => rule)).toEqual(
          analysis.result().findings.map(({ rule }) => rule),
        );
        expect(JSON.parse(reopened.message.calls[0].arguments).command).toMatch(
          /^\.git commit -m x .* now$/s,
        );
      },
    ),
    { seed: 6, numRuns: Number(process.env.TOKENSCOPE_RUNS ?? 250) },
  );
}, 120_000);

const KEY = `ghp_${'aB3dE6gH9'.repeat(4)}`;
const callTurn = (content, args) =>
  analysisOf([
    requestRecord({ messages: [{ role: 'user', content }], user: 'customer-77' }),
    {
      type: 'text',
      text: `<think>They said ${content}</think><tool_call>\n${JSON.stringify({ name: 'run', arguments: args })}\n</tool_call>`,
    },
    END,
  ]);
const everything = (report) => report.files.map(({ text }) => text).join('\n');

test('the same secret gets the same placeholder, and one can be undone or added', async () => {
  const analysis = callTurn(`Mail a@example.org and b@example.org about Bluebird`, {
    command: 'mail b@example.org',
  });
  const report = await reportOf(analysis, { full: true });
  expect(report.file['request.json']).toContain('Mail REDACTED_EMAIL_1 and REDACTED_EMAIL_2');
  expect(report.file['turn.tokens.jsonl']).toContain('mail REDACTED_EMAIL_2');
  expect(report.warnings.join()).toContain('Redaction changed the request');
  expect(everything(report)).not.toContain('customer-77');
  const changed = await reportOf(analysis, { full: true, keep: ['a@example.org'], texts: ['Bluebird'] });
  expect(changed.file['request.json']).toContain(
    'Mail a@example.org and REDACTED_EMAIL_1 about REDACTED_CUSTOM_1',
  );
});

test('a key is gone where a limit or a quotation cut it short', async () => {
  const analysis = callTurn(`Use ${KEY}`, {
    command: `.git push ${'x'.repeat(38)} ${KEY} ${KEY.slice(6, 26)}`,
  });
  expect(everything(await reportOf(analysis, { full: true }))).not.toMatch(/aB3dE6|E6gH9a/);
});

test('ordinary code and text are left alone', async () => {
  const content =
    'max_tokens: 4096; token = lexer.next(); password: string; password=$DB_PASS; git@github.com:a/b; icon@2x.png; root ::= x; task-runner-for-everything';
  expect((await reportOf(callTurn(content, { command: 'ls' }), { full: true })).replacements).toEqual([]);
});

test('the conversation can be left out, with the prose that retells it', async () => {
  const report = await reportOf(callTurn('My plan is Bluebird', { command: '.git status' }), {
    conversation: false,
  });
  expect(everything(report)).not.toContain('Bluebird');
  expect(report.file['reproduce.sh']).toBeUndefined();
  expect(report.issueText).toContain('starts with a stray');
});

test('a finding that redaction hides is kept, and says so', async () => {
  const analysis = callTurn('Open /home/jdoe77/notes/plan.md', { path: '/home/jdoe77/notes/pl an.md' });
  expect(analysis.result().findings).toMatchObject([{ rule: 'altered-copy' }]);
  const report = await reportOf(analysis, { patterns: [String.raw`pl ?an`], conversation: false });
  const reopened = analyseRecords(readTrace(Buffer.from(report.file['turn.tokens.jsonl'])));
  expect(reopened.findings).toMatchObject([{ rule: 'altered-copy' }]);
  expect(reopened.notes.map(({ message }) => message).join()).toMatch(
    /impossible to recompute.*altered-copy/,
  );
  expect(everything(report)).not.toContain('jdoe77');
});

test('a bad pattern is named', async () => {
  await expect(reportOf(callTurn('a', {}), { patterns: ['('] })).rejects.toThrow(
    'The redaction pattern `(` is not valid',
  );
});
