import { readFileSync } from 'node:fs';
import { strFromU8, unzipSync } from 'fflate';
import { analyseRecords, TurnAnalysis } from '../../src/analysis/analyse';
import { buildReport } from '../../src/report/report';
import { readTrace } from '../support/read-trace';
import { END, requestRecord } from '../support/turns';

export const MACHINE = {
  os: 'TestOS 1',
  version: '0.0.0',
  userName: 'mkowalski',
  hostName: 'gpubox7.example.net',
  homeFolder: '/srv/people/mk',
};

export function analysisOf(records) {
  const analysis = new TurnAnalysis();
  for (const record of records) analysis.push(record);
  return analysis;
}

export async function reportOf(analysis, options = {}, turn = analysis.result()) {
  const report = await buildReport(analysis, turn, options, {
    machine: MACHINE,
    assets: { script: '', style: '' },
  });
  return { ...report, file: Object.fromEntries(report.files.map(({ name, text }) => [name, text])) };
}

/** The turn as a maintainer opens it. */
export function reopened({ files }) {
  const { text } = files.find(({ name }) => name === 'turn.tokens.jsonl');
  return analyseRecords(readTrace(Buffer.from(text)));
}

export function unzipFile(path) {
  return Object.fromEntries(
    Object.entries(unzipSync(readFileSync(path))).map(([name, bytes]) => [name, strFromU8(bytes)]),
  );
}

/** A streamed Kimi K2 turn as mainline sends it. Each step is `[kind, piece]`, and a step with no kind is withheld. */
export function streamedTurn({ request, steps, idOf, candidatesAt = () => [], records = [] }) {
  const entry = (piece, logprob) => ({
    id: idOf(piece),
    token: piece,
    bytes: [...Buffer.from(piece)],
    logprob,
  });
  const frames = steps.flatMap(([kind, piece, sent = true], at) => {
    const call = (fields) => ({ tool_calls: [{ index: 0, ...fields }] });
    const delta = {
      reasoning: { reasoning_content: piece },
      call: call({ id: 'c', function: { name: 'bash', arguments: '' } }),
      arguments: call({ function: { arguments: piece } }),
    }[kind];
    if (delta === undefined) return [];
    const top = [entry(piece, -0.1), ...candidatesAt(at).map((other) => entry(other, -4))];
    const seen = sent && { logprobs: { content: [{ ...entry(piece, -0.1), top_logprobs: top }] } };
    return [{ choices: [{ index: 0, delta, ...seen }], timings: { predicted_n: at + 1 } }];
  });
  const last = {
    choices: [{ index: 0, delta: {}, finish_reason: 'tool_calls' }],
    timings: { predicted_n: steps.length },
  };
  return analysisOf([
    requestRecord(request),
    ...records,
    ...[...frames, last].map((json) => ({ type: 'frame', json })),
    END,
  ]);
}

export function kimiSteps(reasoning, argumentPieces) {
  return [
    [null, '<think>'],
    ...reasoning.map((piece) => ['reasoning', piece]),
    ...['</think>', '<|tool_calls_section_begin|>', '<|tool_call_begin|>', 'functions.bash:0'].map(
      (piece) => [null, piece],
    ),
    ['call', '<|tool_call_argument_begin|>'],
    ...argumentPieces.map((piece) => ['arguments', piece]),
    ...['<|tool_call_end|>', '<|tool_calls_section_end|>', '<|im_end|>'].map((piece) => [null, piece]),
  ];
}

export function vocabulary() {
  const pieces = [];
  const idOf = (piece) => (pieces.includes(piece) ? pieces.indexOf(piece) : pieces.push(piece) - 1) + 700_000;
  return { idOf, pieceOf: (id) => pieces[id - 700_000] ?? '' };
}
