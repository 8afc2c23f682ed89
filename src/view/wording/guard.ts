/** What the guard did with a turn, in words. */
import type { ClientMessage } from '../../apis/message';
import { plural, quote } from '../../base/quote';
import type { Mend } from '../../trace/records';
import type { Guarded } from '../../turn/guarded';
import type { AnalysedTurn } from '../../turn/types';
import { changedValues } from '../changed-values';
import { type Blocks, line, list, quiet, toned, type Words } from '../document';
import { contrast } from '../headline';

const LONGEST = 200;
const MOST_CALLS = 3;
/** How many characters are shown on each side of a change. */
const CONTEXT = 48;

const STEPS: Readonly<Record<Mend, string>> = {
  rewrite: 'The guard rewrote the request that the server had refused',
  deliver: 'The guard delivered what the model had written',
  'go-on': 'The guard had the model go on from the fault',
  'ask-again': 'The guard told the model what was wrong, and asked again',
  edit: 'You edited the call',
  refuse: 'You refused the call',
};

function contentOf(message: ClientMessage | null): string {
  const calls = message?.calls ?? [];
  if (calls.length === 0) return message?.content.trim() ? 'an answer' : 'no call';
  const shown = calls.slice(0, MOST_CALLS).map((call) => quote(`${call.name} ${call.arguments}`, LONGEST));
  return shown.join(', ') + (calls.length > MOST_CALLS ? `, and ${calls.length - MOST_CALLS} more` : '');
}

function whatChanged(turn: AnalysedTurn, message: ClientMessage | null): Words {
  const [first, ...others] = changedValues(turn);
  if (first === undefined) return `the agent got ${contentOf(message)}.`;
  const [wrote, now] = contrast(first.wrote, first.now, CONTEXT);
  const more = others.length > 0 && ` ${plural(others.length, 'more value')} changed.`;
  return ['wrote ', wrote, '; the agent got ', now, '.', more];
}

/** What the user can take at a breakpoint. */
export function offerText(turn: AnalysedTurn, offer: ClientMessage | undefined): Words {
  if (offer === undefined) return 'The guard found no mend.';
  const [first] = changedValues(turn);
  const now = first ? contrast(first.wrote, first.now, CONTEXT)[1] : contentOf(offer);
  return ['The mend gives ', now, '.'];
}

function whyUnmended({ asked, attempts, delivered, how }: Guarded): string {
  if (delivered?.finishReason === null)
    return 'the turn was cut while the reply was held, and the agent got no call.';
  if (how === 'deliver')
    return `the fix read the call from the text, and the agent got it as written: ${contentOf(delivered)}.`;
  if (asked && delivered) return 'you changed one call, and another went to the agent as it came.';
  if (asked) return 'you released the reply as it came.';
  const why = attempts.length === 0 ? 'no mend fits this fault' : 'no attempt passed';
  return `${why}, so the reply passed as it came.`;
}

/** Nothing for a reply that passed. */
export function guardHeadline(turn: AnalysedTurn, guard: Guarded): Words {
  switch (guard.outcome) {
    case 'passed':
      return false;
    case null:
      return guard.breakpoint ? 'The reply waits for your decision.' : 'The guard is mending this reply.';
    case 'mended':
      return [
        toned('good', guard.how === 'refuse' ? 'Refused:' : guard.how === 'edit' ? 'Edited:' : 'Mended:'),
        ' ',
        whatChanged(turn, guard.delivered),
      ];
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

export function guardDocument(turn: AnalysedTurn): Blocks {
  const { guard } = turn;
  return guard && guard.outcome !== 'passed' && [line(guardHeadline(turn, guard)), guardSteps(guard)];
}
