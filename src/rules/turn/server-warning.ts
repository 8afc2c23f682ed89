/** What a log warns of, about requests that did not end in an error. */
import { duration, formatCount, plural, quote } from '../../base/quote';
import type { LogWarning } from '../../trace/records';
import type { AdviceStep } from '../advice/steps';
import type { DraftFinding, Rule } from '../rule';

/** To read fewer tokens than this again costs next to nothing. */
const FEW_TOKENS = 2048;

type WarningMeaning = Pick<DraftFinding, 'statement' | 'cause'> &
  Partial<Pick<DraftFinding, 'severity' | 'remark'>> & { meaning: string };

interface Warning {
  advice: readonly AdviceStep[];
  describe: (logged: LogWarning) => WarningMeaning;
}

const contextOf = ({ size }: LogWarning): string =>
  size ? `context of ${plural(size, 'token')}` : 'context';
const listed = ({ names = [] }: LogWarning): string => names.map((name) => quote(name)).join(', ');

const BRING_ERROR = 'Bring the error that the agent got, or record the request through Tokenscope.';
const answered = (logged: LogWarning): Omit<WarningMeaning, 'meaning'> => ({
  severity: 'error',
  statement: `The server answered ${plural(logged.count, 'request')} with HTTP ${listed(logged)}`,
});

const WARNINGS: Readonly<Record<LogWarning['kind'], Warning>> = {
  reread: {
    advice: [
      'Have the agent leave the earlier conversation as it is: no clock or changing header in the system prompt, and reasoning sent back.',
      'checkpoints',
      'other-build',
    ],
    describe: ({ count, tokens, milliseconds }) => ({
      severity: tokens !== undefined && tokens < FEW_TOKENS ? 'note' : 'warning',
      statement: `The server could not use its cache, and read ${plural(count, 'prompt')} again`,
      remark:
        tokens === undefined
          ? undefined
          : `that took ${plural(tokens, 'token')}${milliseconds === undefined ? '' : ` and ${duration(milliseconds / 1000)}`}`,
      meaning:
        'The prompt changed before its end, and a model with a sliding window or a recurrent state can go back only to a checkpoint.',
    }),
  },
  'dropped-tools': {
    advice: ['function-tools', 'other-build'],
    describe: (logged) => ({
      cause: 'server',
      statement: `The server left out ${plural(logged.count, 'tool')} that it was offered, by type: ${listed(logged)}`,
      meaning: 'The model is not shown them. In Codex, a `namespace` holds all the tools of an MCP server.',
    }),
  },
  'context-cut': {
    advice: ['raise-context'],
    describe: (logged) => ({
      cause: 'server',
      statement: `The server dropped text to fit its ${contextOf(logged)}, in ${plural(logged.count, 'request')}`,
      meaning: 'The model did not see that text, which may have held the task or the tools.',
    }),
  },
  'context-full': {
    advice: ['raise-context', 'tell-context'],
    describe: (logged) => ({
      statement: `The reply ran into the end of the ${contextOf(logged)}, in ${plural(logged.count, 'request')}`,
      meaning: 'It was cut off there, with any call that it was writing.',
    }),
  },
  'template-fallback': {
    advice: ['tool-template', 'other-build'],
    describe: () => ({
      cause: 'template',
      statement: 'The server says that the chat template is not fit for tools',
      meaning: 'The model may not be shown the tools, or its calls may not be parsed, as it was trained.',
    }),
  },
  cancelled: {
    advice: ['longer-timeout'],
    describe: ({ count }) => ({
      statement: `The connection was closed before the end of the reply, in ${plural(count, 'request')}`,
      meaning: 'Unless you stopped the agent yourself, a timeout ran out.',
    }),
  },
  'no-route': {
    advice: [
      "Check the agent's base URL for a `/v1` too many or too few, and its name for the model.",
      'other-build',
    ],
    describe: (logged) => ({
      severity: 'error',
      statement: `The server answered ${plural(logged.count, 'request')} with HTTP 404, at ${listed(logged)}`,
      meaning: 'It has no such route, or no such model.',
    }),
  },
  'refused-request': {
    advice: ['show-capabilities', BRING_ERROR],
    describe: (logged) => ({
      ...answered(logged),
      meaning: 'It did not take the request, and the log does not say why.',
    }),
  },
  'failed-request': {
    advice: [BRING_ERROR, 'other-build', 'longer-timeout'],
    describe: (logged) => ({ ...answered(logged), meaning: 'The log does not say why.' }),
  },
  unexplained: {
    advice: ['other-build', 'read-log'],
    describe: ({ count, text }) => ({
      statement: `The log has ${plural(count, 'line')} at the level of an error: ${quote(text, 100)}`,
      meaning: 'Tokenscope does not know this wording.',
    }),
  },
};

export const serverWarning: Rule = {
  id: 'server-warning',
  title: "The server's log shows trouble",
  advice: ['read-log'],
  adviceByKind: Object.fromEntries(Object.entries(WARNINGS).map(([kind, { advice }]) => [kind, advice])),
  unprovable: true,
  *check({ evidence }) {
    for (const logged of evidence.logSummary?.warnings ?? []) {
      const { meaning, ...finding } = WARNINGS[logged.kind].describe(logged);
      const first = `It comes first on line ${formatCount(logged.line)}: ${quote(logged.text, 200)}`;
      yield { severity: 'warning', kind: logged.kind, ...finding, evidence: [meaning, first] };
    }
  },
  *skipped({ evidence }) {
    if (evidence.logSummary === null) return;
    yield {
      code: 'replies',
      message: `This sums up a log of ${plural(evidence.logSummary.requests, 'request')}. It shows no reply, so no call was checked. For that, record the agent through Tokenscope, or start llama-server with -v.`,
    };
  },
};
