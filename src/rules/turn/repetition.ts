import { firstEndingAfter } from '../../turn/column';
import type { AnalysedTurn } from '../../turn/types';
import { asObject, parseJson } from '../../base/json';
import { quote } from '../../base/quote';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { callName } from '../../turn/calls';
import { offeredTools } from '../../turn/dialect-choice';
import { atText } from '../causes/choice';
import type { Call, TextRange } from '../../dialects/types';
import { parseRequest } from '../../apis/conversation';

const LOOPING_CALLS = 4;

interface Loop extends TextRange {
  period: number;
}

const STEP = 96;
const NEEDLE = 32;
const LONGEST_PERIOD = 2000;

/** Stretches in which the text repeats itself at least twice, found in linear time by looking ahead from anchors. */
function* loopsIn(text: string): Generator<Loop> {
  let floor = 0;
  for (let anchor = 0; anchor + NEEDLE < text.length; anchor += STEP) {
    const period =
      text.slice(anchor + 1, anchor + NEEDLE + LONGEST_PERIOD).indexOf(text.slice(anchor, anchor + NEEDLE)) +
      1;
    if (period === 0) continue;
    let start = anchor;
    let end = anchor + period;
    while (start > floor && text.charCodeAt(start - 1) === text.charCodeAt(start - 1 + period)) start--;
    while (end < text.length && text.charCodeAt(end) === text.charCodeAt(end - period)) end++;
    if (end - start < 3 * period) continue;
    yield { start, end, period };
    floor = anchor = end;
  }
}

/** Two dice can be rolled, or a step taken twice, with equal calls. Those hold no text of the model's own. */
function hasOwnText({ evidence }: RuleContext, { name, arguments: given, values }: Call): boolean {
  const parameters = asObject(offeredTools(evidence)?.get(name)?.schema?.properties);
  return values.some(({ path: [key = ''], text }) => {
    const isText = typeof given[key] === 'string' || typeof given[key] === 'object';
    return isText && /\p{L}{2}/u.test(text) && asObject(parameters?.[key])?.enum === undefined;
  });
}

/** A stream that sends one call twice is `stream-protocol`'s. */
function isSentTwice({ turn, evidence }: RuleContext, index: number): boolean {
  const [first, again] = turn.message?.calls.slice(index - 1) ?? [];
  return [...evidence.reply.breaches.values()].includes(index) || (!!again?.id && again.id === first?.id);
}

function* inThisTurn(context: RuleContext): Generator<DraftFinding> {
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
    const loops = indices.length >= LOOPING_CALLS;
    // With another call between them, as in test, edit, test, the second can give something new.
    const index = loops ? indices[1] : indices.find((own, at) => indices[at - 1] === own - 1);
    const again = calls[index ?? -1];
    if (index === undefined || again === undefined) continue;
    if (!loops && (!hasOwnText(context, again) || isSentTwice(context, index))) continue;
    yield {
      ...atText(context, { start: again.start, end: again.nameRange.end }),
      severity: 'warning',
      kind: loops ? 'calls-in-turn' : 'duplicate-call',
      statement: `${callName(again)} comes ${indices.length === 2 ? 'twice' : `${indices.length} times`} with the same arguments`,
      call: index,
    };
  }
}

/** Polling repeats a call too, so it is a loop only while the results are the same and nobody has spoken. */
function* acrossTurns({ turn, evidence }: RuleContext): Generator<DraftFinding> {
  const [call, another] = turn.calls;
  if (!call?.closed || another) return;
  const own = JSON.stringify(call.arguments);
  const results = new Set<string>();
  let times = 1;
  for (const said of parseRequest(evidence.meantRequest).conversation.toReversed()) {
    if (said.kind === 'result') results.add(said.text);
    if (results.size > 1 || (said.kind === 'text' && said.role === 'user' && said.text.trim() !== '')) break;
    if (said.kind !== 'call') continue;
    if (said.name !== call.name || JSON.stringify(parseJson(said.text)) !== own) break;
    times++;
  }
  if (times < LOOPING_CALLS) return;
  const statement = `${callName(call)} has come ${times} times in a row, with the same arguments and result`;
  yield { severity: 'warning', kind: 'calls-across-turns', statement, call: 0, range: call.nameRange };
}

/** Rulers, padding and test data repeat too, but they come to an end. */
function isRunaway({ text, spans, end: ended }: AnalysedTurn, { start, end, period }: Loop): boolean {
  const length = end - start;
  const times = length / period;
  const worded = /\p{L}{2}/u.test(text.slice(start, start + 2 * period));
  const middle = spans[firstEndingAfter(spans, start + length / 2)];
  if (end === text.length) return times >= 5 && length >= (worded ? 200 : ended ? 256 : 2000);
  if (middle?.kind !== 'reasoning' && middle?.kind !== 'content')
    return middle?.kind === 'value' && times >= 100 && length >= 10_000;
  return times >= 10 && length >= (worded ? 300 : 2000);
}

/** The guard hangs up only on a loop that would be a fault even if it ended now, and that is well past doubt. */
const SURE_LOOP = 2000;

export function isSureLoop(turn: AnalysedTurn): boolean {
  const found = turn.findings.filter(({ rule }) => rule === repetition.id);
  if (found.some(({ kind }) => kind === 'calls-in-turn')) return true;
  const hasEnded = { ...turn, text: `${turn.text}\0` };
  return (
    found.some(({ kind }) => kind === 'text') &&
    [...loopsIn(turn.text)].some(
      (loop) =>
        loop.end === turn.text.length && loop.end - loop.start >= SURE_LOOP && isRunaway(hasEnded, loop),
    )
  );
}

export const repetition: Rule = {
  id: 'repetition',
  title: 'Text or calls loop',
  advice: ['own-sampler', 'own-template', 'other-build'],
  adviceByKind: {
    'duplicate-call': [
      'other-build',
      'own-template',
      'If the agent can, have it set `parallel_tool_calls: false`.',
    ],
    text: ['own-sampler', 'other-build', 'other-back-end'],
  },
  consequences: ['unfinished-turn', 'truncated-call', 'context-overflow'],
  spansCalls: true,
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
        kind: 'text',
        statement: `${quote(turn.text.slice(start, start + period), 40)} repeats ${Math.floor((end - start) / period)} times`,
        call: call === -1 ? null : call,
      };
    }
  },
};
