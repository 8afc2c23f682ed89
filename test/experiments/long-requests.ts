/** Long conversations in each API, and a stand-in whose fault needs one line and one tool. */
import { text } from 'node:stream/consumers';
import { startStandIn } from '../support/stand-in';
import { END, responseWith } from '../support/turns';

export const NEEDLE = 'Deploys always go through the staging cluster first';

export function randomFrom(seed) {
  let state = Math.imul(seed, 0x9e3779b9);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

const prose = (name, lines) =>
  Array.from({ length: lines }, (_, at) => `Line ${at} of ${name} tells of nothing that matters here.`);

/** 30 turns, 12 tools and over 80 KB. The seed places the line, in any kind of message, and the tool. */
export function longRequest(api, seed, needle = NEEDLE) {
  const random = randomFrom(seed + 1000);
  const holder = Math.floor(random() * 31);
  const textOf = (turn, lines) =>
    prose(`part ${turn}`, lines)
      .toSpliced(Math.floor(random() * lines), 0, ...(turn === holder ? [needle] : []))
      .join('\n');
  const toolAt = Math.floor(random() * 12);
  const tools = Array.from({ length: 12 }, (_, at) => {
    const name = at === toolAt ? 'deploy' : `tool_${at}`;
    const properties = {
      count: { type: 'integer', description: prose('count', 2).join(' ') },
      mode: { $ref: '#/$defs/mode' },
      note: { anyOf: [{ type: 'string', maxLength: 80 }, { type: 'null' }] },
    };
    const $defs = { mode: { type: 'string', enum: ['fast', 'safe'] } };
    const parameters = { type: 'object', properties, required: ['count'], $defs };
    const description = prose(name, 6).join('\n');
    return {
      chat: { type: 'function', function: { name, description, parameters } },
      messages: { name, description, input_schema: parameters },
      responses: { type: 'function', name, description, parameters },
    }[api];
  });
  const turnOf = (turn) => {
    const content = textOf(turn, 38);
    if (turn === 1) return [{ role: 'user', content }];
    if (turn % 3 === 0)
      return [
        { role: 'assistant', content: `Step ${turn} is done.` },
        { role: 'user', content },
      ];
    const [name, input] = [`tool_${(toolAt + 1) % 12}`, { count: turn, note: 'as it was asked' }];
    const json = JSON.stringify(input);
    // The same IDs in every turn, as some servers give them.
    const both = (make) => [make('call_0', 'Nothing.'), make('call_1', content)];
    return {
      chat: [
        {
          role: 'assistant',
          content: null,
          tool_calls: both((id) => ({ id, type: 'function', function: { name, arguments: json } })),
        },
        ...both((id, result) => ({ role: 'tool', tool_call_id: id, content: result })),
      ],
      messages: [
        { role: 'assistant', content: both((id) => ({ type: 'tool_use', id, name, input })) },
        {
          role: 'user',
          content: both((id, result) => ({ type: 'tool_result', tool_use_id: id, content: result })),
        },
      ],
      responses: [
        ...both((id) => ({ type: 'function_call', call_id: id, name, arguments: json })),
        ...both((id, output) => ({ type: 'function_call_output', call_id: id, output })),
      ],
    }[api];
  };
  const system = textOf(0, 60);
  const said = Array.from({ length: 30 }, (_, at) => turnOf(at + 1)).flat();
  const conversation = {
    chat: { messages: [{ role: 'system', content: system }, ...said] },
    messages: { max_tokens: 200, system, messages: said },
    responses: { instructions: system, input: said },
  }[api];
  return { model: 'm', temperature: 0.8, ...conversation, tools };
}

/** With the fault, `count` is no integer. */
function replyOf(faulty) {
  const values = JSON.stringify({ count: faulty ? 'several' : 3 });
  return responseWith({
    tool_calls: [{ id: 'c', type: 'function', function: { name: 'deploy', arguments: values } }],
  });
}

export function faultyRecords(request) {
  return [
    { type: 'header', format: 'tokenscope', version: 1, source: 'proxy' },
    { type: 'request', path: '/v1/chat/completions', body: JSON.stringify(request) },
    { type: 'frame', json: replyOf(true) },
    END,
  ];
}

export const needsLineAndTool = (body) =>
  body.includes(NEEDLE) && body.includes('"name":"deploy"') ? 0.6 : 0;

export async function flakyServer(seed, rateOf: (body: string, count: number) => number = needsLineAndTool) {
  const random = randomFrom(seed);
  const bodies: string[] = [];
  const url = await startStandIn(async (request, response) => {
    if (request.url !== '/v1/chat/completions') return response.writeHead(404).end();
    const body = await text(request);
    const faulty = random() < rateOf(body, bodies.push(body));
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(replyOf(faulty)));
  });
  return { url, bodies };
}
