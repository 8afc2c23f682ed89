/** `/slots` names no completion, so the slot that ran a turn has to be recognised. */
import { asArray, asCount, asObject, asString, isDefined, type JsonObject } from '../../base/json';
import { askJson, forModel, type Upstream } from '../client';
import { isFixedSeed } from '../../turn/sampler';
import { comparable } from '../../turn/spelled-prompt';

export interface Slot {
  settings: JsonObject;
  task?: number;
  /** Stock mainline keeps it to itself, like the grammar. */
  prompt?: string;
  /** The reply so far, before any parser. */
  generated?: string;
  busy: boolean;
}

/** The slots that have run a task. Mainline nests the settings, and the fork does not. */
export async function readSlots(
  upstream: Upstream,
  model: string | undefined,
  signal: AbortSignal,
): Promise<Slot[]> {
  const slots = asArray(await askJson(upstream, forModel('/slots', model), signal));
  return slots
    .map(asObject)
    .filter(isDefined)
    .map((slot) => ({
      settings: asObject(slot.params) ?? slot,
      task: asCount(slot.id_task),
      prompt: asString(slot.prompt),
      generated: asString(slot.generated),
      busy: slot.is_processing === true,
    }))
    .filter((slot) => slot.settings.seed !== undefined);
}

export interface SlotClues {
  /** The request as the server got it. */
  request: JsonObject;
  /** The seed was drawn for this turn, so no other has it. */
  uniqueSeed: boolean;
  /** The request is Tokenscope's own, which sends one at a time. */
  own?: boolean;
  /** Requests with the same seed that ran at the same time, and so may have taken over the slot. */
  rivals: readonly JsonObject[];
  bosToken?: string;
  /** The prompt that the template makes of this turn's request, or of a rival's. */
  prompt(rival?: JsonObject): Promise<string | undefined>;
}

const ECHOED_NUMBERS = ['temperature', 'top_k', 'top_p', 'min_p'];
export const GRAMMAR_FIELDS = [
  'tools',
  'tool_choice',
  'parallel_tool_calls',
  'response_format',
  'json_schema',
  'grammar',
  'grammar_lazy',
  'grammar_triggers',
];

function differ(a: JsonObject, b: JsonObject, keys: readonly string[]): boolean {
  return keys.some((key) => JSON.stringify(a[key]) !== JSON.stringify(b[key]));
}

function contradicts({ settings }: Slot, request: JsonObject): boolean {
  if (isFixedSeed(settings.seed) && isFixedSeed(request.seed) && settings.seed !== request.seed >>> 0) {
    return true;
  }
  if (typeof settings.stream === 'boolean' && settings.stream !== (request.stream === true)) return true;
  return ECHOED_NUMBERS.some((key) => {
    const [asked, used] = [request[key], settings[key]];
    // The server keeps them in single precision.
    return typeof asked === 'number' && typeof used === 'number' && Math.abs(asked - used) > 1e-4;
  });
}

/** A slot's prompt may be spelled back from tokens, which adds the start token, and adds or drops spaces. */
function bare(prompt: string, bosToken = ''): string {
  const text = prompt.trimStart();
  return comparable(text.startsWith(bosToken) ? text.slice(bosToken.length) : text);
}

export function hasPrompt(slot: Slot, prompt: string, bosToken?: string): boolean {
  return bare(slot.prompt ?? '', bosToken) === bare(prompt, bosToken);
}

function agreed(slots: Slot[], keys: readonly string[]): Slot | undefined {
  const [first] = slots;
  return first && !slots.some((slot) => differ(slot.settings, first.settings, keys)) ? first : undefined;
}

/** Gives no slot sooner than one that may be another turn's. */
export async function findSlot(slots: Slot[], clues: SlotClues): Promise<Slot | undefined> {
  const { request, rivals, bosToken } = clues;
  const hasSeed = (slot: Slot): boolean =>
    isFixedSeed(request.seed) && slot.settings.seed === request.seed >>> 0;
  const seeded = slots.filter(hasSeed);
  if (clues.uniqueSeed && seeded.length === 1) return seeded[0];
  // Trials use a seed again with other settings, and a gateway may change those, so only the order tells.
  const newest = seeded.find(({ task = -1 }) => slots.every((other) => (other.task ?? Infinity) <= task));
  if (clues.own && rivals.length === 0 && newest) return newest;

  if (slots.every((slot) => slot.prompt === undefined)) {
    const fitting = seeded.filter((slot) => !contradicts(slot, request));
    return rivals.length > 0 ? undefined : agreed(fitting, Object.keys(fitting[0]?.settings ?? {}));
  }

  const prompt = await clues.prompt();
  const looksAlike = (rival: JsonObject): boolean =>
    !differ(rival, request, ['messages', 'prompt']) && differ(rival, request, GRAMMAR_FIELDS);
  if (prompt === undefined) return undefined;
  for (const rival of rivals.filter(looksAlike)) {
    if (comparable((await clues.prompt(rival)) ?? '') === comparable(prompt)) return undefined;
  }
  const fitting = slots.filter((slot) => hasPrompt(slot, prompt, bosToken) && !contradicts(slot, request));
  const closest = fitting.some(hasSeed) ? fitting.filter(hasSeed) : fitting;
  const slot = agreed(closest, [...GRAMMAR_FIELDS, ...ECHOED_NUMBERS]);
  // Runs of one request share their grammar, but each has a reply of its own.
  const isOnlyRun = closest.length === 1 && rivals.every((rival) => differ(rival, request, ['messages']));
  return slot?.generated === undefined || isOnlyRun ? slot : { ...slot, generated: undefined };
}
