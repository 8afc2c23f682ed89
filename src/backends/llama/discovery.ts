/** Finds a turn's grammar, settings and prompt with one look at `/slots`. */
import { asArray, asObject, asString, type JsonObject } from '../../base/json';
import type { NoteRecord, TraceRecord } from '../../trace/records';
import { generationSettingsRecords } from '../../apis/generation-settings';
import { hasMedia } from '../../apis/request';
import { mayLoseSpaces, withStampOf } from '../../turn/spelled-prompt';
import { askJson, describeFailure, forModel } from '../client';
import type { VocabularySource } from './control-tokens';
import { askGenerationPrompt, lacksGenerationPrompt } from './generation-prompt';
import { findSlot, hasPrompt, type Slot } from './slots';

export interface Discovery {
  /** The request as the server runs it: a chat request, or a raw one. */
  request: JsonObject;
  body: Buffer | string;
  /** The agent used another API, whose replies have only text. */
  converted: boolean;
  bosToken?: string;
  uniqueSeed: boolean;
  /** No agent waits for the reply. */
  own: boolean;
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
  body: Buffer | string | undefined,
  asking: VocabularySource,
): Promise<string | undefined> {
  // Templating such a request would make the server fetch and decode its media again.
  if (hasMedia(request)) return undefined;
  if (request.messages === undefined) return asString(request.prompt);
  const target = forModel('/apply-template', asking.model);
  const answer = await askJson(asking.upstream, target, asking.signal, body ?? JSON.stringify(request));
  return asString(asObject(answer)?.prompt);
}

async function slotRecords(
  { settings }: Slot,
  request: JsonObject,
  asking: VocabularySource,
): Promise<TraceRecord[]> {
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

type Prompter = (rival?: JsonObject) => Promise<string | undefined>;

export interface Discovered {
  records: TraceRecord[];
  slot?: Slot;
}

async function fromSlots(
  turn: Discovery,
  look: Promise<Slot[]>,
  prompt: Prompter,
  asking: VocabularySource,
): Promise<Discovered> {
  try {
    const slots = await look;
    const slot = await findSlot(slots, { ...turn, prompt });
    if (slot !== undefined) return { slot, records: await slotRecords(slot, turn.request, asking) };
    if (slots.every(({ settings }) => settings.grammar === undefined)) return { records: [] };
    const message = 'No slot could be told to be this turn’s, so no grammar was taken from /slots.';
    return { records: [{ type: 'note', code: 'slot-ambiguous', message }] };
  } catch (error) {
    const message = `The grammar could not be read from /slots. ${describeFailure(error)}`;
    return { records: [{ type: 'note', code: 'slots-unavailable', message }] };
  }
}

/** The template's own output has every space, so it is taken unless the slot shows another prompt. */
function promptRecords(turn: Discovery, rendered: string | undefined, slot?: Slot): TraceRecord[] {
  if (slot?.prompt === undefined) {
    if (rendered === undefined) return [];
    return [{ type: 'prompt', text: rendered, rendered: true }, ...(turn.converted ? [REBUILT_PROMPT] : [])];
  }
  return rendered !== undefined && hasPrompt(slot, rendered, turn.bosToken)
    ? [{ type: 'prompt', text: withStampOf(slot.prompt, rendered), rendered: true }]
    : [{ type: 'prompt', text: slot.prompt }];
}

/** For a turn whose frames show all but the spaces of its prompt. Never rejects. */
export async function discoverPrompt(turn: Discovery, asking: VocabularySource): Promise<TraceRecord[]> {
  if (!mayLoseSpaces(turn.request)) return [];
  return promptRecords(turn, await promptOf(turn.request, turn.body, asking).catch(() => undefined));
}

/** Adds its length in tokens to a prompt that may be too long for the context. Never rejects. */
export async function withTokenCount(
  record: TraceRecord,
  size: number,
  asking: VocabularySource,
): Promise<TraceRecord> {
  if (record.type !== 'prompt' || Buffer.byteLength(record.text) < size) return record;
  const body = JSON.stringify({ content: record.text, add_special: true });
  const target = forModel('/tokenize', asking.model);
  const answer = await askJson(asking.upstream, target, asking.signal, body).catch(() => undefined);
  return { ...record, tokens: asArray(asObject(answer)?.tokens).length || undefined };
}

export interface DiscoveredGrammar extends Discovered {
  /** Has the server template the request, unless that was needed to find the slot. Never rejects. */
  askPrompt(asking: VocabularySource): Promise<TraceRecord[]>;
}

/** `look` is the answer of `/slots`. Never rejects: what went wrong becomes a note. */
export async function discoverGrammar(
  turn: Discovery,
  look: Promise<Slot[]>,
  asking: VocabularySource,
): Promise<DiscoveredGrammar> {
  let own: Promise<string | undefined> | undefined;
  const prompt: Prompter = (rival) =>
    rival ? promptOf(rival, undefined, asking) : (own ??= promptOf(turn.request, turn.body, asking));
  const { records, slot } = await fromSlots(turn, look, prompt, asking);
  const askPrompt = async (later: VocabularySource): Promise<TraceRecord[]> => {
    const rendered = await (own ?? promptOf(turn.request, turn.body, later)).catch(() => undefined);
    return promptRecords(turn, rendered, slot);
  };
  return { slot, records, askPrompt };
}
