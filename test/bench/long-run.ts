/** The shape of an agent's day: one conversation, sent whole each turn, with rich tools and source code as results. */
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/paths';
import { recordLine } from '../../src/trace/records';
import { TRACE } from '../storage/captures/turns';

const WORDS =
  `file path line folder search pattern edit command output error test result option default before after
  each only must should with from when that this the a of to is not relative workspace change value name`.split(
    /\s+/,
  );

export interface LongRun {
  /** It stops after so many turns. Each adds as much as in a run of 300 turns that grows to 500 KB. */
  turns?: number;
  /** Puts the time in the system prompt, so that no two turns start alike. */
  clock?: boolean;
}

export interface LongRequest {
  model: string;
  stream: boolean;
  messages: { role: string; content: string; tool_calls?: unknown[]; tool_call_id?: string }[];
  tools: unknown[];
}

/** The same requests every time. */
export function* longRun({ turns = 300, clock = false }: LongRun = {}): Generator<LongRequest> {
  const source = readFileSync(join(ROOT, 'node_modules', 'typescript', 'lib', 'typescript.js'), 'latin1');
  let seed = 1;
  const below = (limit: number) => (seed = (seed * 48271) % 2147483647) % limit;
  const prose = (count: number) => Array.from({ length: count }, () => WORDS[below(WORDS.length)]).join(' ');
  const tools = Array.from({ length: 25 }, (_, index) => {
    const fields = ['path', 'pattern', 'content', 'mode', 'revision'].slice(0, 3 + below(3));
    const properties = Object.fromEntries(
      fields.map((name) => [name, { type: 'string', description: prose(14) }]),
    );
    const parameters = { type: 'object', properties, required: ['path'] };
    return { type: 'function', function: { name: `tool_${index}`, description: prose(40), parameters } };
  });
  const system = `You are a coding agent. ${prose(800)}`;
  const history: LongRequest['messages'] = [{ role: 'user', content: 'Find out why the tests fail.' }];
  for (let turn = 1; turn <= turns; turn++) {
    const time = clock ? `It is ${new Date(turn * 7000).toISOString()}. ` : '';
    yield {
      model: 'scripted',
      stream: true,
      messages: [{ role: 'system', content: time + system }, ...history],
      tools,
    };
    const [id, start] = [`call_${turn}`, below(source.length - 4000)];
    const call = {
      id,
      type: 'function',
      function: { name: 'tool_0', arguments: `{"path":"src/${turn}.js"}` },
    };
    history.push(
      { role: 'assistant', content: prose(5 + below(20)), tool_calls: [call] },
      { role: 'tool', tool_call_id: id, content: source.slice(start, start + 450 + below(1600)) },
    );
    if (turn % 20 === 0) history.push({ role: 'user', content: prose(25) });
  }
}

/** The demo's recorded reply, under this request and a ChatML prompt of it. */
export function longTrace(request: LongRequest): string {
  const said = request.messages.map(
    ({ role, content, tool_calls: calls }) =>
      `<|im_start|>${role}\n${content}${calls ? JSON.stringify(calls) : ''}<|im_end|>\n`,
  );
  const prompt = `${said[0]}<tools>${JSON.stringify(request.tools)}</tools>\n${said.slice(1).join('')}<|im_start|>assistant\n`;
  const [header, ...rest] = TRACE.split(/(?<=\n)/).filter(
    (line) => !/^\{"type":"(request|prompt)"/.test(line),
  );
  return [
    header,
    recordLine({ type: 'request', path: '/v1/chat/completions', body: JSON.stringify(request) }),
    recordLine({ type: 'prompt', text: prompt }),
    ...rest,
  ].join('');
}

/** As a capture of plain files. */
export function writeLongRun(folder: string, options?: LongRun): string {
  mkdirSync(folder, { recursive: true });
  let name = 10_000;
  for (const request of longRun(options))
    writeFileSync(join(folder, `${name++}.tokens.jsonl`), longTrace(request));
  return folder;
}

/** The files' lengths, and the blocks that they take. */
export function diskOf(folder: string): { bytes: number; allocated: number } {
  const all = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) =>
    statSync(join(folder, name)),
  );
  return {
    bytes: all.reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0),
    allocated: all.reduce((sum, { blocks }) => sum + blocks * 512, 0),
  };
}
