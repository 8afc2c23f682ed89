import { firstWhere } from '../../turn/column';
import type { AnalysedTurn } from '../../turn/types';
import { parseJson } from '../../base/json';
import { quote } from '../../base/quote';
import type { Report, Rule, RuleContext } from '../rule';
import { atText, callName } from '../../turn/calls';
import { loopsIn, type Loop } from './checks/loops';
import { parseRequest } from '../../apis/conversation';

/** Three dice can be rolled with three equal calls. */
const LOOPING_CALLS = 4;

function* inThisTurn(context: RuleContext): Generator<Report> {
  const { calls } = context.turn;
  const equal = new Map<string, number[]>();
  for (const [index, call] of calls.entries()) {
    if (!call.closed || call.inReasoning) continue;
    const key = JSON.stringify([call.name, call.arguments]);
    const indices = equal.get(key) ?? [];
    equal.set(key, indices);
    indices.push(index);
  }
  for (const indices of equal.values()) {
    const second = calls[indices[1] ?? -1];
    if (second === undefined || indices.length < LOOPING_CALLS) continue;
    yield {
      ...atText(context, { start: second.start, end: second.nameRange.end }),
      severity: 'warning',
      message: `${callName(second)} comes ${indices.length} times with the same arguments`,
      call: indices[1],
    };
  }
}

/** Polling repeats a call too, so it is a loop only while the results are the same and nobody has spoken. */
function* acrossTurns({ turn, evidence }: RuleContext): Generator<Report> {
  const [call, another] = turn.calls;
  if (!call?.closed || another) return;
  const own = JSON.stringify(call.arguments);
  const results = new Set<string>();
  let times = 1;
  for (const said of parseRequest(evidence.requestBody).conversation.toReversed()) {
    if (said.kind === 'result') results.add(said.text);
    if (results.size > 1 || (said.kind === 'text' && said.role === 'user' && said.text.trim() !== '')) break;
    if (said.kind !== 'call') continue;
    if (said.name !== call.name || JSON.stringify(parseJson(said.text)) !== own) break;
    times++;
  }
  if (times < LOOPING_CALLS) return;
  const message = `${callName(call)} has come ${times} times in a row, with the same arguments and result`;
  yield { severity: 'warning', message, call: 0, range: call.nameRange };
}

/** Rulers, padding and test data repeat too, but they come to an end. */
function isRunaway({ text, spans, end: ended }: AnalysedTurn, { start, end, period }: Loop): boolean {
  const length = end - start;
  const times = length / period;
  const worded = /\p{L}{2}/u.test(text.slice(start, start + 2 * period));
  const middle = spans[firstWhere(spans.length, (at) => (spans[at]?.end ?? 0) > start + length / 2)];
  if (end === text.length) return times >= 5 && length >= (worded ? 200 : ended ? 256 : 2000);
  if (middle?.kind !== 'reasoning' && middle?.kind !== 'content')
    return middle?.kind === 'value' && times >= 100 && length >= 10_000;
  return times >= 10 && length >= (worded ? 300 : 2000);
}

export const repetition: Rule = {
  id: 'repetition',
  *check(context) {
    const { turn } = context;
    const ofCalls = [...inThisTurn(context)];
    yield* ofCalls;
    yield* acrossTurns(context);
    for (const loop of loopsIn(turn.text)) {
      const { start, end, period } = loop;
      if (!isRunaway(turn, loop) || (ofCalls.length > 0 && end > (turn.calls[0]?.start ?? 0))) continue;
      const call = turn.calls.findIndex((own) => own.start <= start && start < own.end);
      yield {
        ...atText(context, { start: start + period, end: start + 2 * period }),
        severity: 'warning',
        message: `${quote(turn.text.slice(start, start + period), 40)} repeats ${Math.floor((end - start) / period)} times`,
        call: call === -1 ? null : call,
      };
    }
  },
};
