/** Made-up traces of any size, as the proxy writes them: Kimi K2 calls with five candidates a token, gaps and a grammar. */
import { closeSync, mkdirSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { seeded } from '../fuzz/mutate';

const GRAMMAR = String.raw`root ::= "<|tool_calls_section_begin|>" call+ "<|tool_calls_section_end|>"
call ::= "<|tool_call_begin|>functions.write_file:" [0-9]+ "<|tool_call_argument_begin|>" arguments "<|tool_call_end|>"
arguments ::= "{" space "\"path\":" space string "," space "\"content\":" space string "}"
string ::= "\"" char* "\"" space
char ::= [^"\\\x7F\x00-\x1F] | [\\] (["\\bfnrt] | "u" [0-9a-fA-F]{4})
space ::= | " " | "\n"{1,2} [ \t]{0,20}`;

const STRING = { type: 'string' };
const PARAMETERS = {
  type: 'object',
  properties: { path: STRING, content: STRING },
  required: ['path', 'content'],
};
const REQUEST = {
  stream: true,
  temperature: 1,
  messages: [{ role: 'user', content: 'Write the files.' }],
  tools: [{ type: 'function', function: { name: 'write_file', parameters: PARAMETERS } }],
};
const OPENING = [
  { type: 'header', format: 'tokenscope', version: 1, source: 'proxy', started: '2026-01-01T00:00:00.000Z' },
  { type: 'request', path: '/v1/chat/completions', body: JSON.stringify(REQUEST) },
  { type: 'server', flavor: 'mainline', model: 'made-up.gguf', eosToken: '<|im_end|>' },
  { type: 'response', status: 200 },
  { type: 'settings', values: { chat_format: 'Kimi K2' } },
  {
    type: 'grammar',
    source: 'slots',
    text: GRAMMAR,
    lazy: true,
    triggers: [{ kind: 'word', value: '<|tool_calls_section_begin|>' }],
  },
];

const VOCABULARY_SIZE = 30_000;
const WORDS = [
  '\\n',
  '();',
  ' =',
  '\\"',
  ...Array.from(
    { length: VOCABULARY_SIZE },
    (_, at) => ` ${(at * 7919 + 40).toString(36).replace(/\d/g, (digit) => 'aeiouyrstn'[+digit]!)}`,
  ),
];
const IDS = new Map<string, number>();

function entry(piece: string, p: number): string {
  const id = IDS.get(piece) ?? IDS.set(piece, IDS.size).get(piece);
  return `"id":${id},"token":${JSON.stringify(piece)},"bytes":[${[...Buffer.from(piece)].join()}],"logprob":${Math.fround(Math.log(p))}`;
}

/** The data of each event of one turn, in which `calls` calls share about `tokens` tokens. */
export function* frames(tokens: number, calls: number, seed = 1): Generator<string> {
  const { below } = seeded(seed);
  // Common words are common, as in real text.
  const word = () => WORDS[Math.floor(WORDS.length ** (below(10_000) / 10_000)) - 1]!;
  let position = 0;
  const chunk = (choice: string) =>
    `{"choices":[{"index":0,${choice}}],"created":1767225600,"id":"chatcmpl-0123456789abcdefghijklmnopqrstuv","model":"made-up.gguf","object":"chat.completion.chunk",` +
    `"timings":{"prompt_n":268,"predicted_n":${position},"predicted_ms":${position * 20.125},"predicted_per_second":49.68944099378882}}`;
  function token(piece: string, call: object, p = 0.999) {
    position++;
    const others = [0.4, 0.2, 0.1, 0.05].map((share) => entry(word(), (1 - p) * share));
    const listed = p < 0.28 ? [others[0], entry(piece, p), ...others.slice(1)] : [entry(piece, p), ...others];
    const logprobs = `{"content":[{${entry(piece, p)},"top_logprobs":[{${listed.join('},{')}}]}]}`;
    return chunk(
      `"finish_reason":null,"delta":{"tool_calls":[${JSON.stringify(call)}]},"logprobs":${logprobs}`,
    );
  }
  for (let index = 0; index < calls; index++) {
    const part = (piece: string, p?: number) => token(piece, { index, function: { arguments: piece } }, p);
    position += 7;
    yield token('<|tool_call_argument_begin|>', {
      index,
      id: `functions.write_file:${index}`,
      function: { name: 'write_file', arguments: '' },
    });
    for (const piece of [
      '{"',
      'path',
      '":',
      ' "',
      'src',
      `/${word().trim().replace(/\W/g, 'x')}`,
      `_${index % 1000}`,
      '.ts',
      '",',
      ' "',
      'content',
      '":',
      ' "',
    ])
      yield part(piece);
    while (position < ((index + 1) * tokens) / calls - 4) yield part(word(), 0.2 + below(800) / 1000);
    yield part('"}');
  }
  position += 3;
  yield chunk('"finish_reason":"tool_calls","delta":{}');
}

export function writeTrace(path: string, tokens: number, calls = 1, seed = 1): string {
  const file = openSync(path, 'w');
  let lines = OPENING.map((record) => JSON.stringify(record));
  let time = 0;
  for (const frame of frames(tokens, calls, seed)) {
    if (lines.push(`{"type":"frame","t":${(time += 20)},"json":${frame}}`) < 2000) continue;
    writeSync(file, `${lines.join('\n')}\n`);
    lines = [];
  }
  writeSync(file, `${[...lines, '{"type":"end","reason":"complete"}'].join('\n')}\n`);
  closeSync(file);
  return path;
}

export function writeCapture(folder: string, turns: number, tokensEach = 100): string {
  mkdirSync(folder, { recursive: true });
  for (let turn = 0; turn < turns; turn++)
    writeTrace(join(folder, `${String(turn).padStart(6, '0')}.tokens.jsonl`), tokensEach, 1, turn);
  return folder;
}
