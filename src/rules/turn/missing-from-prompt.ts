/** Was the model shown what the client sent? Each text is sought by the plain words at its two ends. */
import type { Message, Tool } from '../../apis/api';
import { parseRequest } from '../../apis/conversation';
import { apiFor } from '../../apis/registry';
import { asArray, type JsonObject } from '../../base/json';
import { formatList, plural, quote } from '../../base/quote';
import { isRecorded } from '../../turn/notes';
import { CUT, cutByCounts } from '../prompt/cut-prompt';
import { fewestForMessages, fewestForTools } from '../prompt/fewest-tokens';
import { argumentTexts, PromptSearch } from '../prompt/search';
import { unshownTools } from '../prompt/shown-tools';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { forbidsCalls } from './call-attempts';
import { contextEvidence } from './context-overflow';

function listed(tools: readonly Tool[]): string {
  const shown = tools.slice(0, 10).map(({ name }) => quote(name));
  return shown.join(', ') + (tools.length > shown.length ? ' and more' : '');
}

/** A prompt that came in a file may be an excerpt or another turn's, unless it has the conversation's end. */
function wholePrompt({ turn: { prompt }, evidence }: RuleContext): string | undefined {
  if (prompt === null || isRecorded(evidence)) return prompt ?? undefined;
  const { messages } = parseRequest(evidence.clientRequest);
  const search = new PromptSearch(prompt);
  const asked = messages.findLast(({ role }) => role === 'user')?.text ?? '';
  return search.holds(asked) !== false || search.holds(messages.at(-1)?.text ?? '') ? prompt : undefined;
}

function missingTools({ turn }: RuleContext, body: JsonObject, prompt: string): DraftFinding | undefined {
  const request = parseRequest(body);
  const tools = [...(request.tools?.values() ?? [])];
  const missing = unshownTools(tools, request.messages, prompt);
  if (missing.length === 0) return undefined;
  // A template takes all tools or none, and gets only those that the server passes on.
  const passedOn = (apiFor(body).toChat?.(body) ?? body).tools;
  const isTemplate = missing.length === tools.length && asArray(passedOn).length > 0;
  const ignoresTools = turn.server?.template !== undefined && !/tools/i.test(turn.server.template);
  return {
    severity: isTemplate ? 'error' : 'warning',
    kind: isTemplate ? 'tools' : 'dropped-tools',
    cause: isTemplate ? 'template' : 'server',
    statement:
      missing.length === tools.length
        ? 'The prompt holds none of the tools that the request offers'
        : `The prompt lacks ${missing.length} of the ${plural(tools.length, 'tool')} that the request offers`,
    evidence: [
      `The model is not shown ${listed(missing)}.`,
      ...(isTemplate && ignoresTools ? ['The chat template never reads `tools`.'] : []),
    ],
  };
}

/** With no prompt to read. A count too low even for the messages may be one that leaves out the server's cache. */
function noRoomForTools({ turn }: RuleContext, body: JsonObject): DraftFinding | undefined {
  const { prompt: read } = turn.usage;
  const { tools, messages } = parseRequest(body);
  if (read === undefined || tools === null || turn.calls.length > 0 || turn.request?.rebuilt)
    return undefined;
  const [forMessages, forTools] = [fewestForMessages(messages), fewestForTools([...tools.values()])];
  if (read < forMessages || read >= forMessages + forTools) return undefined;
  return {
    severity: 'warning',
    kind: 'no-room-for-tools',
    statement: `A prompt of ${plural(read, 'token')} is too short to hold the ${plural(tools.size, 'tool')} that the request offers`,
    evidence: [
      `The messages take at least ${plural(forMessages, 'token')}, and the tools at least ${forTools.toLocaleString('en-US')} more.`,
    ],
  };
}

const NOUNS = { system: 'system message', user: 'user message', call: 'earlier call', tool: 'tool result' };

/** No text has more tokens than bytes. */
function mayOverflow({ turn }: RuleContext): boolean {
  return new TextEncoder().encode(turn.request?.body).length >= (turn.context.size ?? 0);
}

function missingMessages(
  context: RuleContext,
  messages: readonly Message[],
  prompt: string,
): DraftFinding | undefined {
  const search = new PromptSearch(prompt);
  const parts = messages.flatMap(({ role, text, calls }) => [
    ...(role === 'assistant'
      ? []
      : [{ kind: role === 'developer' ? 'system' : role, held: search.holds(text) }]),
    ...calls.map((call) => ({ kind: 'call', held: search.holds(argumentTexts(call.arguments)) })),
  ]);
  const lacking = Object.entries(NOUNS).flatMap(([kind, noun]) => {
    const { length } = parts.filter((part) => part.kind === kind && part.held === false);
    return length > 0 ? [plural(length, noun)] : [];
  });
  if (lacking.length === 0) return undefined;
  const lacks = `lacks ${formatList(lacking)} of the request`;
  // To fit its context, Ollama drops the oldest messages but the system's, and never the newest.
  const asked = parts.filter(({ kind }) => kind === 'user');
  const isCut =
    asked.some(({ held }) => held === false) && parts.at(-1)?.held !== false && mayOverflow(context);
  if (!isCut)
    return { severity: 'warning', kind: 'messages', cause: 'template', statement: `The prompt ${lacks}` };
  if (asked.at(-1)?.held !== false) return { ...CUT, statement: `The prompt ${lacks}` };
  return {
    ...CUT,
    severity: 'error',
    statement: "The server dropped the user's task to fit its context",
    evidence: [`The prompt ${lacks}.`],
  };
}

export const missingFromPrompt: Rule = {
  id: 'missing-from-prompt',
  title: 'The model was not shown what the client sent',
  advice: ['tool-template'],
  adviceByKind: {
    'dropped-tools': ['function-tools'],
    cut: ['raise-context', 'tell-context'],
    shifted: ['raise-context', 'tell-context'],
  },
  consequences: ['unknown-tool', 'unparsed-call', 'unfinished-turn'],
  unprovable: true,
  liesIn: 'prompt',
  *check(context) {
    // The prompt is known only as the reply begins, and a live turn is checked again with each token.
    if (context.turn.end === null) return;
    const { clientRequest } = context.evidence;
    const body = clientRequest && !apiFor(clientRequest).raw ? clientRequest : undefined;
    const prompt = wholePrompt(context);
    const isShown = body !== undefined && prompt !== undefined;
    const messages = isShown ? missingMessages(context, parseRequest(body).messages, prompt) : undefined;
    const cut = messages?.kind === CUT.kind ? messages : cutByCounts(context);
    if (cut) yield { ...cut, evidence: [...(cut.evidence ?? []), ...contextEvidence(context)] };
    if (body === undefined) return;
    const tools = isShown ? missingTools(context, body, prompt) : !cut && noRoomForTools(context, body);
    if (tools && !forbidsCalls(context)) yield tools;
    if (messages && messages !== cut) yield messages;
  },
  *skipped(context) {
    const { evidence } = context;
    if (evidence.requestBody === undefined)
      yield {
        code: 'request',
        message:
          'The request is not known, so the calls were not checked against its tools and conversation.',
      };
    else if (!apiFor(evidence.requestBody).raw && wholePrompt(context) === undefined)
      yield {
        code: 'prompt',
        message: 'The prompt is not known, so what the model was shown was not checked.',
      };
  },
};
