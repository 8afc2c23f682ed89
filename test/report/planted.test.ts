import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { RULES } from '../../src/rules/registry';
import { FAMILIES, render } from '../dialects/render';
import { recordsOf } from '../importers/helpers';
import { ASKED, FAILED, histories } from '../importers/histories';
import { fixture } from '../support/files';
import { readRecording } from '../support/recordings';
import { END, requestRecord, toolOf } from '../support/turns';
import { analysisOf, kimiSteps, reopened, reportOf, streamedTurn, vocabulary } from './harness';
import * as planted from './planted';

const {
  expectNothingPlanted,
  plantedArguments,
  plantedBody,
  plantedReply,
  previewOf,
  prose,
  published,
  word,
} = planted;
const EXTENTS = [{}, { conversation: false }, { redact: false }];
const verdicts = ({ findings }) =>
  findings.map(({ rule, severity, cause, proven, token }) => [rule, severity, cause, proven, token]);

/** The whole report shows that the words are there to be found. */
async function expectOnlyTheFault(analysis) {
  expect(published(await reportOf(analysis, { full: true }))).toMatch(planted.PLANTED);
  const findingId = analysis.result().findings.find(({ rule }) => rule === 'anomalous-prefix').id;
  for (const options of EXTENTS) {
    const report = await reportOf(analysis, {
      ...options,
      findingId,
      runFaults: [`Stray \`${word()}\`: ${prose()}`],
    });
    expectNothingPlanted(report);
    expect(report.issueText).toMatch(/stray `\.`[^]*\.git (?:checkout -f|status)/);
    expect(verdicts(reopened(report))).toEqual(verdicts(analysis.result()));
  }
}

describe.each(planted.ROUTES)('a turn on %s', (route) => {
  const request = () => ({
    type: 'request',
    path: `/${word()}${route}?${word()}`,
    body: JSON.stringify(plantedBody(route)),
    added: { [word()]: word() },
  });

  test('gives only the words at its fault', () =>
    expectOnlyTheFault(
      analysisOf([
        request(),
        ...planted.plantedRecords(),
        { type: 'frame', json: plantedReply(route) },
        { ...END, message: prose() },
      ]),
    ));

  test.each([
    ['a request and its reply', (body, reply) => `${body}\n${reply}`],
    ['a pair', (body, reply) => `{"request": ${body}, "response": ${reply}}`],
    [
      'curl',
      (body, reply) => `$ curl http://${word()}:8080${route} -H 'X-Team: ${word()}' -d '${body}'\n${reply}`,
    ],
    [
      'a HAR file',
      (body, reply) => {
        const sent = { method: 'POST', url: `http://${word()}${route}`, postData: { text: body } };
        const got = { status: 200, content: { mimeType: 'application/json', text: reply } };
        return JSON.stringify({
          log: { version: '1.2', entries: [{ request: sent, response: got, comment: word() }] },
        });
      },
    ],
  ])('gives no more when it is saved as %s', (_, save) =>
    expectOnlyTheFault(
      analysisOf(
        recordsOf(save(JSON.stringify(plantedBody(route)), JSON.stringify(plantedReply(route)))).at(-1),
      ),
    ),
  );

  test.each([
    (text) => `Failed to parse tool result: ${text}`,
    (text) => `Failed to parse tool result '${text}' at line 3`,
    (text) => `Failed to parse tool result: ${JSON.stringify({ content: text })}`,
  ])("keeps the server's words, and nothing that its error quotes (%#)", async (say) => {
    const frames = [
      { type: 'frame', json: { error: { message: say(prose()), type: word() } } },
      { type: 'frame', text: prose() },
    ];
    for (const options of EXTENTS) {
      const report = await reportOf(
        analysisOf([request(), { type: 'response', status: 500 }, ...frames, END]),
        options,
      );
      expectNothingPlanted(report);
      expect(report.issueText).toContain('HTTP 500: `Failed to parse tool result');
      expect(previewOf(report)).toContain('Failed to parse tool result');
    }
  });
});

test.each(Object.keys(FAMILIES))('a reply in the %s dialect keeps its calls', async (id) => {
  const calls = [
    { name: 'read', arguments: { path: prose(), line: 48291377 } },
    { name: 'bash', arguments: { command: plantedArguments().command } },
  ];
  const { text } = render(id, calls, prose());
  const analysis = analysisOf([{ type: 'text', text }, END]);
  await expectOnlyTheFault(analysis);
  const outline = ({ dialect, calls }) => [
    dialect,
    calls.map(({ name, arguments: values, problems }) => [name, Object.keys(values), problems.length]),
  ];
  expect(outline(reopened(await reportOf(analysis)))).toEqual(outline(analysis.result()));
});

test.each(Object.entries(histories(`/work/${word()}`)))(
  'a history of %s gives no more, and says that it has no tools',
  async (_, saved) => {
    const text = saved
      .replace(ASKED, prose())
      .replace(FAILED, prose())
      .replace(/Ask git\.|I will look\.|Be brief\./g, prose)
      .replaceAll('"c1"', `"${word()}"`);
    const analysis = analysisOf(recordsOf(text)[0]);
    await expectOnlyTheFault(analysis);
    for (const full of [false, true]) {
      const report = await reportOf(analysis, { full });
      expect(report.issueText).toContain('Missing: the tools');
      expect(previewOf(report)).not.toMatch(/schemas/);
    }
  },
);

test.each(['b7423-verbose-dot-prefix', 'ik-2025-12-dot-prefix'])('the log of %s gives no more', (folder) => {
  const log = readRecording(folder, 'server.log').replace(/Throw away|Run a shell|Discard|Drop\b/g, (said) =>
    said.includes(' ') ? prose() : 'zqaaavx',
  );
  return expectOnlyTheFault(analysisOf(recordsOf(log)[0]));
});

test.each([1, 3, 7])(
  'tokens of %i characters spell nothing, by their pieces, IDs or candidates',
  async (size) => {
    const { idOf, pieceOf } = vocabulary();
    const cut = (text) => text.match(new RegExp(`.{1,${size}}`, 'g'));
    const steps = kimiSteps(cut(prose()), [
      '{"command":',
      '".',
      ...cut(JSON.stringify(plantedArguments()).slice(13)),
    ]);
    const faulty = steps.findIndex(([, piece]) => piece === '".');
    const atFault = word();
    const analysis = streamedTurn({
      request: plantedBody('/v1/chat/completions'),
      steps: steps.map(([kind, piece], at) => [kind, piece, at <= faulty + 1 || at % 5 !== 0]),
      idOf,
      candidatesAt: (at) => [at === faulty ? atFault : word()],
    });
    const findingId = analysis.result().findings.find(({ stray }) => stray).id;
    const report = await reportOf(analysis, { findingId });
    const spelled = [...published(report).matchAll(/\b7\d{5}\b/g)].map(([id]) => pieceOf(Number(id)));
    // What the model weighed at the fault is the one planted word that stays, and the preview has it.
    expect([...new Set(`${published(report)} ${spelled.join(' ')}`.match(/zq\w*|\w*vx/g))]).toEqual([
      atFault,
    ]);
    expect(spelled.filter((piece) => /[zqx]/.test(piece) && piece !== atFault)).toEqual([]);
    expect(previewOf(report)).toContain(atFault);
  },
);

test('a finding that no release knows keeps only what the gate has let through', async () => {
  const secret = 'the server name is the last word in the file';
  const request = {
    messages: [{ role: 'user', content: secret }],
    tools: [toolOf('bash', { command: { type: 'string' } })],
  };
  const rule = {
    ...{ id: 'made-up', title: 'A fault of tomorrow', advice: [] },
    *check({ turn }) {
      const { start } = turn.calls[0].values[0];
      const written = turn.text.includes('zq') ? [prose(), `It has \`${prose()}\`.`, `See: ${secret}`] : [];
      yield {
        ...{
          severity: 'error',
          kind: 'novel',
          call: 0,
          argument: 'command',
          range: { start, end: start + 2 },
        },
        ...{ statement: 'The wombat juggles `command` flamboyantly', evidence: written, [word()]: word() },
        ...(written.length > 0 && { emitted: prose(), meant: prose(), stray: word() }),
      };
    },
  };
  RULES.unshift(rule);
  try {
    const text = `<tool_call>{"name": "bash", "arguments": {"command": "ls --color=always ${prose()}"}}</tool_call>`;
    const report = await reportOf(analysisOf([requestRecord(request), { type: 'text', text }, END]));
    expectNothingPlanted(report);
    expect(published(report)).not.toContain('last word');
    expect(report.issueText).toContain('The wombat juggles `command` flamboyantly');
  } finally {
    RULES.shift();
  }
});

describe('a saved case', () => {
  const inputOf = (name) =>
    readFileSync(
      fixture(
        'cases',
        name,
        readdirSync(fixture('cases', name)).find((file) => file.startsWith('input.')),
      ),
    );
  const opens = (name) => !JSON.parse(readFileSync(fixture('cases', name, 'expect.json'), 'utf8')).may_refuse;

  test.each(readdirSync(fixture('cases')).filter(opens))(
    '%s keeps its findings; if one loses words, run `npx tsx scripts/reference.ts`',
    async (name) => {
      const analysis = analysisOf(recordsOf(inputOf(name)).at(-1));
      const [turn, exported] = [analysis.result(), reopened(await reportOf(analysis))];
      const ownWords = ({ findings }) =>
        findings.map(({ message, advice }) => [message.replace(/`[^`]*`/g, ''), advice]);
      expect(verdicts(exported)).toEqual(verdicts(turn));
      expect(ownWords(exported)).toEqual(ownWords(turn));
      expect(exported.calls.map((call) => call.name)).toEqual(turn.calls.map((call) => call.name));
    },
  );
});
