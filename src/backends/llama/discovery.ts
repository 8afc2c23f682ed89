/** Finds a turn's grammar, settings and prompt with one look at `/slots`. */
import { asObject, asString, type JsonObject } from '../../base/json';
import type { NoteRecord, TraceRecord } from '../../trace/records';
import { generationSettingsRecords } from '../../apis/generation-settings';
import { hasMedia } from '../../apis/request';
import { askJson, describeFailure, forModel } from '../client';
import type { Asking } from './control-tokens';
import { askGenerationPrompt, lacksGenerationPrompt } from './generation-prompt';
import { findSlot, type Slot } from './slots';

export interface Discovery {
  /** The request as the server runs it: a chat request, or a raw one. */
  request: JsonObject;
  /** Its bytes. Absent where `request` is a conversion from another API. */
  body?: Buffer;
  bosToken?: string;
  uniqueSeed: boolean;
  rivals: readonly JsonObject[];
}

const REBUILT_PROMPT: NoteRecord = {
  type: 'note',
  code: 'prompt-rebuilt',
  message:
    'The server does not show this turn’s prompt. The one here is its template applied to the same ' +
    'conversation as a chat request, and may differ in details.',
};

async function promptOf(
  request: JsonObject,
  body: Buffer | undefined,
  asking: Asking,
): Promise<string | undefined> {
  // Templating such a request would make the server fetch and decode its media again.
  if (hasMedia(request)) return undefined;
  if (request.messages === undefined) return asString(request.prompt);
  const target = forModel('/apply-template', asking.model);
  const answer = await askJson(asking.upstream, target, asking.signal, body ?? JSON.stringify(request));
  return asString(asObject(answer)?.prompt);
}

async function slotRecords({ settings }: Slot, request: JsonObject, asking: Asking): Promise<TraceRecord[]> {
  const records = generationSettingsRecords(settings, 'slots', request);
  const grammar = records.find((record) => record.type === 'grammar');
  if (grammar === undefined || !lacksGenerationPrompt(grammar, settings, request)) return records;
  const others = records.filter((record) => record !== grammar);
  try {
    return [...others, { ...grammar, generationPrompt: await askGenerationPrompt(request, asking) }];
  } catch (error) {
    const message = `The grammar is left out, as /apply-template did not show where the reply enters it. ${describeFailure(error)}`;
    return [...others, { type: 'note', code: 'slots-unavailable', message }];
  }
}

async function fromSlots(
  turn: Discovery,
  look: Promise<Slot[]>,
  prompt: (rival?: JsonObject) => Promise<string | undefined>,
  asking: Asking,
): Promise<TraceRecord[]> {
  try {
    const slots = await look;
    const slot = await findSlot(slots, { ...turn, prompt });
    if (slot !== undefined) {
      const records = await slotRecords(slot, turn.request, asking);
      return slot.prompt === undefined ? records : [...records, { type: 'prompt', text: slot.prompt }];
    }
    if (slots.every(({ settings }) => settings.grammar === undefined)) return [];
    const message = 'No slot could be told to be this turn’s, so no grammar was taken from /slots.';
    return [{ type: 'note', code: 'slot-ambiguous', message }];
  } catch (error) {
    const message = `The grammar could not be read from /slots. ${describeFailure(error)}`;
    return [{ type: 'note', code: 'slots-unavailable', message }];
  }
}

/** `look` is the answer of `/slots`. Never rejects: what went wrong becomes a note. */
export async function discoverGrammar(
  turn: Discovery,
  look: Promise<Slot[]>,
  asking: Asking,
): Promise<TraceRecord[]> {
  let own: Promise<string | undefined> | undefined;
  const prompt = (rival?: JsonObject): Promise<string | undefined> =>
    rival ? promptOf(rival, undefined, asking) : (own ??= promptOf(turn.request, turn.body, asking));
  const records = await fromSlots(turn, look, prompt, asking);
  if (records.some(({ type }) => type === 'prompt')) return records;
  const text = await prompt().catch(() => undefined);
  if (text === undefined) return records;
  return [...records, { type: 'prompt', text }, ...(turn.body === undefined ? [REBUILT_PROMPT] : [])];
}
