/**
 * What is known of a conversation, carried from one of its requests to the next. Each request repeats the history, so
 * work on all of it for every turn would grow with the square of the turns.
 */
import type { Message } from './api';

/** The latest request of one conversation. What is carried for it is dropped with it. */
export interface ConversationThread {
  messages: readonly Message[];
  characters: number;
}

/** An agent with its subagents and side requests. The latest thread is kept whatever its size. */
const MAX_THREADS = 8;
const MAX_CHARACTERS = 16 * 2 ** 20;

/** The latest first. */
let threads: ConversationThread[] = [];

export function isSystem({ role }: Pick<Message, 'role'>): boolean {
  return role === 'system' || role === 'developer';
}

/** How many messages the system prompt has. */
export function promptLength(messages: readonly Message[]): number {
  const at = messages.findIndex((message) => !isSystem(message));
  return at === -1 ? messages.length : at;
}

function isSame(a: Message, b: Message | undefined): boolean {
  if (a === b || b === undefined) return a === b;
  return (
    a.role === b.role &&
    a.callId === b.callId &&
    a.failed === b.failed &&
    a.hasMedia === b.hasMedia &&
    a.text === b.text &&
    a.reasoning === b.reasoning &&
    a.calls.length === b.calls.length &&
    a.calls.every(({ id, name, arguments: text }, at) => {
      const other = b.calls[at];
      return id === other?.id && name === other.name && text === other.arguments;
    })
  );
}

function sizeOf({ text, reasoning, calls }: Message): number {
  return calls.reduce((sum, call) => sum + call.arguments.length, text.length + reasoning.length + 100);
}

/** How many messages after the system prompt, which may hold a clock, two requests have in common. */
function sharedLength(known: readonly Message[], read: readonly Message[]): number {
  const [from, lead] = [promptLength(known), promptLength(read)];
  let length = 0;
  for (let next = read[lead]; next && isSame(next, known[from + length]); next = read[lead + length])
    length++;
  return length;
}

function keyOf({ role, callId, text, calls }: Message): string {
  return `${role} ${callId || (calls[0]?.id ?? '')} ${text.length} ${text.slice(0, 40)}`;
}

/** The request's thread, in which a message that was seen before is the same object again. */
export function threadOf(read: readonly Message[]): ConversationThread {
  const lengths = threads.map(({ messages }) => sharedLength(messages, read));
  const shared = Math.max(0, ...lengths);
  const nearest = threads[shared > 0 ? lengths.indexOf(shared) : 0];
  const known = nearest?.messages ?? [];
  const [from, lead] = [promptLength(known), promptLength(read)];
  // An agent that trims old results, or drops the oldest messages, still sends most of the others.
  const others = known.slice(0, from).concat(known.slice(from + shared));
  const byKey = new Map(others.map((message) => [keyOf(message), message]));
  const reused = (message: Message): Message => {
    const old = byKey.get(keyOf(message));
    return old && isSame(message, old) ? old : message;
  };
  const [prompt, rest] = [read.slice(0, lead).map(reused), read.slice(lead + shared).map(reused)];
  const total = (messages: Message[]): number => messages.reduce((sum, message) => sum + sizeOf(message), 0);
  const latest: ConversationThread = {
    messages: prompt.concat(known.slice(from, from + shared), rest),
    characters: (nearest?.characters ?? 0) - total(others) + total(prompt) + total(rest),
  };
  // A side request that only starts alike must not undo what is carried for the conversation.
  const goesOn = nearest !== undefined && shared > 0 && 2 * shared >= known.length - from;
  const thread = goesOn ? Object.assign(nearest, latest) : latest;
  let room = MAX_CHARACTERS - thread.characters;
  const kept = threads.filter((other) => other !== thread && (room -= other.characters) >= 0);
  threads = [thread, ...kept].slice(0, MAX_THREADS);
  return thread;
}

/** Takes in a list's items in order, and gives up the last again. */
export interface Ledger<Item> {
  push(item: Item): void;
  pop(item: Item): void;
}

/**
 * Gives a thread's ledger, brought to `items` by undoing and adding only what differs from the last time. So turns may be
 * read in either direction. It holds until the next call: ask again after an `await`.
 */
export function carried<Item, Kept extends Ledger<Item>>(
  make: () => Kept,
): (thread: ConversationThread, items: readonly Item[]) => Kept {
  const kept = new WeakMap<ConversationThread, { items: readonly Item[]; ledger: Kept }>();
  return (thread, items) => {
    const last = kept.get(thread);
    if (last?.items === items) return last.ledger;
    const before = last?.items ?? [];
    let shared = 0;
    while (shared < items.length && items[shared] === before[shared]) shared++;
    const ledger = last && shared > 0 ? last.ledger : make();
    // A ledger that fails half-way must not be used again.
    kept.delete(thread);
    if (shared > 0) for (const item of before.slice(shared).reverse()) ledger.pop(item);
    for (const item of items.slice(shared)) ledger.push(item);
    kept.set(thread, { items, ledger });
    return ledger;
  };
}

/** Like `reduce`, carried. `step` must leave the state that it is given as it is. */
export function carriedFold<Item, State>(
  first: State,
  step: (state: State, item: Item) => State,
): (thread: ConversationThread, items: readonly Item[]) => State {
  const ledgerOf = carried(() => {
    const states = [first];
    const last = (): State => states.at(-1) as State;
    return { last, push: (item: Item) => states.push(step(last(), item)), pop: () => states.pop() };
  });
  return (thread, items) => ledgerOf(thread, items).last();
}

/** Works out something about a message or an utterance once, for all the requests that hold it. */
export function once<Item extends object, Value>(work: (item: Item) => Value): (item: Item) => Value {
  const known = new WeakMap<Item, Value>();
  return (item) => {
    let value = known.get(item);
    if (value === undefined) known.set(item, (value = work(item)));
    return value;
  };
}

/** Like `flatMap`, carried. The same item gives the same objects in every request. */
export function carriedList<Item extends object, Part>(
  partsOf: (item: Item) => readonly Part[],
): (thread: ConversationThread, items: readonly Item[]) => Part[] {
  const known = once(partsOf);
  const ledgerOf = carried(() => {
    const parts: Part[] = [];
    return {
      parts,
      push: (item: Item) => known(item).forEach((part) => parts.push(part)),
      pop: (item: Item) => (parts.length -= known(item).length),
    };
  });
  return (thread, items) => ledgerOf(thread, items).parts.slice();
}
