/** Lets the model go on from a position, with no grammar. */
import { scalarSampler } from '../turn/sampler';
import type { JsonObject } from '../base/json';
import { pieceBytes } from '../trace/piece';
import { writeOn } from '../backends/write-on';
import type { AskedTurn } from './asked-turn';
import { capabilitiesOf } from '../trace/capabilities';
import type { AnalysedTurn } from '../turn/types';

const LIST_SETTINGS = ['samplers', 'dry_sequence_breakers', 'logit_bias'];

/** The fork's slots keep some settings until a request replaces them, so an experiment must not send those. */
const LASTING = ['logit_bias', 'ignore_eos', 'samplers', 'dry_sequence_breakers'];

/** The names of those in `settings` that the turn's server may keep for later requests. */
export function lastingSettings(
  { server }: Pick<AnalysedTurn, 'server'>,
  settings: JsonObject = {},
): string[] {
  if (capabilitiesOf(server).has('forgets-settings')) return [];
  return LASTING.filter((name) => (settings[name] ?? false) !== false);
}

/** Lists are taken from the request, since servers report them in shapes that they do not accept. */
export function ownSampler({ turn, evidence }: AskedTurn): JsonObject {
  const scalars = Object.entries(scalarSampler(turn.settings));
  const all = [...scalars, ...LIST_SETTINGS.map((name) => [name, evidence.requestBody?.[name]] as const)];
  const lasting = lastingSettings(turn, Object.fromEntries(all));
  return Object.fromEntries(all.filter(([name]) => !lasting.includes(name)));
}

/** The first token of the character that this token is part of. */
export function characterStart({ turn: { tokens } }: AskedTurn, index: number): number {
  const continues = (at: number): boolean =>
    ((pieceBytes(tokens.at(at).piece ?? '')[0] ?? 0) & 0xc0) === 0x80;
  let start = index;
  while (start > 0 && continues(start)) start--;
  return start;
}

/** The text of `chosen`, which starts at a character, and of up to `length` tokens that the model adds. */
export async function continueText(
  asked: AskedTurn,
  ids: readonly number[],
  chosen: readonly number[],
  settings: JsonObject,
  length: number,
): Promise<string> {
  const pieces = await Promise.all(chosen.map(async (id) => ({ id, piece: await asked.spell(id) })));
  const { text, end } = await writeOn(asked.model, asked.turn, [ids, pieces], settings, length);
  return text + end;
}

/** What the turn holds around a position, for showing beside a continuation. */
export function happened(
  { tokens, text }: AnalysedTurn,
  index: number,
  length: number,
): { lead: string; text: string } {
  const { start } = tokens.at(index);
  const { end } = tokens.at(Math.min(index + length, tokens.count) - 1);
  return { lead: text.slice(Math.max(0, start - 60), start).toWellFormed(), text: text.slice(start, end) };
}
