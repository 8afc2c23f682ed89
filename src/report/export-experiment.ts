import type { ExperimentRecord } from '../trace/records';
import { CONVERSATION_FIELDS } from './allowed/request';
import type { Filter } from './filter';

/** `findingId` is the ID that its finding has in the report. */
export function exportExperiment(
  { type, kind, started, token, lead, runs, summary, findingToken, cause, remedies }: ExperimentRecord,
  findingId: string | undefined,
  filter: Filter,
): ExperimentRecord {
  const { sentence } = filter;
  // A trial's reply is a new one, with no fault's place to go by.
  const showsText = (trials: number | undefined): boolean =>
    filter.isWhole || (trials === undefined && kind !== 'repeat');
  const joined = runs.map(({ text, trials }) => filter.output([lead, showsText(trials) ? text : '']));
  return {
    ...{ type, kind, started: timeOf(started), token, findingToken, findingId, cause },
    remedies: remedies?.map(({ summary: said, set, flag, faults, trials }) => {
      const fields = Object.entries(set ?? {}).filter(([name]) => !CONVERSATION_FIELDS.includes(name));
      const kept = filter.settings(Object.fromEntries(fields));
      const isAsTried = JSON.stringify(kept) === JSON.stringify(set ?? {});
      return {
        summary: sentence(said),
        faults,
        trials,
        ...(isAsTried && { set, flag: flag && sentence(flag) }),
      };
    }),
    lead: joined[0]?.[0] ?? '',
    runs: runs.map(({ label, faulty, odds, faults, trials }, at) => ({
      label: sentence(label),
      text: joined[at]?.[1] ?? '',
      ...{ faulty, odds, faults, trials },
    })),
    summary: sentence(summary),
  };
}

/** Only a time, since a trace from elsewhere may hold any text in its place. */
export function timeOf(started: string | undefined): string | undefined {
  return /^\d{4}-\d\d-\d\dT[\d:.]{5,18}(?:Z|[+-][\d:]{4,5})?$/.exec(started ?? '')?.[0];
}
