import { errorKind, type ErrorKind } from '../../apis/error-kinds';
import { parseRequest } from '../../apis/conversation';
import { quotedOutput, type QuotedOutput } from '../../apis/quoted-output';
import { asArray } from '../../base/json';
import { quote } from '../../base/quote';
import { dialectOfText } from '../../dialects/registry';
import { scanText } from '../../dialects/scanner';
import type { Call } from '../../dialects/types';
import { lastCharacter } from '../../turn/calls';
import type { Cause } from '../../turn/types';
import type { Step } from '../advice/steps';
import type { DraftFinding, Rule, RuleContext } from '../rule';

const MEND_HISTORY = 'Start a new conversation, or make the agent drop or repair the broken call.';

interface Explanation {
  cause: Cause;
  meaning: string;
  advice: readonly Step[];
  /** In place of the words that say who failed. */
  headline?: string;
}

const EXPLANATIONS: Readonly<Record<ErrorKind, Explanation>> = {
  'no-tools': {
    cause: 'server',
    meaning: 'As it is set up, the server takes no tools for this model.',
    advice: ['enable-tools'],
  },
  'prompt-cut': {
    cause: 'server',
    headline: 'The server cut the prompt to fit its context',
    meaning: 'The model did not see the part that was cut, which often holds the tools and the instructions.',
    advice: ['raise-context'],
  },
  'no-key': {
    cause: 'client',
    meaning: 'The server wants an API key, and the request has none or a wrong one.',
    advice: ['Give the agent the key that the server was started with.'],
  },
  template: {
    cause: 'template',
    meaning: 'The chat template could not make a prompt of this request, so the model never ran.',
    advice: ['own-template', 'other-build'],
  },
  'earlier-arguments': {
    cause: 'unknown',
    meaning: 'The arguments of an earlier call in the request are not JSON.',
    advice: [MEND_HISTORY],
  },
  'earlier-result': {
    cause: 'unknown',
    meaning: 'The earlier calls in the request and their results do not pair up.',
    advice: [MEND_HISTORY],
  },
  context: {
    cause: 'client',
    meaning: 'The conversation does not fit the context.',
    advice: ['raise-context', 'Or have the agent shorten the conversation sooner.'],
  },
  grammar: {
    cause: 'grammar',
    meaning: 'The grammar could not be built, or could not take a token.',
    advice: ['other-build', 'Send the tools one at a time, to find a schema that the grammar cannot hold.'],
  },
  'no-such-tool': {
    cause: 'unknown',
    headline: 'A call names a tool that the agent does not have',
    meaning: 'Either the model wrote that name, or the parser cut it out wrongly.',
    advice: ["Compare the name with the request's tools and with the model's raw text."],
  },
  'bad-request': {
    cause: 'client',
    meaning: 'The request lacks a part that the API requires.',
    advice: ['Add the part that the error names to the request.'],
  },
  unsupported: {
    cause: 'unknown',
    meaning: 'The server does not take a part of the request, which other servers may.',
    advice: ['Make the agent leave out the part that the error names, or update the server.'],
  },
  'split-character': {
    cause: 'parser',
    meaning: 'The server cannot write part of a character as JSON.',
    advice: ['other-build'],
  },
  'refused-call': {
    cause: 'unknown',
    headline: "A call's arguments were refused",
    meaning: 'Either the model wrote them so, or they were damaged on the way to the agent.',
    advice: ["Compare the arguments with the tool's schema and with the model's raw text."],
  },
  'gave-up': {
    cause: 'unknown',
    meaning: 'The parser gave up. Without a whole call to check, the fault may be its own or in the text.',
    advice: ['other-build', 'read-log'],
  },
};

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
function judgeParser(context: RuleContext, error: string): Partial<Explanation> {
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

function errorFinding(context: RuleContext, errors: readonly string[]): Omit<DraftFinding, 'severity'> {
  const { status, reply, header } = context.evidence;
  const refused = status !== null && status >= 400;
  const error =
    errors.find((one) => quotedOutput(one) !== undefined) ??
    errors.find((one) => errorKind(one) !== undefined) ??
    errors[0] ??
    '';
  const kind = status === 401 ? 'no-key' : errorKind(error);
  const { cause, meaning, headline }: Partial<Explanation> = {
    ...(kind && EXPLANATIONS[kind]),
    ...(kind === 'gave-up' && judgeParser(context, error)),
  };
  // Pasted error text may be a client's own.
  const isPasted = header?.source === 'import' && !reply.streamed;
  const failed = headline ?? (isPasted ? 'The turn ended in an error' : 'The server failed');
  const what = refused ? `The server answered HTTP ${status}` : failed;
  const others = [...new Set(errors)].filter((one) => one !== error).slice(0, 3);
  return {
    cause,
    kind: kind ?? (refused ? 'refused' : 'failed'),
    statement: error === '' ? what : `${what}: ${quote(error, 100)}`,
    evidence: [
      ...(meaning ? [meaning] : []),
      ...(error.length > 100 ? [`In full: ${quote(error, 1500)}`] : []),
      ...others.map((other) => `With it came ${quote(other, 300)}.`),
    ],
  };
}

export const serverError: Rule = {
  id: 'server-error',
  title: 'The server failed',
  advice: ['read-log', 'other-build'],
  adviceByKind: {
    ...Object.fromEntries(Object.entries(EXPLANATIONS).map(([kind, { advice }]) => [kind, advice])),
    unreachable: ['start-server'],
    'no-answer': ['start-server'],
  },
  consequences: ['truncated-call', 'unparsed-call', 'stream-protocol'],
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
