/** Lets the model go on from a position, with no grammar. */
import { NEUTRAL_SETTINGS } from '../turn/sampler';
import type { JsonObject } from '../base/json';
import { pieceBytes, pieceLabel } from '../trace/piece';
import type { AskedTurn } from './asked-turn';
import { capabilitiesOf } from '../trace/capabilities';
import type { AnalysedTurn } from '../turn/types';

const SCALAR_SETTING =
  /^(?:seed|temperature|top_[kp]|top_n_sigma|min_p|min_keep|typical_p|tfs_z|ignore_eos|penalize_nl|repeat_last_n|(?:repeat|presence|frequency)_penalty|(?:dry|xtc|dynatemp|adaptive)_\w+|mirostat\w*)$/;
const LIST_SETTINGS = ['samplers', 'dry_sequence_breakers', 'logit_bias'];
const LONGEST_CHARACTER = 4;

export const GREEDY: JsonObject = { ...NEUTRAL_SETTINGS, temperature: 0, ignore_eos: false };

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

export function scalarSampler(settings: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(settings).filter(
      ([name, value]) => SCALAR_SETTING.test(name) && typeof value !== 'object',
    ),
  );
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
  const { model, evidence, dialect, turn } = asked;
  const all = [...ids];
  let bytes = Buffer.alloc(0);
  const take = async (id: number): Promise<void> => {
    all.push(id);
    const piece = evidence.log.vocabulary.pieceOf(id) ?? (await model.spell(id));
    bytes = Buffer.concat([bytes, pieceBytes(piece ?? '')]);
  };
  for (const id of chosen) await take(id);
  // Servers refuse to go on from inside a character.
  for (let step = 1; step < LONGEST_CHARACTER && bytes.toString().endsWith('\uFFFD'); step++) {
    const [best] = await model.optionsAfter(all);
    if (best) await take(best.id);
  }
  let text = bytes.toString();
  if ([turn.server?.eosToken, ...(dialect?.endOfTurn ?? [])].includes(text)) return text;
  for (const step of await model.complete(all, { ...settings, max_tokens: length, logprobs: 1 })) {
    const id = step.tokens.at(-1)?.id ?? null;
    text += step.text === '' && id !== null ? pieceLabel((await model.spell(id)) ?? '') : step.text;
  }
  return text;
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
