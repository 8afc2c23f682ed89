/** False alarms of all rules, and catches of those on values, on real agents' calls with their histories. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { parseRequest } from '../../src/apis/conversation';
import { isObject, parseJson } from '../../src/base/json';
import { pathLabel } from '../../src/dialects/values';
import { describeArgument } from '../../src/rules/values/shape/roles';
import { faultsOf, parsedCallTurn } from '../support/turns';
import { replaced, strings } from './call-values';
import { DAMAGE } from './damage';

const FAILED = /^.{0,80}\b(?:error|could not find|not found|no such file|no replacement)/i;

/** A conversation is known by its first user message, and all of its turns fall in one part. */
function conversationOf({ messages }) {
  const opening = messages.find(({ role }) => role === 'user')?.content ?? '';
  const hash = createHash('sha256').update(JSON.stringify(opening)).digest();
  return { key: hash.toString('hex'), part: hash[0] % 2 === 0 ? 'tuning' : 'unseen' };
}

function callsInStream(stream) {
  const calls = [];
  for (const line of stream.split('\n')) {
    for (const { index, id, function: part } of parseJson(line.slice(5))?.choices?.[0]?.delta?.tool_calls ??
      []) {
      const call = (calls[index] ??= { id, function: { name: '', arguments: '' } });
      call.function.name += part?.name ?? '';
      call.function.arguments += part?.arguments ?? '';
    }
  }
  return calls;
}

/** Each reply in the file, those in histories too, with the request before it. A call has failed if its result shows an error. */
export function* agentTurns(file) {
  for (const line of gunzipSync(readFileSync(file)).toString().split('\n').filter(Boolean)) {
    const { request, response, source } = JSON.parse(line);
    const conversation = conversationOf(request);
    const last =
      typeof response === 'string' ? { tool_calls: callsInStream(response) } : response.choices[0].message;
    const messages = [...request.messages, { role: 'assistant', ...last }];
    for (const [at, reply] of messages.entries()) {
      if (reply.role !== 'assistant') continue;
      const hasFailed = ({ id }) => {
        const result = messages.slice(at).find((later) => later.tool_call_id === id);
        return FAILED.test(JSON.stringify(result?.content ?? ''));
      };
      const isLast = at === request.messages.length;
      yield {
        conversation,
        source,
        reply,
        hasFailed,
        isLast,
        request: { ...request, messages: messages.slice(0, at) },
      };
    }
  }
}

/** Each call of a part once, unless it failed. */
function* samples(file, part) {
  const seen = new Set();
  for (const { conversation, source, request, reply, hasFailed } of agentTurns(file)) {
    if (conversation.part !== part) continue;
    for (const { id, function: call } of reply.tool_calls ?? []) {
      const key = JSON.stringify([conversation.key, id, call]);
      const args = parseJson(call.arguments);
      if (seen.has(key) || hasFailed({ id }) || !isObject(args)) continue;
      seen.add(key);
      yield { name: call.name, args, source, request };
    }
  }
}

export function measureAgentCalls(file, part) {
  const kinds = DAMAGE.map((kind) => ({ ...kind, injected: 0, caught: 0 }));
  const listed = [];
  let [calls, alarms] = [0, 0];
  for (const { name, args, request, source } of samples(file, part)) {
    const faults = (given) => faultsOf(parsedCallTurn(name, given, request));
    calls++;
    const [alarm] = faults(args);
    if (alarm) {
      alarms++;
      listed.push(
        `false alarm, ${source}: ${alarm.message} ${JSON.stringify(alarm.emitted ?? args).slice(0, 200)}`,
      );
      continue;
    }
    const { tools, conversation } = parseRequest(request);
    const inHistory = (text) => conversation.some((said) => said.text.includes(text));
    for (const { path, text } of strings(args)) {
      if (text === '') continue;
      const label = pathLabel(path);
      const value = {
        text,
        label,
        role: describeArgument(name, tools?.get(name), path).role,
        known: text.split('\n').every((line) => inHistory(line.trim())),
      };
      for (const kind of kinds) {
        for (const damaged of kind.make(value).filter((changed) => changed !== text)) {
          kind.injected++;
          const found = faults(replaced(args, path, damaged));
          if (found.some(({ rule, argument }) => argument === label && kind.rules.includes(rule)))
            kind.caught++;
          else listed.push(`missed, ${kind.name}, ${source}: ${JSON.stringify(damaged.slice(0, 200))}`);
        }
      }
    }
  }
  return { calls, alarms, kinds, listed };
}
