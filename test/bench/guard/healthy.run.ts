/** Real agents' healthy turns, replayed by a stand-in server. */
import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { parseJson } from '../../../src/base/json';
import { ask, type Got } from '../../guard/clients';
import { startProxy } from '../../support/cli';
import { agentTurns } from '../agent-calls';
import { figure } from '../figures';
import { startForge } from './forge';
import { type Reply, startChatServer } from './stand-in';

const FILE = process.env.TOKENSCOPE_AGENT_CALLS;

const textOf = (content) =>
  Array.isArray(content) ? content.map(({ text }) => text ?? '').join('') : content;

/** Each once. One that a later history shows to have failed is left out. */
function healthyTurns(file: string) {
  const turns = new Map<string, { request; reply: Reply; source: string }>();
  const failed = new Set<string>();
  for (const { conversation, request, reply: sent, source, hasFailed, isLast } of agentTurns(file)) {
    // OpenAI's SDK would make up a missing ID, anew each time.
    const calls = sent.tool_calls?.map(({ id, function: call }) => ({
      id: id || 'call_0',
      type: 'function',
      function: { arguments: '{}', ...call },
    }));
    const reply = { content: textOf(sent.content), tool_calls: calls };
    const key = JSON.stringify([
      conversation.key,
      request.messages.length,
      reply.content ?? '',
      calls?.map((call) => call.function),
    ]);
    if (calls?.some(hasFailed) || !(calls?.length || reply.content?.trim())) failed.add(key);
    // What the request demands of its reply need not have held for the earlier ones.
    const { messages, tools, model = 'scripted', tool_choice, response_format } = request;
    const fields = {
      messages,
      model,
      tools: tools.map((tool) => tool.function),
      ...(isLast && { tool_choice, response_format }),
    };
    if (isLast || !turns.has(key)) turns.set(key, { request: fields, reply, source });
  }
  return [...turns].flatMap(([key, turn]) => (failed.has(key) ? [] : [turn]));
}

/** forge always replaces IDs and drops the text beside a call, which is not counted against it. */
const meaning = ({ content, calls }: Got) => [
  calls.length === 0 && content.trim(),
  calls.map(({ name, arguments: values }) => [name, values]),
];

test.runIf(FILE)('healthy turns altered', async () => {
  const turns = healthyTurns(FILE!);
  let [reply, requests]: [Reply, number] = [{}, 0];
  const upstream = await startChatServer(() => (requests++, reply));
  const guard = await startProxy({ upstream, args: ['--guard'] });
  const forge = await startForge(upstream, 'openai');
  const counts = { guard: { altered: 0, askedAgain: 0 }, forge: { altered: 0, askedAgain: 0 } };

  for (const [at, turn] of turns.entries()) {
    reply = turn.reply;
    const stream = at % 2 === 0;
    const direct = await ask(upstream, ['chat', stream], turn.request);
    expect(direct.calls.map((call) => call.arguments)).toEqual(
      (reply.tool_calls ?? []).map(({ function: call }) => parseJson(call.arguments) ?? call.arguments),
    );
    const ways = [
      ['guard', guard.url, stream, (got: Got) => isDeepStrictEqual(got, direct)],
      ['forge', forge.url, false, (got: Got) => isDeepStrictEqual(meaning(got), meaning(direct))],
    ] as const;
    for (const [way, url, streamed, isSame] of ways) {
      requests = 0;
      const isAltered = !(await ask(url, ['chat', streamed], turn.request).then(isSame, () => false));
      if (isAltered) counts[way].altered++;
      if (requests > 1) counts[way].askedAgain++;
      if (way === 'guard' && (isAltered || requests > 1))
        console.log(`${turn.source}, turn ${at}: ${JSON.stringify(reply).slice(0, 400)}`);
    }
  }
  const said = ({ altered, askedAgain }) => `${altered} altered and ${askedAgain} asked again`;
  const answers = turns.filter((turn) => !turn.reply.tool_calls?.length).length;
  figure(
    `of ${turns.length} healthy turns, ${answers} of them with no call`,
    `${said(counts.guard)} (forge: ${said(counts.forge)})`,
    'none in 1,000',
    counts.guard.altered + counts.guard.askedAgain === 0,
  );
});
