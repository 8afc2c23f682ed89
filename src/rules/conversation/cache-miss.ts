/** Why was the prompt read again? */
import type { Message } from '../../apis/api';
import { parseRequest } from '../../apis/conversation';
import { formatCount, plural, quote, shorten } from '../../base/quote';
import { sharedEnds } from '../../base/shared-ends';
import type { LinkedTurn } from '../../conversation/links';
import { isMeantToDiffer, lostTokens } from '../../conversation/time';
import type { TextPair } from '../../turn/types';
import type { DraftFinding, Rule, TurnPair } from '../rule';
import { deed } from '../wording';

/** A template may put a marker or two after a reply. */
const SLACK = 32;

type MissReason = Pick<DraftFinding, 'kind' | 'cause' | 'remark' | 'evidence'>;

function partingOf(what: string, before: string, now: string): TextPair {
  const { head } = sharedEnds(before, now);
  const lead =
    head === 0 ? '' : `, after ${quote(before.slice(Math.max(0, head - 40), head).toWellFormed())}`;
  const rest = (text: string): string => shorten(text.slice(head).toWellFormed(), 40);
  return {
    lead: `${what} first differs at character ${formatCount(head + 1)}${lead}`,
    texts: [
      { label: 'it had', text: rest(before) },
      { label: 'and now has', text: rest(now) },
    ],
  };
}

function spelled({ text, calls, reasoning }: Message): string {
  return [reasoning, text, ...calls.map((call) => call.name + call.arguments)].join('');
}

/** The server levels this stamp of Claude Code's. */
const withoutStamp = (text: string): string => text.replace(/^(x-anthropic-billing-header:.*?cch=)\w+/, '$1');

function clientChange({ before, now }: TurnPair): Pick<MissReason, 'remark' | 'evidence'> | undefined {
  const [old, sent] = [parseRequest(before.evidence.clientRequest), parseRequest(now.evidence.clientRequest)];
  const [oldTools, tools] = [old, sent].map((request) =>
    [...(request.tools?.values() ?? [])].map((tool) => JSON.stringify(tool)),
  );
  if (oldTools?.join() !== tools?.join()) {
    const isOrder = oldTools?.toSorted().join() === tools?.toSorted().join();
    return { remark: deed('client', isOrder ? 'changed the order of the tools' : 'changed the tools') };
  }
  for (const [at, message] of old.messages.entries()) {
    const again = sent.messages[at];
    const [was, is] = [withoutStamp(spelled(message)), again ? withoutStamp(spelled(again)) : ''];
    if (was === is) continue;
    const isSystem = message.role === 'system' || message.role === 'developer';
    return {
      remark: deed('client', `changed ${isSystem ? 'the system prompt' : 'an earlier message'}`),
      evidence: [partingOf(`Message ${at + 1}`, was, is)],
    };
  }
  return undefined;
}

/** Where the prompt leaves the previous prompt and reply. Implied text may differ in layout, so it is not held against it. */
function promptChange(
  { before: { turn: old }, now: { turn } }: TurnPair,
  lost: number,
): TextPair | undefined {
  if (old.prompt === null || turn.prompt === null) return undefined;
  const whole = old.prompt + old.text;
  const { head } = sharedEnds(whole, turn.prompt);
  const isExact = old.unknownTokens === 0 && !old.textInferred;
  const reasoning = old.message?.reasoning.trim().slice(0, 60) ?? '';
  const leavesReply =
    lost <= old.tokens.count + SLACK ||
    (reasoning !== '' && !turn.prompt.includes(reasoning, old.prompt.length - SLACK));
  const differs = head < old.prompt.length || (head < whole.length - SLACK && (isExact || leavesReply));
  return differs ? partingOf('The prompt', whole, turn.prompt) : undefined;
}

function wasAskedBetween({ parent, digest, previous }: LinkedTurn): boolean {
  const [from, to] = [parent?.digest.started ?? Infinity, digest.started ?? -Infinity];
  for (let turn = previous, step = 0; turn !== null && step < 1000; turn = turn.previous, step++)
    if (turn.digest.askedAt.some((time) => time > from && time < to)) return true;
  return false;
}

function explain(linked: LinkedTurn, pair: TurnPair, lost: number): MissReason {
  const { parent, previous, digest } = linked;
  const knowsPrompts = pair.before.turn.prompt !== null && pair.now.turn.prompt !== null;
  const parting = promptChange(pair, lost);
  // A template may leave out what the client changed.
  const change = parting !== undefined || !knowsPrompts ? clientChange(pair) : undefined;
  if (change)
    return { kind: 'client-changed', cause: 'client', ...change, ...(parting && { evidence: [parting] }) };
  const isOwn = wasAskedBetween(linked);
  if (parting !== undefined && !(isOwn && lost > pair.before.turn.tokens.count + SLACK)) {
    const droppedReasoning =
      parent?.digest.reply.hasReasoning && digest.history?.lastSaid?.hasReasoning === false;
    const startsAlike = pair.now.turn.prompt?.startsWith(pair.before.turn.prompt?.slice(0, -SLACK) ?? '');
    return droppedReasoning && startsAlike
      ? {
          kind: 'client-changed',
          cause: 'client',
          remark: deed('client', 'did not send the reasoning back'),
          evidence: [parting],
        }
      : {
          kind: 'template-rewrote',
          cause: 'template',
          remark: deed('template', 'wrote the history differently from how it was generated'),
          evidence: [parting],
        };
  }
  if (isOwn) return { kind: 'own-experiment', remark: "Tokenscope's own experiment had rewound the cache" };
  if (pair.now.evidence.request?.rebuilt)
    return {
      kind: 'unexplained',
      evidence: ['The saved messages are the same, but a history lacks some of what the agent sent.'],
    };
  if (!knowsPrompts)
    return {
      kind: 'unexplained',
      evidence: [
        'The client changed nothing. The prompts are not known, so the template or the server may be the cause.',
      ],
    };
  const evidence =
    previous === parent ? [] : ['Another request ran in between, and may have taken the slot.'];
  return {
    kind: 'server-lost',
    cause: 'server',
    remark: 'the text was the same, and the server had lost it',
    evidence,
  };
}

export const cacheMiss: Rule = {
  id: 'cache-miss',
  title: 'The prompt was read again',
  advice: ['Record the run through Tokenscope with the prompts visible, to see where they part.'],
  adviceByKind: {
    'client-changed': [
      'Keep whatever changes, such as a clock, at the end of the conversation, and the tools in one order.',
    ],
    'template-rewrote': ['Use a template that keeps earlier reasoning and writes calls as the model does.'],
    'server-lost': ['keep-cache', 'checkpoints'],
    'own-experiment': [
      'Run recovery and experiments while the agent is idle for good, or on another server.',
    ],
  },
  unprovable: true,
  needsPair: (turn) => lostTokens(turn) > 0,
  *checkPair(linked, pair) {
    const lost = lostTokens(linked);
    const { prompt = 0, reused = 0, milliseconds } = linked.digest.usage;
    const explanation = explain(linked, pair, lost);
    const time = milliseconds === undefined ? '' : `, which took ${(milliseconds / 1000).toFixed(1)} s`;
    // A saved conversation is not what was sent.
    const isExpected = isMeantToDiffer(linked) || !linked.digest.isSent;
    yield {
      severity: isExpected || explanation.kind === 'own-experiment' ? 'note' : 'warning',
      statement: `${plural(lost, 'token')} of the prompt were read again`,
      ...explanation,
      evidence: [
        ...(explanation.evidence ?? []),
        `The server reused ${formatCount(reused)} of ${plural(prompt, 'token')}, and read the rest${time}.`,
      ],
    };
  },
};
