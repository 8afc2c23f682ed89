/** Finds the part of a request that its server refuses, and the smallest rewrite with which it takes it. */
import { readTools } from '../../../apis/api';
import { keywordsOf, PLAIN_KEYWORDS } from '../../../apis/schema-keywords';
import { asArray, asObject, asString, type JsonObject } from '../../../base/json';
import { quote } from '../../../base/quote';
import { toolLabel } from '../../../hooks/rewrite';
import type { HookSpec } from '../../../trace/fix';
import { CONVERSATION_FIELDS } from '../../../view/fixes';
import { fewest, shortest } from './halving';
import type { RefusalProbe } from './probe';

export interface Culprit {
  /** Such as "message 3 of 5 (`system`)". */
  name: string;
  /** Absent where no rewrite gets the request taken. */
  hooks?: HookSpec[];
}

/** Without one of these there is no request, or none whose reply the agent can read. */
const BASIC_FIELDS = ['model', 'stream', 'max_tokens'];
const OF_MESSAGES: readonly HookSpec[] = [
  { hook: 'system-as-user' },
  { hook: 'join-messages' },
  { hook: 'plain-call-ids' },
  { hook: 'empty-broken-arguments' },
];

const listed = (names: readonly string[]): string => names.map((name) => quote(name)).join(' and ');

/** The fewest of `items` whose hooks get the request taken; nothing if all of them together do not. */
async function fewestToCure<T>(
  probe: RefusalProbe,
  items: readonly T[],
  hooksOf: (some: readonly T[]) => HookSpec[],
): Promise<T[] | undefined> {
  const cures = async (some: readonly T[]): Promise<boolean> =>
    some.length > 0 && probe.isTaken(hooksOf(some));
  return (await cures(items)) ? fewest(items, cures) : undefined;
}

async function inMessages(probe: RefusalProbe): Promise<Culprit> {
  const field = probe.historyField;
  const messages = asArray(probe.fields[field]);
  const roleAt = (length: number): string => {
    const sent = asObject(messages[length - 1]);
    return asString(sent?.role ?? sent?.type) ?? '';
  };
  const length = await shortest(messages.length, (count) =>
    probe.isRefused((request) => ({
      ...request,
      // A template wants a message of the user's, and a server takes a last one of the assistant's for the start of the reply.
      [field]: [
        ...messages.slice(0, count),
        ...(['user', 'tool'].includes(roleAt(count)) ? [] : probe.greeting),
      ],
    })),
  );
  return {
    name: `message ${length} of ${messages.length} (${quote(roleAt(length))})`,
    hooks: await fewestToCure(probe, OF_MESSAGES, (some) => [...some]),
  };
}

/** `isRefusedWith` asks with just these tools, and none of the conversation. */
async function inTools(
  probe: RefusalProbe,
  isRefusedWith: (tools: readonly unknown[]) => Promise<boolean>,
): Promise<Culprit> {
  const all = asArray(probe.fields.tools);
  const [first] = await fewest(all, async (some) => some.length > 0 && isRefusedWith(some));
  const tool = toolLabel(first);
  const keywordsIn = (tools: readonly unknown[]): string[] => [
    ...keywordsOf(readTools(tools).map(({ schema }) => schema)),
  ];
  const fancy = keywordsIn(all).filter((keyword) => !PLAIN_KEYWORDS.includes(keyword));
  const plain = keywordsIn([first]).filter((keyword) => ['enum', 'items', 'type'].includes(keyword));
  // The mildest first. A keyword goes from every schema only if another tool is refused for it too.
  for (const [keywords, only] of [
    [fancy.filter((keyword) => keywordsIn([first]).includes(keyword)), tool],
    [fancy, undefined],
    [plain, tool],
  ] as const) {
    const hooksOf = (some: readonly string[]): HookSpec[] => [
      { hook: 'drop-keywords', keywords: [...some], ...(only !== undefined && { tool: only }) },
    ];
    const found = await fewestToCure(probe, keywords, hooksOf);
    const where = `the schema of ${quote(tool)}${only === undefined ? ' and others' : ''}`;
    if (found) return { name: `${listed(found)} in ${where}`, hooks: hooksOf(found) };
  }
  const hooksOf = (tools: readonly string[]): HookSpec[] => [{ hook: 'drop-tools', tools: [...tools] }];
  const labels = [...new Set(all.map(toolLabel))];
  const dropped = await fewestToCure(probe, labels, hooksOf);
  // An agent can do nothing with no tool left.
  if (dropped?.length === labels.length)
    return { name: labels.length > 1 ? 'every tool' : `the tool ${quote(tool)}` };
  return { name: `the tool ${listed(dropped ?? [tool])}`, hooks: dropped && hooksOf(dropped) };
}

/** Nothing where the server refuses even a greeting. */
export async function findCulprit(probe: RefusalProbe): Promise<Culprit | undefined> {
  const basic = [...BASIC_FIELDS, probe.historyField];
  const optional = Object.keys(probe.fields).filter((name) => !basic.includes(name));
  const isRefusedWith = (names: readonly string[], more: JsonObject = {}): Promise<boolean> =>
    probe.isRefused((request) => ({
      ...Object.fromEntries(Object.entries(request).filter(([name]) => [...basic, ...names].includes(name))),
      [probe.historyField]: probe.greeting,
      ...more,
    }));
  if (!(await isRefusedWith(optional))) return inMessages(probe);
  const needed = await fewest(optional, isRefusedWith);
  if (needed.length === 0) return undefined;
  const others = needed.filter((name) => name !== 'tools');
  if (others.length === 0) return inTools(probe, (tools) => isRefusedWith(needed, { tools }));
  const hooksOf = (fields: readonly string[]): HookSpec[] => [{ hook: 'drop-fields', fields: [...fields] }];
  const dropped = await fewestToCure(
    probe,
    others.filter((name) => !CONVERSATION_FIELDS.includes(name)),
    hooksOf,
  );
  return { name: `the field ${listed(dropped ?? others)}`, hooks: dropped && hooksOf(dropped) };
}
