/** Cline: Anthropic's messages, bare in `api_conversation_history.json` or wrapped in `ID.messages.json`. */
import { ENVIRONMENT, findTextCall, RESULT_HEADING, takeTextCall } from '../../apis/text-calls';
import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../../base/json';
import type { Envelope } from '../json/history';
import type { AgentForm } from './form';
import {
  addBlocks,
  blocksOf,
  envelopeOf,
  newReply,
  savedCall,
  textOf,
  timeOf,
  type SavedReply,
} from './reply';
import type { LastMessage, Tree } from './tree';

/** Cline adds these to a reply itself. */
const OWN_REMARK = /\s*\[Response interrupted by ([^\]]*)\]\s*$/;
const NO_REPLY = /^Failure: I did not provide a response\.$/;

function usageOf(metrics: unknown): SavedReply['usage'] {
  const { inputTokens, cacheReadTokens, outputTokens, tokens } = asObject(metrics) ?? {};
  if (isObject(tokens)) return { written: asCount(tokens.completion) };
  const [prompt, reused] = [asCount(inputTokens), asCount(cacheReadTokens)];
  // Some providers leave the cache out of the first count.
  return {
    prompt: prompt && reused && reused > prompt ? prompt + reused : prompt,
    reused,
    written: asCount(outputTokens),
  };
}

class ClineReader {
  private place: LastMessage;
  private envelope: Envelope | undefined;
  private lastTime: number | undefined;
  private xmlCalls = 0;

  constructor(private readonly tree: Tree) {}

  add(entry: JsonObject): void {
    if (entry.role !== undefined) return this.message(entry);
    this.place = undefined;
    this.envelope = envelopeOf(textOf(entry.system_prompt));
    for (const message of asArray(entry.messages).filter(isObject)) this.message(message);
  }

  private message(message: JsonObject): void {
    const { role, content } = message;
    if (role === 'assistant') this.reply(message);
    else if (role === 'tool')
      this.tree.result(this.place, asString(message.tool_call_id) ?? '', textOf(content));
    else this.user(asString(role) ?? 'user', blocksOf(content));
    this.lastTime = timeOf(message.ts);
  }

  private reply({ content, tool_calls: calls, modelInfo, metrics, ts }: JsonObject): void {
    const model = asObject(modelInfo);
    const reply = newReply({
      finish: 'answer',
      envelope: this.envelope,
      model: asString(model?.id ?? model?.modelId),
      usage: usageOf(metrics),
      started: this.lastTime,
      ended: timeOf(ts),
    });
    addBlocks(reply, content);
    for (const { id, function: target } of asArray(calls).filter(isObject))
      reply.calls.push(savedCall(id, asObject(target)?.name, asObject(target)?.arguments));
    if (/^(?:user|API Error)$/.test(OWN_REMARK.exec(reply.text.slice(-300))?.[1] ?? ''))
      reply.finish = 'interrupted';
    reply.text =
      reply.text.slice(0, -300) + reply.text.slice(-300).replace(OWN_REMARK, '').replace(NO_REPLY, '');

    // A call that is not whole stays text, where the analysis finds what it lacks.
    const written =
      reply.calls.length === 0 && findTextCall(reply.text)?.closed ? takeTextCall(reply.text) : undefined;
    if (written) {
      reply.text = written.text;
      reply.calls = written.calls.map((call) => ({ ...call, id: `xml-${++this.xmlCalls}` }));
    }
    this.place = this.tree.reply(this.place, reply);
  }

  /** Results may be text, in the calls' order: a heading, with the result below it or in the next block. */
  private user(role: string, blocks: JsonObject[]): void {
    const { tree, place } = this;
    const unanswered = new Set(place?.reply?.calls.map(({ id }) => id));
    const answer = (id: string, text: string, failed?: unknown): void => {
      unanswered.delete(id);
      tree.result(place, id, text, failed);
    };
    const said: string[] = [];
    const left = [...blocks];
    for (let block = left.shift(); block; block = left.shift()) {
      const [next] = unanswered;
      if (block.type === 'tool_result')
        answer(
          asString(block.tool_use_id) ?? '',
          textOf(block.content).replace(RESULT_HEADING, ''),
          block.is_error,
        );
      else if (next !== undefined && RESULT_HEADING.test(textOf(block)))
        answer(next, textOf(block).replace(RESULT_HEADING, '') || textOf(left.shift()));
      else said.push(textOf(block));
    }
    this.place = tree.say(place, role, said.join('\n'));
  }
}

export const cline: AgentForm = {
  recognises: ({ role, content, sessionId, version, messages }) =>
    role === 'user'
      ? textOf(content).includes(ENVIRONMENT)
      : sessionId !== undefined &&
        version !== undefined &&
        asObject(asArray(messages)[0])?.role !== undefined,
  open: (tree) => new ClineReader(tree),
};
