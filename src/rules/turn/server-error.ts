import { errorKind, errorRank, type ErrorKind } from '../../apis/error-kinds';
import type { Message } from '../../apis/api';
import { parseRequest } from '../../apis/conversation';
import { quotedOutput, type QuotedOutput } from '../../apis/quoted-output';
import { asArray } from '../../base/json';
import { plural, quote } from '../../base/quote';
import { dialectOfText } from '../../dialects/registry';
import { scanText } from '../../dialects/scanner';
import type { Call } from '../../dialects/types';
import { lastCharacter } from '../../turn/calls';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { EXPLANATIONS, type ErrorExplanation } from './error-explanations';

const MAX_WEIGHED = 50;
const MAX_OTHERS = 3;

/** llama-server prints a template's source before or after what went wrong in it, and a whole grammar after. */
function gistOf(error: string): string {
  const gist = /^Error: (.+)|^(.+?) at row \d+, column|(error parsing grammar: .+)/m.exec(
    error.slice(0, 4000),
  );
  return gist && !quotedOutput(error) ? gist.slice(1).join('') : error;
}

/** A parser that is built from the tools rightly refuses a call that they do not allow. */
function isSound({ evidence, reading }: RuleContext, call: Call): boolean {
  const { tools } = parseRequest(evidence.requestBody);
  const idForm = reading.dialect?.callId?.pattern;
  const required = asArray(tools?.get(call.name)?.schema?.required);
  return (
    call.closed &&
    !call.inReasoning &&
    call.problems.length === 0 &&
    call.name !== '' &&
    (!call.id || idForm?.test(call.id) !== false) &&
    (tools?.has(call.name) ?? true) &&
    required.every((key) => String(key) in call.arguments)
  );
}

/** The calls that the parser gave up on. Those that were only delivered before the error are not among them. */
function refusedCalls({ turn, evidence }: RuleContext, quoted: QuotedOutput | undefined): readonly Call[] {
  if (evidence.rawText !== '') return turn.calls;
  const text = quoted?.tool === undefined ? (quoted?.text ?? '') : '';
  const dialect = dialectOfText(text);
  const calls = dialect ? scanText(dialect, text).calls : [];
  if (calls.length > 0) return calls;
  const isQuoted = quoted?.tool !== undefined && !evidence.reply.streamed;
  return evidence.log.listed || isQuoted ? turn.calls : [];
}

/** A parser that gave up is guilty only if the text was sound. */
function judgeParser(context: RuleContext, error: string): Partial<ErrorExplanation> {
  const quoted = quotedOutput(error);
  const calls = refusedCalls(context, quoted);
  if (quoted?.isSoundJson && !quoted.verbatim)
    return { cause: 'parser', meaning: "The server's parser gave up on arguments that are valid JSON." };
  // What stands for a call's raw arguments may have been shortened, which can mend them.
  if (calls.length > 0 && quoted?.tool === undefined && calls.every((call) => isSound(context, call)))
    return { cause: 'parser', meaning: "The server's parser gave up on a call whose syntax is sound." };
  // A quotation may have lost its start.
  if (!calls.some((call) => call.problems.some(({ start }) => start >= call.nameRange.end))) return {};
  // Where there are tokens, the finding at the broken one says whether it was forced.
  const isModels = quoted !== undefined && (quoted.verbatim || quoted.tool === undefined);
  const cause = isModels && !context.evidence.log.hasObserved ? 'model' : 'unknown';
  return { cause, meaning: 'The parser gave up on a call whose syntax is broken.' };
}

function kindOf({ evidence }: RuleContext, error: string): ErrorKind | undefined {
  const kind = evidence.status === 401 ? 'no-key' : errorKind(error);
  // Templates that want the roles in an order say the same of a late system message as of any other.
  const isLate = ({ role }: Message, at: number): boolean =>
    at > 0 && (role === 'system' || role === 'developer');
  return kind === 'roles' && parseRequest(evidence.requestBody).messages.some(isLate) ? 'late-system' : kind;
}

function errorFinding(context: RuleContext, errors: readonly string[]): Omit<DraftFinding, 'severity'> {
  const { status, reply, header, end } = context.evidence;
  const refused = status !== null && status >= 400;
  // A log or a paste may tell of one failure a great many times.
  const ranked = [...new Set(errors)]
    .slice(0, MAX_WEIGHED)
    .map((text) => ({ text, rank: quotedOutput(text) ? -1 : errorRank(text) }))
    .sort((a, b) => a.rank - b.rank);
  const [{ text: error, rank } = { text: '', rank: 0 }, ...others] = ranked;
  const isImported = header?.source === 'import';
  const crashed = isImported && end?.reason === 'server-lost';
  const kind = kindOf(context, error) ?? (crashed ? 'crash' : undefined);
  const { cause, meaning, headline }: Partial<ErrorExplanation> = {
    ...(kind && EXPLANATIONS[kind]),
    ...((kind === 'gave-up' || kind === 'stream-parser') && judgeParser(context, error)),
    // Ollama decides by the model's template, and other servers by their flags.
    ...(kind === 'no-tools' && context.turn.serverMake === 'ollama' && { cause: 'template' }),
    ...(crashed && { headline: EXPLANATIONS.crash.headline }),
  };
  // Pasted error text may be a client's own.
  const failed =
    headline ?? (isImported && !reply.streamed ? 'The turn ended in an error' : 'The server failed');
  const what = refused ? `The server answered HTTP ${status}` : failed;
  const gist = gistOf(error);
  const isRepeated = errors.length > MAX_OTHERS + 1 && others.every((other) => other.rank === rank);
  return {
    cause,
    kind:
      kind === 'gave-up' && cause === 'parser' ? 'sound-call' : (kind ?? (refused ? 'refused' : 'failed')),
    statement: error === '' ? what : `${what}: ${quote(gist, 100)}`,
    evidence: [
      ...(meaning ? [meaning] : []),
      ...(error.length > 100 || gist !== error ? [`In full: ${quote(error, 1500)}`] : []),
      ...(isRepeated ? [`Such an error came ${plural(errors.length, 'time')}.`] : []),
      ...others.slice(0, MAX_OTHERS).map(({ text }) => `With it came ${quote(text, 300)}.`),
    ],
  };
}

export const serverError: Rule = {
  id: 'server-error',
  title: 'The server failed',
  advice: ['read-log', 'other-build'],
  adviceByKind: {
    ...Object.fromEntries(Object.entries(EXPLANATIONS).map(([kind, { advice }]) => [kind, advice])),
    'sound-call': [
      'other-build',
      'own-template',
      "If it stays, report the call to the server's maintainers.",
    ],
    'server-lost': EXPLANATIONS.crash.advice,
    'no-answer': ['start-server'],
  },
  consequences: ['truncated-call', 'unparsed-call', 'stream-protocol', 'schema-violation', 'unknown-tool'],
  reportsServerError: true,
  unprovable: true,
  *check(context) {
    const { turn, evidence } = context;
    const { reply, status, garbage } = evidence;
    const base = { severity: 'error', range: lastCharacter(turn) } as const;
    if (reply.errors.length > 0) yield { ...base, ...errorFinding(context, reply.errors) };
    else if (status !== null && status >= 400)
      yield { ...base, ...errorFinding(context, [garbage[0]?.replaceAll('`', '') ?? '']) };
    else if (turn.end?.reason === 'server-lost' || turn.end?.reason === 'unreachable') {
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
