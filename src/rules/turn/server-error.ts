import type { Cause } from '../../turn/types';
import { quote } from '../../base/quote';
import type { Rule } from '../rule';
import { lastCharacter } from '../../turn/calls';

const START_SERVER = 'Start llama-server, or check its address and port.';
const NEEDS_JINJA = /requires --jinja/;

/** The first that matches. */
const KNOWN_ERRORS: readonly [RegExp, Cause, string][] = [
  [
    /parse tool call arguments as JSON/i,
    'unknown',
    'The arguments of a call, in the reply or earlier in the request, are not JSON.',
  ],
  [NEEDS_JINJA, 'unknown', 'The server takes tools only when it is started with `--jinja`.'],
  [/grammar/i, 'grammar', 'The grammar could not be built, or could not take a token.'],
  [
    /failed to parse input|invalid diff|unparsed|pars(?:e|ing) tool call|tool call parsing/i,
    'parser',
    "The server's parser gave up on what the model wrote.",
  ],
  [
    /context (?:size|length|window)/i,
    'client',
    'The conversation does not fit the context. Shorten it, or raise the `-c` of the server.',
  ],
  [/type_error\.316/, 'parser', 'The server cannot write part of a character as JSON.'],
];

export const serverError: Rule = {
  id: 'server-error',
  title: 'The server failed',
  advice: "Read the server's log at this request.",
  adviceByKind: {
    'needs-jinja': 'Restart llama-server with `--jinja`.',
    unreachable: START_SERVER,
    'no-answer': START_SERVER,
  },
  consequences: ['truncated-call', 'unparsed-call', 'stream-protocol'],
  reportsServerError: true,
  unprovable: true,
  *check({ turn, evidence }) {
    const { reply, status, garbage } = evidence;
    const base = { severity: 'error', range: lastCharacter(turn) } as const;
    const refused = status !== null && status >= 400;
    const [error = refused ? (garbage[0]?.replaceAll('`', '') ?? '') : undefined] = reply.errors;
    if (error !== undefined) {
      const [, cause = refused && status < 500 ? 'client' : 'unknown', meaning] =
        KNOWN_ERRORS.find(([pattern]) => pattern.test(error)) ?? [];
      // Pasted error text may be a client's own.
      const failed =
        turn.header?.source === 'import' && !reply.streamed
          ? 'The turn ended in an error'
          : 'The server failed';
      const what = refused ? `The server answered HTTP ${status}` : failed;
      yield {
        ...base,
        cause,
        kind: NEEDS_JINJA.test(error) ? 'needs-jinja' : refused ? 'refused' : 'failed',
        statement: error === '' ? what : `${what}: ${quote(error, 100)}`,
        evidence: [
          ...(meaning ? [meaning] : []),
          ...(error.length > 100 ? [`In full: ${quote(error, 1500)}`] : []),
        ],
      };
    } else if (turn.end?.reason === 'server-lost' || turn.end?.reason === 'unreachable') {
      const statement =
        turn.end.reason === 'unreachable'
          ? 'The server could not be reached'
          : 'The server went away before the end of its reply';
      yield {
        ...base,
        kind: turn.end.reason,
        statement,
        evidence: turn.end.message ? [turn.end.message] : [],
      };
    } else if (turn.end?.reason === 'client-left' && status === null) {
      // An agent may well give up during a long prompt, but then the server has at least said what it is.
      const silent = evidence.notes.find(({ code }) => code === 'server-unknown');
      if (silent)
        yield {
          ...base,
          severity: 'warning',
          kind: 'no-answer',
          statement: 'The server could not be reached before the agent gave up',
          evidence: [silent.message],
        };
    } else if (turn.end?.reason === 'complete' && reply.streamed && reply.message.finishReason === null) {
      const copied =
        turn.header?.source === 'import' ? ['Either the server stopped there, or the copy does.'] : [];
      yield {
        ...base,
        severity: 'warning',
        kind: 'stream-cut',
        statement: 'The stream is cut: it ends with no finish reason',
        evidence: copied,
      };
    }
  },
};
