/** A turn's experiments, cut to what a page can draw. */
import { shorten } from '../base/quote';
import type { ExperimentRecord } from '../trace/records';
import type { AnalysedTurn } from '../turn/types';
import { fixOf, hooksSetting, isApplicable } from './fixes';

const MAX_EXPERIMENTS = 100;
const MAX_RUNS = 24;
const MAX_REMEDIES = 8;
const MAX_TEXT = 2000;
const MAX_LEAD = 16;

export type Remedy = NonNullable<ExperimentRecord['remedies']>[number];

export type ExperimentView = ExperimentRecord & {
  index: number;
  /** Of a shrunk request, in bytes. `before` is `null` where the turn's own request is not at hand. */
  sizes?: { before: number | null; after: number };
};

const bytesOf = (text: string): number => new TextEncoder().encode(text).length;

function tail(text: string): string {
  return text.length > MAX_LEAD ? `…${text.slice(-MAX_LEAD).toWellFormed()}` : text;
}

function shownRemedy({ summary, set, flag, fix = fixOf(hooksSetting(set ?? {})), ...count }: Remedy): Remedy {
  return {
    ...count,
    summary: shorten(summary, MAX_TEXT),
    ...(isApplicable(fix) && { set, fix }),
    flag: flag && shorten(flag, MAX_TEXT),
  };
}

/** The newest first. */
export function listExperiments({ experiments, request }: AnalysedTurn): ExperimentView[] {
  return experiments
    .map((experiment, index) => ({ ...experiment, index }))
    .slice(-MAX_EXPERIMENTS)
    .reverse()
    .map((experiment) => ({
      ...experiment,
      lead: tail(experiment.lead),
      summary: shorten(experiment.summary, MAX_TEXT),
      runs: experiment.runs.slice(0, MAX_RUNS).map((run) => ({ ...run, text: shorten(run.text, MAX_TEXT) })),
      remedies: experiment.remedies?.slice(0, MAX_REMEDIES).map(shownRemedy),
      ...(experiment.request !== undefined && {
        sizes: { before: request && bytesOf(request.body), after: bytesOf(experiment.request) },
      }),
    }));
}
