/** A turn's experiments, as their tab lists them. */
import type { ExperimentRecord } from '../trace/records';
import type { AnalysedTurn } from '../turn/types';
import type { Blocks } from './document';
import { experimentDocument } from './wording/experiment';

const MAX_EXPERIMENTS = 100;

export interface ExperimentView extends Pick<
  ExperimentRecord,
  'kind' | 'started' | 'token' | 'findingToken'
> {
  index: number;
  blocks: Blocks;
}

/** The newest first. */
export function listExperiments({ experiments, request }: AnalysedTurn): ExperimentView[] {
  return [...experiments.entries()]
    .slice(-MAX_EXPERIMENTS)
    .reverse()
    .map(([index, record]) => {
      const { kind, started, token, findingToken } = record;
      const newest = experiments.findLast(
        (other) => other.kind === kind && other.findingId === record.findingId,
      );
      const blocks = experimentDocument(record, request?.body, record === newest);
      return { index, kind, started, token, findingToken, blocks };
    });
}
