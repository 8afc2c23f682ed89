/** The requests that a report could give as `request.json`, and which of them it does. */
import { asObject, parseJson } from '../base/json';
import { CUT, editJson } from '../base/json-edit';
import type { AnalysedTurn, Finding } from '../turn/types';
import { ownRequests } from './own-request';
import { type Reproduction, reproducingRequest } from './reproduce';

/** Each kind, as `report.md` describes it. */
export const REQUEST_KINDS = {
  own: 'The request asks for the same call in Tokenscope’s own words.',
  outline: 'The request has the structure of the reporter’s, with placeholders for its text.',
  shrunk: 'The request is the reporter’s, shrunk. The trace and the timeline are those of the original turn.',
  whole: '',
};
export type RequestKind = keyof typeof REQUEST_KINDS;

export interface ReportedRequest {
  kind: RequestKind;
  text: string;
  /** `null` unless this very text was run. */
  reproduction: Reproduction | null;
}

export type Tried = Reproduction & { request: string };

export function withCount(
  kind: RequestKind,
  text: string | null,
  tried: readonly Tried[],
): ReportedRequest[] {
  const run = tried.find(({ request }) => request === text);
  return text === null
    ? []
    : [
        {
          kind,
          text,
          reproduction: run ? { faults: run.faults, trials: run.trials, elsewhere: run.elsewhere } : null,
        },
      ];
}

export function reproduces(request: Pick<ReportedRequest, 'reproduction'> | null | undefined): boolean {
  return (request?.reproduction?.faults ?? 0) > 0;
}

/** Those that hold no more than the report's trace does, in the order in which to try them. */
export function plainRequests(
  exported: AnalysedTurn,
  finding: Finding | undefined,
  isWhole: boolean,
  tried: readonly Tried[],
): ReportedRequest[] {
  const body = exported.request?.body ?? '';
  const seeded = (text: string): string | null => reproducingRequest(text, exported.settings, finding);
  if (isWhole) return withCount('whole', seeded(body), tried);
  const own = ownRequests(exported, finding, asObject(parseJson(body)) ?? {});
  if (own === undefined) return withCount('outline', seeded(body), tried);
  // With no seed, its count does not hang on one machine's luck.
  const alone = editJson(JSON.stringify(own.alone), { seed: CUT, options: { seed: CUT } });
  return [
    ...withCount('own', reproducingRequest(alone, {}, finding), tried),
    ...withCount('outline', seeded(JSON.stringify(own.inOutline)), tried),
  ];
}
