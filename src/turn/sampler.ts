/** What llama.cpp's samplers can pick from a position's candidates. */
import { asArray, asNumber, asString, isDefined, isObject, type JsonObject } from '../base/json';

const DEFAULT_ORDER = ['top_k', 'top_p', 'min_p', 'temperature'];

/** Settings that move logits in ways that the candidates alone do not show, and the value at which each is off. */
export const NEUTRAL_SETTINGS: Readonly<Record<string, number>> = {
  repeat_penalty: 1,
  presence_penalty: 0,
  frequency_penalty: 0,
  dry_multiplier: 0,
  xtc_probability: 0,
  typical_p: 1,
  dynatemp_range: 0,
  mirostat: 0,
  adaptive_target: -1,
  top_n_sigma: -1,
};

/** Samplers whose choice `samplerOdds` has no formula for. */
const UNMODELLED = /^(?:xtc_probability|typical_p|dynatemp_range|mirostat|adaptive_target|top_n_sigma)$/;

function isOn(name: string, value: number): boolean {
  // Mainline's default is -1, and the fork's 0.
  return name === 'top_n_sigma' ? value > 0 : value !== NEUTRAL_SETTINGS[name];
}

/** The names of those that are on. */
export function distortingSettings(settings: JsonObject): string[] {
  const on = Object.entries(NEUTRAL_SETTINGS).filter(([name, off]) =>
    isOn(name, asNumber(settings[name]) ?? off),
  );
  const bias = settings.logit_bias;
  const biased = (isObject(bias) ? Object.keys(bias) : asArray(bias)).length > 0;
  return [
    ...on.map(([name]) => name),
    ...(biased ? ['logit_bias'] : []),
    ...(settings.ignore_eos === true ? ['ignore_eos'] : []),
  ];
}

/** Whether the seed makes no difference. XTC draws lots at any temperature. */
export function isGreedy(settings: JsonObject): boolean {
  return (asNumber(settings.temperature) ?? 1) <= 0 && !((asNumber(settings.xtc_probability) ?? 0) > 0);
}

function normalised(weights: number[], rest = 0): number[] {
  const sum = weights.reduce((total, weight) => total + weight, rest);
  return weights.map((weight) => (sum > 0 ? weight / sum : 0));
}

/**
 * The chance that the sampler picks each candidate, given their probabilities from the likeliest down.
 * It leaves out penalties and biases. It is `null` where it cannot tell: the temperature is not known, or a sampler
 * is on that it has no formula for.
 */
export function samplerOdds(probabilities: readonly number[], settings: JsonObject): number[] | null {
  const temperature = asNumber(settings.temperature);
  if (temperature === undefined) return null;
  const unmodelled = distortingSettings(settings).filter((name) => UNMODELLED.test(name));
  // `top_n_sigma` never drops the favourite.
  if (unmodelled.some((name) => name !== 'top_n_sigma' || temperature > 0)) return null;
  if (temperature <= 0) return probabilities.map((_, rank) => (rank === 0 ? 1 : 0));
  const listed = asArray(settings.samplers).map(asString).filter(isDefined);
  let weights = [...probabilities];
  // The probability of the tokens that are not listed.
  let rest = Math.max(0, 1 - weights.reduce((sum, weight) => sum + weight, 0));
  const keep = (count: number): void => {
    if (count <= weights.length) rest = 0;
    weights = weights.map((weight, rank) =>
      rank < Math.max(count, asNumber(settings.min_keep) ?? 1, 1) ? weight : 0,
    );
  };
  const keepWhile = (holds: (share: number, rank: number, shares: number[]) => boolean): void => {
    const failing = normalised(weights, rest).findIndex((share, rank, shares) => !holds(share, rank, shares));
    if (failing !== -1) keep(failing);
  };
  for (const sampler of listed.length > 0 ? listed : DEFAULT_ORDER) {
    const limit = asNumber(settings[sampler]) ?? 0;
    let above = 0;
    if (sampler === 'top_k' && limit > 0) keep(limit);
    if (sampler === 'top_p' && limit > 0 && limit < 1) keepWhile((share) => (above += share) - share < limit);
    if (sampler === 'min_p') keepWhile((share, _, shares) => share >= limit * (shares[0] ?? 0));
    if (sampler === 'temperature') {
      const top = weights[0] ?? 1;
      // The unlisted tokens are taken to be as likely as they can be: each as the last that is listed.
      const last = weights.findLast((weight) => weight > 0) ?? top;
      if (rest > 0) rest *= (last / top) ** (1 / temperature - 1);
      weights = weights.map((weight) => top * (weight / top) ** (1 / temperature));
    }
  }
  return normalised(weights, rest);
}

/** The value by which llama-server means "pick a seed at random", as it prints it. */
export const RANDOM_SEED = 0xffffffff;

export function isFixedSeed(seed: unknown): seed is number {
  return typeof seed === 'number' && seed !== -1 && seed !== RANDOM_SEED;
}

/** Whether the same request should give the same tokens again. */
export function isRepeatable(settings: JsonObject): boolean {
  return isFixedSeed(settings.seed) || (asNumber(settings.temperature) ?? 1) <= 0;
}

/** Servers report 32-bit floats, in which 0.95 is 0.949999988079071. */
export function settingText(setting: unknown): string {
  return JSON.stringify(setting, (_, value: unknown) =>
    typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(6)) : value,
  );
}

export const GREEDY: JsonObject = { ...NEUTRAL_SETTINGS, temperature: 0, ignore_eos: false };

const SCALAR_SETTING =
  /^(?:seed|temperature|top_[kp]|top_n_sigma|min_p|min_keep|typical_p|tfs_z|ignore_eos|penalize_nl|repeat_last_n|(?:repeat|presence|frequency)_penalty|(?:dry|xtc|dynatemp|adaptive)_\w+|mirostat\w*)$/;

export function scalarSampler(settings: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(settings).filter(
      ([name, value]) => SCALAR_SETTING.test(name) && typeof value !== 'object',
    ),
  );
}
