/** The tools with which an agent reads its own findings. */
import { version } from '../../package.json';
import type { CheckedTurn, ServerOptions } from '../app/api';
import { check, doctor } from '../app/index';
import { Failure } from '../base/failure';
import { quote } from '../base/quote';
import { checkAnswer, doctorAnswer, headlinesOf, tokensAnswer } from './answers';
import { serveTools, type McpTool, type ToolInput } from './mcp-server';
import { Readable } from './readable';

export interface McpOptions extends Partial<Pick<ServerOptions, 'upstream' | 'apiKey'>> {
  workspace: string;
  captures: readonly string[];
}

const PATH = {
  type: 'string',
  description: 'A capture folder or a transcript. Leave it out for the latest capture.',
} as const;

async function read(
  path: string,
  signal: AbortSignal,
): Promise<{ turns: CheckedTurn[]; unreadable: string[] }> {
  const unreadable: string[] = [];
  return { ...(await check(path, { signal, onUnreadable: (why) => unreadable.push(why) })), unreadable };
}

async function tokensAt(
  path: string,
  { turn: number, finding: id }: ToolInput,
  signal: AbortSignal,
): Promise<string> {
  const { turns } = await read(path, signal);
  const findingOf = (turn: CheckedTurn): CheckedTurn['findings'][number] | undefined =>
    id ? turn.findings.find((one) => one.id === id) : headlinesOf(turn)[0];
  const turn = number === undefined ? turns.findLast(findingOf) : turns[number - 1];
  const finding = turn && findingOf(turn);
  if (turn === undefined || finding === undefined) {
    const where = number === undefined ? '' : ` in turn ${number}`;
    throw new Failure(
      'bad-input',
      `There is no ${id ? `finding ${quote(id)}` : 'fault'}${where}. \`check\` lists them.`,
    );
  }
  if (finding.token === null) return tokensAnswer([], finding);
  // Only that turn's file is read with its tokens, of which a capture may have millions.
  const place = turns.filter(({ file }) => file === turn.file).indexOf(turn);
  const own = await check(turn.file, { tokens: true, signal, onUnreadable: () => undefined });
  return tokensAnswer(own.turns[place]?.tokens ?? [], finding);
}

export function serveMcp({ workspace, captures, upstream, apiKey }: McpOptions): void {
  const readable = new Readable(workspace, captures);
  const tools: McpTool[] = [
    {
      name: 'check',
      description:
        "Lists the latest faults in an agent's recorded turns, such as a damaged tool call, with their causes.",
      properties: { path: PATH },
      isReadOnly: true,
      async answer({ path }, signal) {
        const { turns, unreadable } = await read(readable.path(path), signal);
        return checkAnswer(turns, unreadable);
      },
    },
    {
      name: 'tokens',
      description: 'Shows the tokens around a fault, and what the model wanted to write there.',
      properties: {
        path: PATH,
        turn: { type: 'integer', description: 'As check gives it. Leave it out for the latest fault.' },
        finding: { type: 'string', description: "As check gives it. Leave it out for the turn's first." },
      },
      isReadOnly: true,
      answer: async (input, signal) => tokensAt(readable.path(input.path), input, signal),
    },
    {
      name: 'doctor',
      description: "Tests the model server's template, grammar, sampler and parser. It can take minutes.",
      properties: { model: { type: 'string', description: 'Only for a server with several models.' } },
      isReadOnly: false,
      async answer({ model }, signal) {
        if (upstream === undefined)
          throw new Failure(
            'not-possible',
            'No server is known. The user must start "tokenscope mcp" with --upstream.',
          );
        return doctorAnswer(await doctor({ upstream, apiKey, model: model || undefined, signal }));
      },
    },
  ];
  serveTools(version, tools);
}
