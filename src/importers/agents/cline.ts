/** Cline: Anthropic's messages, bare in `api_conversation_history.json` or wrapped in `ID.messages.json`. */
import { asArray, asCount, asObject, asString, isObject, type JsonObject } from '../../base/json';
import type { Envelope } from '../json/history';
import { takeXmlCall } from './cline-xml';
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
import type { Place, Tree } from './tree';

const ENVIRONMENT = '<environment_details>';
/** How a result starts that goes back as text. */
const RESULT_HEADING = /^\[\w+\b[^]*?\] Result:\s*/;
/** Cline adds these to a reply itself. */
const OWN_REMARK = /\s*\[Response interrupted by ([^\]]*)\]\s*$/;
const NO_REPLY = /^Failure: I did not provide a response\.$/;

function usageOf(metrics: unknown): SavedReply['usage'] {
  const { inputTokens, cacheReadTokens, outputTokens } = asObject(metrics) ?? {};
  const [prompt, reused] = [asCount(inputTokens), asCount(cacheReadTokens)];
  // Some providers leave the cache out of the first count.
  return {
    prompt: prompt && reused && reused > prompt ? prompt + reused : prompt,
    reused,
    written: asCount(outputTokens),
  };
}

class Reader {
  private place: Place;
  private envelope: Envelope | undefined;
  private lastTime: number | undefined;
  private xmlCalls = 0;
  /** The call in the last reply's text, whose result is the next message's text. */
  private xmlCallId: string | undefined;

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

    const written = reply.calls.length === 0 ? takeXmlCall(reply.text) : undefined;
    this.xmlCallId = written && `xml-${++this.xmlCalls}`;
    if (written) {
      reply.text = written.rest;
      reply.calls.push(savedCall(this.xmlCallId, written.name, written.values));
    }
    this.place = this.tree.reply(this.place, reply);
  }

  private user(role: string, blocks: JsonObject[]): void {
    const { tree, xmlCallId } = this;
    for (const { type, tool_use_id: id, content } of blocks)
      if (type === 'tool_result') tree.result(this.place, asString(id) ?? '', textOf(content));
    let text = textOf(blocks.filter(({ type }) => type !== 'tool_result'));
    if (xmlCallId !== undefined && RESULT_HEADING.test(text)) {
      const end = text.includes(ENVIRONMENT) ? text.lastIndexOf(ENVIRONMENT) : text.length;
      tree.result(this.place, xmlCallId, text.slice(0, end).replace(RESULT_HEADING, '').trimEnd());
      text = text.slice(end);
    }
    this.xmlCallId = undefined;
    this.place = tree.say(this.place, role, text);
  }
}

export const cline: AgentForm = {
  recognises: ({ role, content, sessionId, version, messages }) =>
    role === 'user'
      ? textOf(content).includes(ENVIRONMENT)
      : sessionId !== undefined &&
        version !== undefined &&
        asObject(asArray(messages)[0])?.role !== undefined,
  open: (tree) => new Reader(tree),
};
