/** The two ends of a guarded turn, each of which a test can stop at any point and then cut. A turn is known by its model's name. */
import { once } from 'node:events';
import { request as httpRequest, type ServerResponse } from 'node:http';
import { buffer, text } from 'node:stream/consumers';
import { openRequest } from '../../src/backends/client';
import { startStandIn } from '../support/stand-in';

const TURN = /turn-\d+/g;

/** A point in the server's answer to a turn's `nth` request for `path`. */
export interface Step {
  path: string;
  nth: number;
  /** The share of the answer that has been sent, or -1 before its head. */
  share: number;
}

export interface Turn {
  step?: Step;
  /** The paths that the server was asked for. */
  asked: string[];
  /** The server's answer, once it has stopped at the step. */
  stopped?: ServerResponse;
  /** The answer breaks off as soon as it reaches the step. */
  breaksOff?: boolean;
  /** The agent's connection, and all that came on it. */
  agent?: { text: string; leave(): void };
}

/** Gives a real server's answers, each of which it asks for only once, so that hundreds of turns cost little. */
export function replaying(url: string) {
  const answers = new Map<string, Promise<{ status: number; type: string; bytes: Buffer }>>();
  async function fetchAnswer(method: string, target: string, body: string) {
    const [answer] = await once(openRequest({ url }, { method, target }).end(body), 'response');
    const type = answer.headers['content-type'] ?? 'text/plain';
    return { status: answer.statusCode, type, bytes: await buffer(answer) };
  }

  return (turns: Map<string, Turn>) =>
    startStandIn(async (request, response) => {
      const body = await text(request).catch(() => '');
      const key = `${request.url} ${body}`.replace(TURN, '');
      if (!answers.has(key)) answers.set(key, fetchAnswer(request.method!, request.url!, body));
      const { status, type, bytes } = await answers.get(key)!;
      const path = request.url!.replace(/\?.*/, '');
      const turn = request.method === 'POST' ? turns.get(`${request.headers['x-turn']}`) : undefined;
      const nth = turn?.asked.filter((earlier) => earlier === path).length;
      turn?.asked.push(path);
      const share = turn?.step?.path === path && turn.step.nth === nth ? turn.step.share : undefined;
      if (share !== -1) response.writeHead(status, { 'content-type': type }).flushHeaders();
      if (share === undefined) return void response.end(bytes);
      if (share > 0)
        await new Promise((sent) => response.write(bytes.subarray(0, share * bytes.length), sent));
      turn!.stopped = response;
      if (turn!.breaksOff) response.destroy();
    });
}

/** Stands between the agents' SDKs and the proxy, to see each byte that they get. */
export function startTap(proxy: string, turns: Map<string, Turn>): Promise<string> {
  return startStandIn(async (request, response) => {
    const body = await text(request);
    const [name] = body.match(TURN)!;
    const headers = { 'content-type': 'application/json', 'x-turn': name };
    const outgoing = httpRequest(proxy + request.url, { method: 'POST', headers, agent: false }).end(body);
    const agent = (turns.get(name)!.agent = { text: '', leave: () => void outgoing.destroy() });
    outgoing.on('error', () => response.destroy());
    outgoing.on('response', (reply) => {
      response.writeHead(reply.statusCode!, {
        'content-type': reply.headers['content-type'] ?? 'text/plain',
      });
      reply.on('data', (bytes) => (agent.text += bytes));
      reply.on('error', () => response.destroy()).pipe(response);
    });
  });
}
