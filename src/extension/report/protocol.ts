/** What the extension host and a report's thread say to each other. One thread builds one zip. */
import type { Report, ReportOptions } from '../../report/report';
import type { Target } from '../tasks/protocol';

export interface ReportJob {
  target: Target;
  options: ReportOptions;
  /** From an earlier build. It is read in place of the file, which may have changed or gone since. */
  frozenTurn?: Uint8Array;
}

export interface BuiltReport {
  report: Report;
  zip: Uint8Array;
  frozenTurn: Uint8Array;
}
