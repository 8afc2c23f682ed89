/** The words with which a proof ends: what cured the fault, or else what would. */
import { percent, quote } from '../../base/quote';
import type { ExperimentRecord } from '../../trace/records';
import type { AnalysedTurn, Cause, Finding } from '../../turn/types';
import { countText } from '../../view/wording/rates';
import type { Cure, Search } from './search';

export type Remedy = NonNullable<ExperimentRecord['remedies']>[number];

const COUNTED = 'Those are the bad replies with the change and without it.';

/** A reply that is wrong in another way counts against the remedy. `odds` are the fault's, where they are exact. */
export function remedyOf({ change, arm, against, isSettled }: Cure, odds?: number): Remedy {
  const count = { faults: arm.faults + arm.others, trials: arm.trials };
  const exact = odds === undefined ? '' : `, and odds of ${percent(odds)} at that token`;
  const summary = `${change.label}: ${countText(count)}, against ${countText(against)}${exact}.`;
  return {
    summary: [
      summary,
      COUNTED,
      isSettled && 'At temperature 0, more seeds would give the same reply.',
      change.note,
    ]
      .filter(Boolean)
      .join(' '),
    set: change.set,
    flag: change.flag,
    ...count,
  };
}

function grammarRule({ tokens }: AnalysedTurn, token: number | undefined): string {
  const refusal = token === undefined ? null : tokens.detail(token).refusal;
  return refusal
    ? `The grammar's rule ${quote(refusal.rule)} must change, since it refuses what the model wants. It reads ${quote(refusal.definition, 160)}. Try another build, or report the rule.`
    : 'The grammar must allow what the model wants. Try another build. To see the rule, start the server with `LLAMA_SERVER_SLOTS_DEBUG=1`.';
}

function templateLine({ server }: AnalysedTurn, { kind, rule }: Finding): string {
  const lines = server?.template?.split('\n') ?? [];
  const way = "Give the server the model's own template with `--chat-template-file`.";
  if (lines.length === 0 || rule !== 'missing-from-prompt') return way;
  const at = lines.findIndex((line) =>
    (kind === 'tools' ? /\{[{%][^}]*\btools\b/ : /\bfor\b.*\bin\b.*messages/).test(line),
  );
  if (at < 0) return kind === 'tools' ? `No line of the template reads \`tools\`. ${way}` : way;
  return `The template must write what is missing, from its line ${at + 1} on: ${quote(lines[at] ?? '', 120)}. ${way}`;
}

function whatWould(turn: AnalysedTurn, finding: Finding, cause: Cause, token: number | undefined): string {
  if (cause === 'grammar') return grammarRule(turn, token);
  if (cause === 'template') return templateLine(turn, finding);
  if (cause === 'parser') return "The server's parser must change: try another build, or report it.";
  if (cause === 'model') return 'Try another model, a larger quantisation or a clearer prompt.';
  return finding.advice ?? 'Try another build or another model.';
}

/** Its count is that of the request as it is. */
export function noCure(
  { baseline, arms }: Search,
  turn: AnalysedTurn,
  finding: Finding,
  cause: Cause,
  token: number | undefined,
): Remedy {
  const tried = arms.map(({ change }) => change.label.replace(/^[A-Z]/, (first) => first.toLowerCase()));
  const lead =
    baseline.faults === 0
      ? 'The fault did not come again, so no setting could be tried.'
      : tried.length === 0
        ? 'No setting cures it: there is no penalty, temperature or limit to change.'
        : `No setting was shown to cure it. Tried: ${tried.join('; ')}.`;
  const { faults, trials } = baseline;
  return { summary: `${lead} ${whatWould(turn, finding, cause, token)}`, faults, trials };
}
