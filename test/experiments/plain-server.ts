/** A plain OpenAI-compatible server, for what a real one cannot be made to do. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { header } from '../../src/trace/records';
import { scratchDir } from '../support/files';
import { scriptedRequest } from '../support/scripted-model';
import { startStandIn } from '../support/stand-in';

const CHAT = '/v1/chat/completions';
export const [FAULTY, RIGHT] = ['.git status', 'git status'];

function frameOf({ command, content, model }, key) {
  const called = { name: 'execute_command', arguments: JSON.stringify({ command }) };
  const tool_calls = command && [{ index: 0, id: 'a', type: 'function', function: called }];
  const finish_reason = command ? 'tool_calls' : 'stop';
  return { model, choices: [{ index: 0, [key]: { role: 'assistant', content, tool_calls }, finish_reason }] };
}

/** `answer` gives a command to call, `{ command, content, model }`, `[status, body]`, or nothing to hang. */
export function plainServer(answer: (body, count: number) => unknown) {
  let count = 0;
  return startStandIn(async (request, response) => {
    if (request.url === '/v1/models') return void response.end('{"data":[{"id":"m"}]}');
    if (request.url !== CHAT) return void response.writeHead(404).end();
    const body = JSON.parse(await text(request));
    const given = answer(body, ++count);
    if (given === undefined) return;
    if (Array.isArray(given)) return void response.writeHead(given[0]).end(given[1]);
    const said = typeof given === 'string' ? { command: given } : given;
    const reply = JSON.stringify(frameOf(said, body.stream ? 'delta' : 'message'));
    response.writeHead(200, { 'content-type': body.stream ? 'text/event-stream' : 'application/json' });
    response.end(body.stream ? `data: ${reply}\n\ndata: [DONE]\n\n` : reply);
  });
}

/** By default, a turn that took 50 ms to call `FAULTY`. */
export function savedTurn(
  reply: object[] = [{ type: 'frame', json: frameOf({ command: FAULTY }, 'delta') }],
) {
  const file = join(scratchDir(), 'turn.tokens.jsonl');
  const records = [
    header('import'),
    { type: 'request', path: CHAT, body: JSON.stringify(scriptedRequest()) },
    ...reply,
    { type: 'end', reason: 'complete', t: 50 },
  ];
  writeFileSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  return file;
}
