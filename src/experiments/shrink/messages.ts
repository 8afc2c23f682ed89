/** The conversation of a chat, Messages or Responses request, and what can go from it. */
import { isDefined } from '../../base/json';
import { itemsOf, member, type Node, type Removable, textAt } from './tree';

type Speaker = 'system' | 'user' | 'assistant' | 'tool';

const CALL = /^tool_use$|_call$/;
const RESULT = /^tool_result$|_call_output$/;

const typeOf = (node: Node): string => textAt(node, 'type') ?? '';
const blocksOf = (message: Node): Node[] => itemsOf(member(message, 'content'));
const isResult = (node: Node): boolean =>
  RESULT.test(typeOf(node)) || ['tool', 'function'].includes(textAt(node, 'role') ?? '');

export function messagesOf(root: Node): Node[] {
  return itemsOf(member(root, 'messages') ?? member(root, 'input'));
}

function speakerOf(message: Node): Speaker {
  if (isResult(message) || blocksOf(message).some(isResult)) return 'tool';
  const role = textAt(message, 'role');
  if (role === 'system' || role === 'developer') return 'system';
  return role === 'user' ? 'user' : 'assistant';
}

function callsIn(message: Node): Node[] {
  return [
    ...itemsOf(member(message, 'tool_calls')),
    ...[member(message, 'function_call')].filter(isDefined),
    ...[message, ...blocksOf(message)].filter((node) => CALL.test(typeOf(node))),
  ];
}

/** Each call with its result, or alone if it has none. IDs may recur in later replies, or be missing. */
function pairsOf(root: Node): Node[][] {
  const idOf = (node: Node): string | undefined =>
    ['call_id', 'tool_call_id', 'tool_use_id', 'id'].map((key) => textAt(node, key)).find(isDefined);
  const pairs: [Node, ...Node[]][] = [];
  for (const message of messagesOf(root)) {
    for (const call of callsIn(message)) pairs.push([call]);
    for (const result of [message, ...blocksOf(message)].filter(isResult)) {
      const id = idOf(result);
      const open = pairs.filter((pair) => pair.length === 1);
      (id === undefined ? open[0] : open.findLast(([call]) => idOf(call) === id))?.push(result);
    }
  }
  return pairs;
}

/** Runs of messages, each from one at which `starts` holds. */
function runsOf(root: Node, starts: (speaker: Speaker, previous?: Speaker) => boolean): Removable[] {
  const runs: { nodes: Node[] }[] = [];
  let previous: Speaker | undefined;
  for (const message of messagesOf(root)) {
    const speaker = speakerOf(message);
    if (speaker === 'system') continue;
    if (starts(speaker, previous)) runs.push({ nodes: [] });
    runs.at(-1)?.nodes.push(message);
    previous = speaker;
  }
  return runs;
}

/** A reply with all that answers it. Any of these can go, and the roles still take turns. */
export function replies(root: Node): Removable[] {
  return runsOf(root, (speaker, previous) => speaker === 'assistant' && previous !== 'assistant');
}

/** A user's message with all up to the next, which lets the first one go. */
export function exchanges(root: Node): Removable[] {
  return runsOf(root, (speaker) => speaker === 'user');
}

/** System prompts, one of several calls, reasoning, images and other blocks, and the arguments of earlier calls. */
export function messageParts(root: Node): Removable[] {
  const pairs = new Map(pairsOf(root).map((pair) => [pair[0], pair]));
  const alone = (nodes: (Node | undefined)[]): Node[][] => nodes.filter(isDefined).map((node) => [node]);
  const ofCall = (call: Node): Node[][] => {
    const values =
      member(call, 'function', 'arguments') ?? member(call, 'arguments') ?? member(call, 'input');
    return [pairs.get(call) ?? [call], ...alone(values?.children ?? [])];
  };
  const ofMessage = (message: Node): Node[][] => {
    const calls = callsIn(message);
    return [
      ...alone(calls.length === 0 && speakerOf(message) !== 'tool' ? [message] : []),
      ...alone(['reasoning_content', 'reasoning', 'thinking', 'images'].map((key) => member(message, key))),
      ...alone(blocksOf(message).filter((block) => !isResult(block) && !calls.includes(block))),
      ...calls.flatMap(ofCall),
    ];
  };
  const system = member(root, 'system');
  return [
    ...alone([system, ...itemsOf(system), member(root, 'instructions')]),
    ...messagesOf(root).flatMap(ofMessage),
  ].map((nodes) => ({ nodes }));
}

/** What a server or a strict template could refuse. A cut may add none of these. */
export function messageProblems(root: Node): string[] {
  const messages = messagesOf(root);
  const spoken = messages.filter((message) => speakerOf(message) !== 'system');
  // In the Responses API, one reply is several items, of which only the text has a role.
  const roles = spoken.map((message) => textAt(message, 'role'));
  const speakers = spoken.map(speakerOf);
  const paired = new Set(
    pairsOf(root)
      .filter((pair) => pair.length > 1)
      .flat(),
  );
  const isEmpty = (message: Node): boolean =>
    textAt(message, 'role') !== undefined &&
    callsIn(message).length === 0 &&
    blocksOf(message).length === 0 &&
    !textAt(message, 'content');
  const problems = {
    'no messages': spoken.length === 0,
    'does not start with the user': speakers[0] !== 'user',
    'ends with the assistant': speakers.at(-1) === 'assistant',
    'does not end with the assistant': speakers.at(-1) !== 'assistant',
    'two of the user in a row': roles.some((role, at) => role === 'user' && roles[at + 1] === role),
    'two of the assistant in a row': roles.some((role, at) => role === 'assistant' && roles[at + 1] === role),
    'the user follows a result': speakers.some((one, at) => one === 'tool' && speakers[at + 1] === 'user'),
    'reasoning that leads to nothing': spoken.some(
      (item, at) => typeOf(item) === 'reasoning' && speakers[at + 1] !== 'assistant',
    ),
    'an empty message': messages.some(isEmpty),
    'a call with no result': messages.flatMap(callsIn).some((call) => !paired.has(call)),
    'a result with no call': messages
      .flatMap((message) => [message, ...blocksOf(message)])
      .some((node) => isResult(node) && !paired.has(node)),
  };
  return Object.entries(problems).flatMap(([problem, holds]) => (holds ? [problem] : []));
}
