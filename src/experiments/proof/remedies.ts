/** The words with which a proof ends: what cured the fault, or else what would. */
import { ownLimit } from '../../apis/fields';
import type { DetectedServer } from '../../backends/registry';
import { asString } from '../../base/json';
import { percent, quote } from '../../base/quote';
import { advise } from '../../rules/advice/advise';
import { ruleById } from '../../rules/registry';
import type { ExperimentRecord } from '../../trace/records';
import type { AnalysedTurn, Cause, Finding } from '../../turn/types';
import { fixOf } from '../../view/fixes';
import { countText } from '../../view/wording/rates';
import { fieldsSetBy } from '../trials/effect';
import { fieldsOf } from '../trials/request';
import type { Suspect } from './suspect';
import type { Cure, CureSearch } from './search';

export type Remedy = NonNullable<ExperimentRecord['remedies']>[number];
export type CountedCure = Omit<Cure, 'arm'> & { arm: Pick<Cure['arm'], 'faults' | 'others' | 'trials'> };

const sentences = (...all: (string | false | undefined)[]): string => all.filter(Boolean).join(' ');

export function modelOfFix(facts: DetectedServer['facts'], asked: string | undefined): string | undefined {
  return facts.loadsByName ? asked : facts.server.model;
}

/** A reply that is wrong in another way counts against the remedy. `odds` are given for a fault too rare to count. */
export function remedyOf(
  { change, arm, against }: CountedCure,
  { request }: Suspect,
  { backend, facts }: DetectedServer,
  odds?: number,
): Remedy {
  const count = { faults: arm.faults + arm.others, trials: arm.trials };
  const own = fieldsOf(request.body);
  const set = fieldsSetBy(change.hooks ?? []);
  const flag = backend.flags?.(facts.server, set);
  const sent = Object.keys(set).find(
    (name) => (name === 'max_tokens' ? ownLimit(own) : own[name]) !== undefined,
  );
  const exact = odds === undefined ? '' : ` (odds of ${percent(odds)} at that token)`;
  return {
    summary: sentences(
      `${change.label}: ${countText(count)} replies were bad${exact}, against ${countText(against)} without it.`,
      change.note,
      flag && sent && `The agent sends \`${sent}\` itself, which overrides the server's flag.`,
    ),
    set: Object.keys(set).length > 0 ? set : undefined,
    fix: change.hooks && fixOf(change.hooks, modelOfFix(facts, asString(own.model))),
    flag,
    template: change.template,
    ...count,
  };
}

function grammarRule({ tokens }: AnalysedTurn, token: number | undefined): string {
  const refusal = token === undefined ? null : tokens.detail(token).refusal;
  return refusal
    ? `The grammar's rule ${quote(refusal.rule)} must change, since it refuses what the model wants. It reads ${quote(refusal.definition, 160)}. Try another build, or report the rule.`
    : 'The grammar must allow what the model wants. Try another build. To see the rule, start the server with `LLAMA_SERVER_SLOTS_DEBUG=1`.';
}

function templateLine(turn: AnalysedTurn, { kind, rule, cause, advice }: Finding): string {
  const lines = turn.server?.template?.split('\n') ?? [];
  const way = (cause === 'template' ? advice : null) ?? advise(['own-template'], turn);
  if (lines.length === 0 || ruleById(rule)?.liesIn !== 'prompt') return way;
  const at = lines.findIndex((line) =>
    (kind === 'tools' ? /\{[{%][^}]*\btools\b/ : /\bfor\b.*\bin\b.*messages/).test(line),
  );
  if (at < 0) return kind === 'tools' ? `No line of the template reads \`tools\`. ${way}` : way;
  return `The template must write what is missing, from its line ${at + 1} on: ${quote(lines[at] ?? '', 120)}. ${way}`;
}

function whatWould(turn: AnalysedTurn, finding: Finding, cause: Cause, token: number | undefined): string {
  if (cause === 'grammar') return grammarRule(turn, token);
  if (cause === 'template') return templateLine(turn, finding);
  if (cause === 'parser') return advise(["The server's parser must change.", 'other-build'], turn);
  if (cause === 'model') return advise(['better-model', 'A clearer prompt may do too.'], turn);
  return finding.advice ?? advise(['other-build', 'better-model'], turn);
}

/** Beside a fix that only works round the fault. Its count of trials is 0. */
export function lastingCure({ turn, finding }: Suspect, cause: Cause, token?: number): Remedy {
  return {
    summary: `For a lasting cure, which was not tried: ${whatWould(turn, finding, cause, token)}`,
    faults: 0,
    trials: 0,
  };
}

/** For each reason why a change could not be tried, where to make it. Its count of trials is 0. */
export function untriedRemedies({ arms }: CureSearch): Remedy[] {
  const untried = arms.filter(({ untried: why, change }) => why && !change.isGuess);
  return untried
    .filter((arm) => arm === untried.find((other) => other.untried === arm.untried))
    .map(({ change, untried: why = '' }) => ({
      summary: `${change.label} was not tried. ${why}`,
      faults: 0,
      trials: 0,
    }));
}

/** Its count is that of the request as it is. */
export function noCure(
  { baseline: { faults, trials }, arms }: CureSearch,
  { turn, finding, settings }: Suspect,
  cause: Cause,
  token: number | undefined,
): Remedy {
  const tried = arms
    .filter((arm) => !arm.untried)
    .map(({ change }) => change.label.replace(/^[A-Z]/, (first) => first.toLowerCase()));
  const summary = sentences(
    faults === 0 && 'The fault did not come again, so no setting could be tried.',
    faults > 0 &&
      arms.length === 0 &&
      'No setting cures it: there is no penalty, temperature or limit to change.',
    tried.length > 0 && `No setting was shown to cure it. Tried: ${tried.join('; ')}.`,
    tried.length > 0 &&
      !('repeat_penalty' in settings) &&
      'This server does not show its settings, so it may have ignored some.',
    whatWould(turn, finding, cause, token),
  );
  return { summary, faults, trials };
}
