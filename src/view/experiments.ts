/** A turn's experiments, cut to what a page can draw. */
import type { AnalysedTurn } from '../turn/types';
import type { ExperimentView } from './model';

const MAX_EXPERIMENTS = 100;
const MAX_RUNS = 8;
const MAX_TEXT = 2000;
const MAX_LEAD = 16;

function head(text: string): string {
  return text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT).toWellFormed()}…` : text;
}

function tail(text: string): string {
  return text.length > MAX_LEAD ? `…${text.slice(-MAX_LEAD).toWellFormed()}` : text;
}

/** The newest first. */
export function listExperiments({ experiments }: AnalysedTurn): ExperimentView[] {
  return experiments
    .map((experiment, index) => ({ ...experiment, index }))
    .slice(-MAX_EXPERIMENTS)
    .reverse()
    .map((experiment) => ({
      ...experiment,
      lead: tail(experiment.lead),
      summary: head(experiment.summary),
      runs: experiment.runs.slice(0, MAX_RUNS).map((run) => ({ ...run, text: head(run.text) })),
    }));
}
