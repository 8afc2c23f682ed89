/** Brings a model back to a position of a turn by its token IDs, which is exact. */
import { type Option, optionsOf } from '../../../backends/backend';
import { isFailure } from '../../../base/failure';
import type { JsonObject } from '../../../base/json';
import { distortingSettings, samplerOdds } from '../../../turn/sampler';
import type { AskedTurn } from '../../asked-turn';
import { characterStart, continueText, lastingSettings, ownSampler } from '../../continue';
import { byteText } from '../../gap-fit';
import type { FaultAtToken } from './fault';
import type { Odds, WayOn } from './way-on';

const NEGLIGIBLE = 1e-4;
const MAX_QUESTIONS = 40;

/** The sampler's own chances. Only the server knows them where penalties are on; nothing if it does not say. */
async function chances(
  asked: AskedTurn,
  ids: number[],
  settings: JsonObject,
): Promise<[Option, number][] | undefined> {
  const { model } = asked;
  if (distortingSettings(settings).length > 0) {
    const steps = await model
      .complete(ids, { ...settings, max_tokens: 1, post_sampling_probs: true })
      .catch((error: unknown) => {
        if (isFailure(error, 'server-refused')) return [];
        throw error;
      });
    const step = steps.find(({ afterSampler }) => afterSampler);
    return step && optionsOf(step.tokens[0]).map((option) => [option, Math.exp(option.logprob)]);
  }
  const options = await model.optionsAfter(ids);
  const probabilities = options.map(({ logprob }) => Math.exp(logprob));
  // The fork is not sent the turn's order of samplers.
  const samplers = asked.evidence.requestBody?.samplers;
  const odds = samplerOdds(probabilities, { samplers, ...settings });
  if (odds === null) return undefined;
  return options.map((option, rank) => [option, odds[rank] ?? 0]);
}

/** Sums the chances of all the ways to spell the fault after `ids`. Nothing where it cannot tell. */
async function faultOdds(
  asked: AskedTurn,
  fault: FaultAtToken,
  ids: number[],
  settings: JsonObject,
): Promise<Odds | undefined> {
  const open = [{ ids, text: '', chance: 1 }];
  let odds = 0;
  for (let count = 0; count < MAX_QUESTIONS; count++) {
    const path = open.sort((a, b) => a.chance - b.chance).pop();
    if (path === undefined) break;
    const next = await chances(asked, path.ids, settings);
    if (next === undefined) return undefined;
    for (const [{ id, piece }, share] of next) {
      const chance = path.chance * share;
      if (chance < NEGLIGIBLE) continue;
      const text = path.text + byteText(piece.length > 0 ? piece : ((await asked.model.spell(id)) ?? ''));
      const faulty = fault.judge(text);
      if (faulty) odds += chance;
      if (faulty === null) open.push({ ids: [...path.ids, id], text, chance });
    }
  }
  const unexplored = open.reduce((sum, { chance }) => sum + chance, 0);
  if (unexplored > Math.max(odds, 10 * NEGLIGIBLE)) return undefined;
  return { least: odds, most: odds };
}

function unsentSetting(asked: AskedTurn): string | undefined {
  const { turn, evidence } = asked;
  const distorting = distortingSettings(turn.settings);
  const sent = ownSampler(asked);
  const unsent = distorting.find((name) => sent[name] === undefined);
  // Without penalties the odds are computed here, in the turn's own order of samplers.
  if (unsent !== undefined || distorting.length === 0) return unsent;
  return lastingSettings(turn, evidence.requestBody).find(
    (name) =>
      name === 'samplers' || (name === 'dry_sequence_breakers' && distorting.includes('dry_multiplier')),
  );
}

/** The IDs before `token` must be known. Throws unless the server gives the recorded probabilities there. */
export async function fromIds(asked: AskedTurn, token: number): Promise<WayOn> {
  const { turn, evidence, dialect } = asked;
  const start = characterStart(asked, token);
  const ids = asked.idsBefore(start);
  await asked.confirmServer(ids);
  const ends = [turn.server?.eosToken, ...(dialect?.endOfTurn ?? [])];
  return {
    start,
    mayHaveGrammar: evidence.mayHaveGrammar && !['none', 'waiting'].includes(turn.tokens.at(start).state),
    ownSampler: ownSampler(asked),
    unsent: unsentSetting(asked),
    favourite: evidence.reply.postSampling ? undefined : (await asked.model.optionsAfter(ids))[0],
    async write(settings, length) {
      const text = await continueText(asked, ids, [], settings, length);
      return { text, ended: ends.some((end) => end && text.endsWith(end)) };
    },
    odds: (fault, settings) => faultOdds(asked, fault, ids, settings),
  };
}
