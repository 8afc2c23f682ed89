/** Trials as rates and a verdict, in words and as a record. */
import { describeFields } from '../../apis/fields';
import { publicAddress } from '../../backends/client';
import type { JsonObject } from '../../base/json';
import type { ExperimentRecord } from '../../trace/records';
import { rateText, ruleRateText } from '../../view/wording/rates';
import { caveatsOf } from '../trials/trial';
import type { SetUp } from './measure';
import { fewerFaults, type KeptTrial, type Tally, tally } from './tally';

export interface ArmResult extends Tally {
  upstream: string;
  /** The make, build and model that answered. */
  server?: string;
  set?: JsonObject;
}

export interface Rates {
  arms: ArmResult[];
  /** With two arms: the index of the one that the data shows to be better. */
  better?: number | null;
  summary: string;
}

export function armLabel({ upstream, set }: ArmResult, index: number, arms: readonly ArmResult[]): string {
  const letter = arms.length > 1 ? `${'AB'.charAt(index)}: ` : '';
  return `${letter}${upstream}${set ? ` with ${describeFields(set)}` : ''}`;
}

function verdict(fewer: ReturnType<typeof fewerFaults>): string {
  if (fewer === null) return 'These trials do not show that either is better.';
  const letter = 'AB'.charAt(fewer.arm);
  return fewer.avoidsCalls
    ? `${letter} has fewer faults, but it also calls a tool less often, so it is not named better.`
    : `${letter} is better.`;
}

function caveats(arms: readonly KeptTrial[][]): string[] {
  const all = arms.flat();
  // Of two servers that are compared, one is meant to be another.
  const isElsewhere = arms.every((own) => own.some(({ elsewhere }) => elsewhere));
  return [
    ...caveatsOf(isElsewhere ? all : all.map(({ failures }) => ({ failures }))),
    ...(all.some(({ wasChanged }) => wasChanged)
      ? ["The trials ran the agent's own request, without what the proxy had set in it."]
      : []),
  ];
}

/** `trials` is by arm. */
export function ratesOf(given: readonly SetUp[], trials: readonly KeptTrial[][]): Rates {
  const arms = given.map(({ upstream, set }, index) => ({
    upstream: publicAddress(upstream.url),
    server: [...new Set(trials[index]?.map(({ server }) => server).filter(Boolean))].join(', ') || undefined,
    set,
    ...tally(trials[index] ?? []),
  }));
  const [a = '', b] = arms.map(rateText);
  const withCaveats = (summary: string): string => [summary, ...caveats(trials)].join(' ');
  if (b === undefined) return { arms, summary: withCaveats(`Trials with a fault: ${a}.`) };
  const fewer = fewerFaults(trials);
  return {
    arms,
    better: fewer === null || fewer.avoidsCalls ? null : fewer.arm,
    summary: withCaveats(`${verdict(fewer)} Trials with a fault: A ${a}, B ${b}.`),
  };
}

/** `trials` is by request, then by arm. */
export function pooledRates(arms: readonly SetUp[], trials: readonly KeptTrial[][][]): Rates {
  return ratesOf(
    arms,
    arms.map((_, arm) => trials.flatMap((own) => own[arm] ?? [])),
  );
}

export function recordOf({ arms, summary }: Rates, started: string, stopped?: string): ExperimentRecord {
  return {
    type: 'experiment',
    kind: 'repeat',
    started,
    token: 0,
    lead: '',
    runs: arms.map((arm, index) => ({
      label: armLabel(arm, index, arms),
      text: arm.findings.map(ruleRateText).join('\n'),
      faults: arm.faults,
      trials: arm.trials,
    })),
    summary: stopped === undefined ? summary : `${summary} ${stopped}`,
  };
}
