/** Lets a real server judge the whole analysis, on seeded random models and grammars. */
import { analyseRecords } from '../../../src/analysis/analyse';
import type { TraceRecord } from '../../../src/trace/records';
import { generationSettingsRecords } from '../../../src/apis/generation-settings';
import { loadScript } from '../../support/scripted-model';
import { MARKERS, randomGrammar, randomTriggers, textPieces } from './grammars';
import { OracleModel, rankedScript, type Build } from './model';
import { Random } from './random';
import { Tally } from './tally';
import { FAMILIES, JSON_PIECES, randomObject, randomTools } from './tools';

const PROMPT_END = '<|im_middle|>';
const SERVER: TraceRecord = { type: 'server', flavor: 'mainline', eosToken: '<|im_end|>' };
const END: TraceRecord = { type: 'end', reason: 'complete' };
const GREEDY = { temperature: 0, return_tokens: true };

export function newTallies() {
  return { eager: new Tally(), lazy: new Tally(), tools: new Tally(), streamed: new Tally() };
}
export type Tallies = ReturnType<typeof newTallies>;

async function ask(model: OracleModel, tally: Tally, path: string, request: object): Promise<string | null> {
  try {
    return await model.post(path, request);
  } catch {
    tally.failed++;
    return null;
  }
}

function judgeWhole(model: OracleModel, tally: Tally, after: string, request, result): void {
  const records: TraceRecord[] = [
    SERVER,
    ...generationSettingsRecords(result.generation_settings, 'verbose', request),
    ...model.tokenRecords(after, result.tokens),
    END,
  ];
  tally.judge(analyseRecords(records), request);
}

/** One random model, and `turns` random grammars for it. An odd seed makes them lazy. */
export async function runRandomGrammars(build: Build, seed: number, turns: number, tallies: Tallies) {
  const random = new Random(seed);
  const lazy = seed % 2 === 1;
  const pieces = textPieces(random, lazy);
  const control = [...loadScript('prefers-space').control, '<|endoftext|>'];
  const script = rankedScript(pieces, () => random.shuffled(pieces), { markers: MARKERS, control });
  const model = await OracleModel.start(build, script);
  for (let turn = 0; turn < turns; turn++) {
    const after = random.pick(pieces.filter((piece) => !piece.startsWith('<')));
    const request = {
      ...GREEDY,
      prompt: [model.idOf(after)],
      n_predict: 40,
      // Any eight characters: the grammar takes what a trigger replays, and shows where that began.
      grammar: randomGrammar(random, lazy ? '.{8}' : ''),
      ...(lazy && {
        grammar_lazy: true,
        grammar_triggers: randomTriggers(random),
        preserved_tokens: MARKERS,
      }),
    };
    const tally = lazy ? tallies.lazy : tallies.eager;
    const reply = await ask(model, tally, '/completion', request);
    if (reply !== null) judgeWhole(model, tally, after, request, JSON.parse(reply));
  }
  await model.stop();
}

function toolScript(random: Random, { template, markers, pieces: own, opening }: (typeof FAMILIES)[number]) {
  const pieces = [...JSON_PIECES, ...own];
  const [trigger] = opening;
  // Straight to the call, after reasoning, or with the trigger inside the reasoning too.
  const lead = random.pick([[], ['<think>', 'fast', '</think>'], ['<think>', trigger!, '</think>']]);
  const way = [PROMPT_END, ...lead, ...opening];
  const rank = (after: string) => {
    const likely = way.filter((_, index) => way[index - 1] === after);
    // Closing pieces come early and digits seldom follow digits, so that values end.
    const lift = (piece: string) =>
      /^\d+$/.test(after + piece) ? -0.7 : /^"|^\n?<\//.test(piece) ? 0.15 : 0;
    const rest = random.shuffled(pieces, lift);
    return [...new Set([...likely, ...rest])];
  };
  return rankedScript([PROMPT_END, ...pieces], rank, {
    template,
    markers: ['<think>', '</think>', ...markers],
  });
}

/** One random model, and the server's own grammars for `turns` random requests. Each is also streamed, with its gaps. */
export async function runToolGrammars(build: Build, seed: number, turns: number, tallies: Tallies) {
  const random = new Random(seed);
  const model = await OracleModel.start(build, toolScript(random, FAMILIES[seed % FAMILIES.length]!));
  const path = '/v1/chat/completions';
  for (let turn = 0; turn < turns; turn++) {
    const constraint = random.chance(0.15)
      ? { response_format: { type: 'json_schema', json_schema: { schema: randomObject(random) } } }
      : {
          tools: randomTools(random),
          tool_choice: random.pick(['auto', 'required']),
          parallel_tool_calls: random.chance(0.5),
        };
    const request = {
      ...GREEDY,
      messages: [{ role: 'user', content: 'Go.' }],
      max_tokens: 80,
      ...constraint,
    };
    const reply = await ask(model, tallies.tools, path, request);
    if (reply !== null) judgeWhole(model, tallies.tools, PROMPT_END, request, JSON.parse(reply).__verbose);

    const streamed = { ...request, stream: true, n_probs: 10, timings_per_token: true };
    const events = await ask(model, tallies.streamed, path, streamed);
    if (events === null) continue;
    const frames = [...events.matchAll(/^data: (.*)$/gm)].map(([, text]): TraceRecord => ({
      type: 'frame',
      text,
    }));
    const asked: TraceRecord = { type: 'request', path, body: JSON.stringify(streamed) };
    const analysed = analyseRecords([asked, { ...SERVER, template: model.script.template }, ...frames, END]);
    if (analysed.grammar) tallies.streamed.judge(analysed, streamed);
    else tallies.streamed.failed++;
  }
  await model.stop();
}
