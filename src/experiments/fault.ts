/** A finding's fault as a test on any continuation, and its chance under a sampler. */
import { distortingSettings, samplerOdds } from '../turn/sampler';
import type { AnalysedTurn, Finding, TokenDetail } from '../turn/types';
import { isFailure } from '../base/failure';
import type { JsonObject } from '../base/json';
import { byteText } from './gap-fit';
import { optionsOf, type Option } from '../backends/backend';
import type { AskedTurn } from './asked-turn';
import { ruleById } from '../rules/registry';

/** A long fault is judged by its start, since no long text is likely as a whole. */
const FAULT_TOKENS = 4;
const NEGLIGIBLE = 1e-4;
const MAX_QUESTIONS = 40;

/** A favourite such as `}}` starts with the emitted `}`, so only the text after that tells the two apart. */
function endOfFavourite({ candidates: [favourite], piece, start }: TokenDetail): number {
  const wanted = favourite?.piece;
  const longer =
    typeof wanted === 'string' && typeof piece === 'string' && wanted !== piece && wanted.startsWith(piece);
  return longer ? start + wanted.length : start;
}

export class Fault {
  /** Between the experiment's start and the fault. Other whitespace there is the same fault. */
  private readonly lead: string;
  private readonly text: string;

  constructor({ tokens, text }: AnalysedTurn, finding: Finding, start: number) {
    const token = tokens.at(finding.token ?? start);
    const last = tokens.at(Math.min(token.index + FAULT_TOKENS, tokens.count) - 1);
    const range = finding.range && finding.range.end > finding.range.start ? finding.range : token;
    const from = Math.max(range.start, token.start);
    this.lead = byteText(text.slice(tokens.at(start).start, from)).replace(/[ \t\r\n]/g, '');
    // An override is the lack of the favourite. Any other fault, such as a stray dot, is in a longer token too.
    const isOverride = ruleById(finding.rule)?.findsForcedTokens;
    const least = isOverride ? endOfFavourite(tokens.detail(token.index)) : from;
    const end = Math.max(Math.min(range.end, last.end), least);
    this.text = byteText(text.slice(from, end));
  }

  /** `null` while the bytes could go either way. */
  judge(bytes: string): boolean | null {
    let at = 0;
    for (const character of this.lead) {
      while (/[ \t\r\n]/.test(bytes.charAt(at))) at++;
      if (at === bytes.length) return null;
      if (bytes[at++] !== character) return false;
    }
    const rest = bytes.slice(at);
    return rest.startsWith(this.text) ? true : this.text.startsWith(rest) ? null : false;
  }
}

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
export async function faultOdds(
  asked: AskedTurn,
  fault: Fault,
  ids: number[],
  settings: JsonObject,
): Promise<number | undefined> {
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
  return Math.min(1, Number(odds.toPrecision(4)));
}
