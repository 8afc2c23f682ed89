/** What the guard did with a turn, in words. */
import type { ClientCall } from '../../apis/message';
import { asObject, parseJson } from '../../base/json';
import { plural, quote } from '../../base/quote';
import type { Mend } from '../../trace/records';
import type { Guarded } from '../../turn/guarded';
import type { Finding } from '../../turn/types';
import { type Blocks, line, list, quiet, toned, type Words } from '../document';

const LONGEST = 200;
const MOST_CALLS = 3;

const STEPS: Readonly<Record<Mend, string>> = {
  rewrite: 'The guard rewrote the request that the server had refused',
  deliver: 'The guard delivered what the model had written',
  'go-on': 'The guard had the model go on from the fault',
  'ask-again': 'The guard told the model what was wrong, and asked again',
  edit: 'You edited the call',
  refuse: 'You refused the call',
};

/** The value that took a faulty one's place, where just one call can hold it. */
export function mendedValue({ tool, argument }: Finding, calls: readonly ClientCall[]): string | undefined {
  const [call, other] = calls.filter(({ name }) => name === tool);
  const value = call && !other && argument !== null && asObject(parseJson(call.arguments))?.[argument];
  return typeof value === 'string' ? value : undefined;
}

function whatChanged({ delivered }: Guarded, findings: readonly Finding[]): string {
  const calls = delivered?.calls ?? [];
  const fault = findings.find(({ mended, under }) => mended && under === null);
  const value = fault && mendedValue(fault, calls);
  if (fault?.emitted && value !== undefined && value !== fault.emitted)
    return `wrote ${quote(fault.emitted, LONGEST)}; the agent got ${quote(value, LONGEST)}.`;
  if (calls.length === 0) return `the agent got ${delivered?.content.trim() ? 'an answer' : 'no call'}.`;
  const shown = calls.slice(0, MOST_CALLS).map((call) => quote(`${call.name} ${call.arguments}`, LONGEST));
  const more = calls.length > MOST_CALLS ? `, and ${calls.length - MOST_CALLS} more` : '';
  return `the agent got ${shown.join(', ')}${more}.`;
}

function whyUnmended({ asked, attempts, delivered }: Guarded): string {
  if (delivered?.finishReason === null)
    return 'the turn was cut while the reply was held, and the agent got no call.';
  if (asked) return 'you released the reply as it came.';
  const why = attempts.length === 0 ? 'no mend fits this fault' : 'no attempt passed';
  return `${why}, so the reply passed as it came.`;
}

/** Nothing for a reply that passed. */
export function guardHeadline(guard: Guarded, findings: readonly Finding[]): Words {
  switch (guard.outcome) {
    case 'passed':
      return false;
    case null:
      return guard.breakpoint ? 'The reply waits for your decision.' : 'The guard is mending this reply.';
    case 'mended':
      return [toned('good', 'Mended:'), ' ', whatChanged(guard, findings)];
    case 'unmended':
      return [toned('warning', 'Not mended:'), ' ', whyUnmended(guard)];
  }
}

/** Each attempt, or the step that needed none. */
export function guardSteps({ how, attempts }: Guarded): Blocks {
  const tried = attempts.map(({ how: step, generated, problem }) =>
    line(
      `${STEPS[step]}${generated ? `, for ${plural(generated, 'token')}` : ''}.`,
      problem !== undefined && quiet(` That was no mend: ${problem}`),
    ),
  );
  return list(how === undefined || how === attempts.at(-1)?.how ? tried : [...tried, line(`${STEPS[how]}.`)]);
}

export function guardDocument(guard: Guarded | null, findings: readonly Finding[]): Blocks {
  return guard && guard.outcome !== 'passed' && [line(guardHeadline(guard, findings)), guardSteps(guard)];
}
