/** Will the sampler settings damage a path or a line that the model copies from its prompt? */
import { asArray, asNumber, type JsonObject } from '../../base/json';
import { distortingSettings, samplerOdds, settingText } from '../../turn/sampler';
import { type CheckResult, found, notChecked, passed } from './checks';

const REPEATS = 'penalises tokens that came before, as those of a copy did';

interface Hazard {
  /** Its name in the `samplers` list. */
  stage?: string;
  /** The setting that holds how far it looks back. At 0 it does nothing. */
  window?: string;
  /** Up to here it is a note: model makers recommend such values, and Ollama's default is one. */
  mild: number;
  off: number;
  effect: string;
}

const PENALTY = { stage: 'penalties', window: 'repeat_last_n', off: 0, effect: REPEATS };
const HAZARDS: Partial<Record<string, Hazard>> = {
  dry_multiplier: {
    ...{ stage: 'dry', window: 'dry_penalty_last_n', mild: 0, off: 0 },
    effect: 'penalises a copy more with each token that it gets right',
  },
  repeat_penalty: { ...PENALTY, mild: 1.1, off: 1 },
  presence_penalty: { ...PENALTY, mild: 1.5 },
  frequency_penalty: { ...PENALTY, mild: 0.3 },
  xtc_probability: { stage: 'xtc', mild: 0, off: 0, effect: 'takes out the likeliest token at times' },
};

/** A token of a copy that the model is fairly sure of, and its rivals. Heat that costs it much more is a fault. */
const FAIRLY_SURE = [0.9, 0.06, 0.02, 0.01, 0.01];
const LEAST_ODDS = 0.87;
/** Where the odds cannot be worked out. */
const HOT = 1.4;

const BASE = { rule: 'sampler-settings', cause: 'sampler' } as const;

function isAtWork({ stage, window }: Hazard, settings: JsonObject): boolean {
  const stages = asArray(settings.samplers);
  if (stages.length > 0 && !stages.includes(stage)) return false;
  if (stage === 'xtc') return (asNumber(settings.xtc_threshold) ?? 0) <= 0.5;
  return settings[window ?? ''] !== 0;
}

/** Says where on this server the fields can be set. */
type Advise = (fields: JsonObject) => string;

function judged(name: string, settings: JsonObject, advise: Advise): Parameters<typeof found> {
  const [hazard, value] = [HAZARDS[name], asNumber(settings[name])];
  if (hazard === undefined || value === undefined) {
    const statement = `\`${name}\` is on, and what it does to a copy is not known`;
    return [{ ...BASE, kind: name, severity: 'note', statement, advice: `Try without \`${name}\`.` }];
  }
  if (!isAtWork(hazard, settings) || value < hazard.off) return [];
  const isMild = Number(settingText(value)) <= hazard.mild;
  return [
    {
      ...BASE,
      kind: name,
      severity: isMild ? 'note' : 'warning',
      statement: `\`${name}: ${settingText(value)}\` ${isMild ? 'mildly ' : ''}${hazard.effect}`,
      advice: advise({ [name]: hazard.off }),
    },
  ];
}

function heat(settings: JsonObject, advise: Advise): Parameters<typeof found> {
  const temperature = asNumber(settings.temperature) ?? 0;
  const odds = samplerOdds(FAIRLY_SURE, settings)?.[0];
  if (temperature <= 1 || (odds === undefined ? temperature < HOT : odds >= LEAST_ODDS)) return [];
  return [
    {
      ...BASE,
      kind: 'temperature',
      severity: 'warning',
      statement: `\`temperature: ${settingText(temperature)}\` often passes over a token that the model is fairly sure of`,
      advice: advise({ temperature: 1 }),
    },
  ];
}

/** `isWhole`: the settings include the server's own, and are not just the request's. */
export function checkSampler(settings: JsonObject, isWhole: boolean, advise: Advise): CheckResult {
  const result = found(
    ...distortingSettings(settings).flatMap((name) => judged(name, settings, advise)),
    ...heat(settings, advise),
  );
  if (result.status === 'fault') return result;
  if (!isWhole) return { ...notChecked('The server does not show its settings.'), findings: result.findings };
  // A server that has DRY has XTC too, which ik_llama.cpp leaves out of its settings.
  if ('dry_multiplier' in settings && !('xtc_probability' in settings)) {
    const detail = `${result.detail} The server does not show whether \`xtc_probability\` is on.`.trim();
    return { ...result, status: 'not-checked', detail };
  }
  if (result.findings.some(({ kind }) => HAZARDS[kind ?? ''] === undefined))
    return { ...result, status: 'not-checked' };
  return result.findings.length > 0 ? result : passed('No penalty is at work, and the heat is moderate.');
}
