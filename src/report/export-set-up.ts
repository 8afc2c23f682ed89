/** What a report holds of the doctor's result. Its file may have been edited, so every text passes the filter. */
import { ruleById } from '../rules/registry';
import type { HookSpec } from '../trace/fix';
import type { SetUpCheck } from '../trace/set-up-check';
import { timeOf } from './export-experiment';
import type { Filter } from './filter';

export interface ReportedSetUp extends Pick<SetUpCheck, 'checks'> {
  day: string | undefined;
  /** Without their options, which can name the user's tools. */
  hooks: HookSpec['hook'][];
}

/** A quotation stays only if the turn has it, and a rule's ID is Tokenscope's own. */
function withPlainRules(detail: string): string {
  return detail.replace(/`([\w-]+)`/g, (quotation, id: string) => (ruleById(id) ? id : quotation));
}

export function exportSetUp({ started, checks, fix }: SetUpCheck, { sentence }: Filter): ReportedSetUp {
  const placeOf = (wanted: string): string => String(checks.findIndex(({ id }) => id === wanted));
  return {
    day: timeOf(started)?.slice(0, 10),
    checks: checks.map(({ id, title, status, detail, sameCauseAs, withFix }) => ({
      ...{ id: placeOf(id), sameCauseAs: sameCauseAs && placeOf(sameCauseAs), status, withFix },
      ...{ title: sentence(title), detail: status === 'passed' ? '' : sentence(withPlainRules(detail)) },
    })),
    hooks: [...new Set(fix?.hooks.map(({ hook }) => hook))],
  };
}
