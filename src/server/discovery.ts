/** Finds a turn's grammar, settings and prompt with one look at `/slots`. */
import { asObject, asString, type JsonObject } from '../trace/json';
import type { TraceRecord } from '../trace/records';
import { generationSettingsRecords } from '../wire/generation-settings';
import { askJson, describeFailure, forModel, type Upstream } from './client';
import type { ServerFacts } from './facts';
import { findSlot, readSlots } from './slots';

export interface Discovery {
  upstream: Upstream;
  facts: ServerFacts;
  /** The request as the server got it, parsed and in bytes. */
  request: JsonObject;
  body: Buffer;
  uniqueSeed: boolean;
  rivals: readonly JsonObject[];
}

/** Never rejects: what went wrong becomes a note. */
export async function discoverGrammar(turn: Discovery, signal: AbortSignal): Promise<TraceRecord[]> {
  const { upstream, facts, request } = turn;
  const model = facts.router ? asString(request.model) : undefined;
  const prompt = async (rival?: JsonObject): Promise<string | undefined> => {
    const body = rival === undefined ? turn.body : JSON.stringify(rival);
    return asString(
      asObject(await askJson(upstream, forModel('/apply-template', model), signal, body))?.prompt,
    );
  };
  try {
    const slots = await readSlots(upstream, model, signal);
    const slot = await findSlot(slots, { ...turn, bosToken: facts.bosToken, prompt });
    if (slot !== undefined) {
      const records = generationSettingsRecords(slot.settings, 'slots', request);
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
