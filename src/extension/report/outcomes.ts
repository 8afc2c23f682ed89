/** What a report's preview says of an edit, and of the server's trials. */
import { outcomeOfAddition } from '../../app/report-edits';
import type { Report } from '../../app/report';
import type { PreviewEdit, EditResult, ReportEdits } from '../../view/report-preview';
import { reproductionText } from '../../view/wording/rates';

const UPDATED = 'The zip and the clipboard are updated.';
export const UNCHANGED = 'The zip and the clipboard are as before.';

export const passed = (message: string): EditResult => ({ level: 'pass', message });
const warning = (message: string): EditResult => ({ level: 'warning', message });

/** No request is known to have the fault, and one is still to be run or shrunk. */
export function canVerify({ requests, reproduction, shrunk }: Report, { full }: ReportEdits): boolean {
  if (requests.length === 0 || (reproduction?.faults ?? 0) > 0) return false;
  return full ? reproduction === null : !shrunk?.reproduction;
}

export function editOutcome(edit: PreviewEdit, before: Report, report: Report): EditResult {
  const added = 'text' in edit ? outcomeOfAddition(edit, report) : undefined;
  const lostRate = before.reproduction !== null && report.reproduction === null;
  const sentences = [added?.message, lostRate && 'The request has changed, so its rate is gone.', UPDATED];
  return {
    level: lostRate ? 'warning' : (added?.level ?? 'pass'),
    message: sentences.filter(Boolean).join(' '),
  };
}

export function trialOutcome({ reproduction, shrunk }: Report): EditResult {
  if (reproduction === null)
    return warning('The report has no fault that one request can show, so nothing was run.');
  if (reproduction.faults > 0)
    return passed(`The request ${reproductionText(reproduction)}. The zip is updated.`);
  return warning(
    (shrunk?.reproduction?.faults ?? 0) > 0
      ? 'The fault needs some of your text. Read what is left of it, and include it if it may be public.'
      : 'No request that this report can hold had the fault. The zip says so.',
  );
}
