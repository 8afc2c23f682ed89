/** Was the model shown what the client sent? */
import type { Message, Tool } from '../../apis/api';
import { parseRequest } from '../../apis/conversation';
import { apiFor } from '../../apis/registry';
import { asArray, asCount, asObject, type JsonObject } from '../../base/json';
import { plural, quote } from '../../base/quote';
import type { DraftFinding, Rule, RuleContext } from '../rule';

/** Words and single spaces, which no template escapes. An escape's letter is no part of them. */
const PLAIN_RUN = /\\(?:u[\da-fA-F]{4}|.)|([\p{L}\p{N}]+(?: [\p{L}\p{N}]+){0,7})/gu;
const SAMPLED = 300;
const SHORTEST_SAMPLE = 4;
const OPENING = 24;

function sampleOf(text: string): string {
  let longest = '';
  for (const [, run = ''] of text.matchAll(PLAIN_RUN)) if (run.length > longest.length) longest = run;
  return longest.slice(0, 40);
}

/** Searches onward from the last find, so a whole conversation costs one pass. */
class PromptSearch {
  private from = 0;

  constructor(readonly prompt: string) {}

  has(sample: string): boolean {
    const ahead = this.prompt.indexOf(sample, this.from);
    const at = ahead >= 0 ? ahead : this.prompt.indexOf(sample);
    if (at >= 0) {
      this.from = at;
      return true;
    }
    const escaped = sample.replace(
      /[^ -~]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
    return escaped !== sample && this.prompt.includes(escaped);
  }

  /** A text with no sample long enough to look for counts as there. */
  lacks(text: string): boolean {
    const first = sampleOf(text.slice(0, SAMPLED));
    return first.length >= SHORTEST_SAMPLE && !this.has(first) && !this.has(sampleOf(text.slice(-SAMPLED)));
  }
}

function listed(names: readonly string[]): string {
  const shown = names.slice(0, 10).map((name) => quote(name));
  return shown.join(', ') + (names.length > shown.length ? ' and more' : '');
}

/** A template may shorten a description, so its opening words count too. */
function isDescribed({ description }: Tool, search: PromptSearch): boolean {
  const opening = sampleOf(description.slice(0, OPENING));
  return !search.lacks(description) || (opening.length >= OPENING / 2 && search.has(opening));
}

const count = (text: string, name: string): number => text.split(name).length - 1;

/** Whether the prompt names most tools more often than its messages do, so that the template must list them. */
function listsNames(tools: readonly Tool[], messages: readonly Message[], search: PromptSearch): boolean {
  const shown = messages
    .flatMap(({ text, reasoning }) => `${reasoning}\n${text}`.split('\n'))
    .filter((line) => tools.some(({ name }) => line.includes(name)) && !search.lacks(line));
  const present = tools.filter(({ name }) => search.has(name));
  // A call's name may also head its result, and be a part of its ID in both. With every name there, doubt excuses.
  const called = messages
    .flatMap(({ calls }) => calls)
    .filter((call) => !search.lacks(argumentTexts(call.arguments)))
    .flatMap(({ name, id, arguments: text }) => [
      name,
      text,
      ...(present.length < tools.length ? [name, id, id] : []),
    ]);
  const said = [...shown, ...called].join('\n');
  const named = tools.filter(({ name }) => count(search.prompt, name) > count(said, name));
  return named.length > present.length / 2;
}

function unshownTools(tools: readonly Tool[], messages: readonly Message[], search: PromptSearch): Tool[] {
  const areBare = tools.every(({ description }) => description === '');
  const lacking = tools.filter((tool) => areBare || !search.has(tool.name) || !isDescribed(tool, search));
  if (lacking.length === 0) return [];
  // A system prompt may repeat a description, which then says nothing about the template.
  const conversation = new PromptSearch(messages.map(({ text }) => text).join('\n'));
  const givesDescriptions = tools.some((tool) => !lacking.includes(tool) && !isDescribed(tool, conversation));
  if (givesDescriptions) return lacking;
  // Under a template that gives no descriptions a name must do, unless the conversation put it there.
  const isListed = listsNames(tools, messages, search);
  const isInConversation = (name: string): boolean =>
    conversation.has(name) || messages.some(({ calls }) => calls.some((call) => call.name === name));
  const isUnshown = ({ name }: Tool): boolean => !search.has(name) || (!isListed && isInConversation(name));
  const missing = lacking.filter(isUnshown);
  return missing.length > 0 ? tools.filter(isUnshown) : [];
}

function* missingTools(
  { turn }: RuleContext,
  body: JsonObject,
  search: PromptSearch,
): Generator<DraftFinding> {
  if (body.tool_choice === 'none' || asObject(body.tool_choice)?.type === 'none') return;
  const request = parseRequest(body);
  const tools = [...(request.tools?.values() ?? [])];
  const missing = unshownTools(tools, request.messages, search);
  if (missing.length === 0) return;
  // A template takes all tools or none, and gets only those that the server passes on.
  const passedOn = (apiFor(body).toChat?.(body) ?? body).tools;
  const isTemplate = missing.length === tools.length && asArray(passedOn).length > 0;
  const ignoresTools = turn.server?.template !== undefined && !/tools/i.test(turn.server.template);
  yield {
    severity: isTemplate ? 'error' : 'warning',
    kind: isTemplate ? 'tools' : 'dropped-tools',
    cause: isTemplate ? 'template' : 'server',
    statement:
      missing.length === tools.length
        ? 'The prompt holds none of the tools that the request offers'
        : `The prompt lacks ${missing.length} of the ${plural(tools.length, 'tool')} that the request offers`,
    evidence: [
      `The model is not shown ${listed(missing.map(({ name }) => name))}.`,
      ...(isTemplate && ignoresTools ? ['The chat template never reads `tools`.'] : []),
    ],
  };
}

function argumentTexts(json: string): string {
  return [...json.slice(0, 2000).matchAll(/"((?:[^"\\]|\\.){1,300})"(\s*:)?/g)]
    .flatMap(([, text, colon]) => (colon ? [] : (text ?? [])))
    .join('\n');
}

function* missingMessages(messages: readonly Message[], search: PromptSearch): Generator<DraftFinding> {
  const lacking = { system: 0, user: 0, tool: 0, call: 0 };
  for (const { role, text, calls } of messages) {
    const kind = role === 'developer' ? 'system' : role;
    if ((kind === 'system' || kind === 'user' || kind === 'tool') && search.lacks(text)) lacking[kind]++;
    for (const call of calls) if (search.lacks(argumentTexts(call.arguments))) lacking.call++;
  }
  const nouns = { system: 'system message', user: 'user message', call: 'earlier call', tool: 'tool result' };
  const parts = (['system', 'user', 'call', 'tool'] as const).flatMap((kind) =>
    lacking[kind] > 0 ? [plural(lacking[kind], nouns[kind])] : [],
  );
  if (parts.length === 0) return;
  // Every template writes what the user says, but Ollama drops the oldest messages to fit its context.
  const isCut = lacking.user > 0;
  yield {
    severity: 'warning',
    kind: isCut ? 'cut' : 'messages',
    cause: isCut ? 'server' : 'template',
    statement: `The prompt lacks ${new Intl.ListFormat('en').format(parts)} of the request`,
  };
}

/** One that lacks even the user's last message is an excerpt, or another turn's, and proves nothing. */
function wholePrompt({
  turn: { prompt },
  evidence: { clientRequest },
}: RuleContext): PromptSearch | undefined {
  if (prompt === null) return undefined;
  const said = parseRequest(clientRequest).messages.findLast(({ role }) => role === 'user')?.text ?? '';
  return new PromptSearch(prompt).lacks(said) ? undefined : new PromptSearch(prompt);
}

function cutPrompt({ turn, evidence }: RuleContext): DraftFinding | undefined {
  const { prompt: read, truncated } = evidence.usage;
  const context = asCount(asObject(evidence.requestBody?.options)?.num_ctx);
  const base = { severity: 'warning', kind: 'cut', cause: 'server' } as const;
  // llama-server also says so when the reply runs into the end of the context.
  if (truncated && turn.message?.finishReason !== 'length')
    return { ...base, statement: 'The server says that it cut the prompt to fit its context' };
  if (read === undefined || evidence.usage.reused !== undefined) return undefined;
  const isContextSize = read === context || (read >= 512 && Number.isInteger(Math.log2(read)));
  if (!isContextSize) return undefined;
  const text =
    turn.prompt ??
    parseRequest(evidence.requestBody)
      .conversation.map((said) => said.text)
      .join(' ');
  // No tokenizer joins words, and few get five characters into a token.
  if (read !== context && text.length < 5 * read && (text.match(/\S+/g)?.length ?? 0) <= read)
    return undefined;
  return {
    ...base,
    statement: `The server read only ${plural(read, 'token')} of the prompt, which is the size of its context`,
    evidence: [`The prompt has ${plural(text.length, 'character')}.`],
  };
}

export const missingFromPrompt: Rule = {
  id: 'missing-from-prompt',
  title: 'The model was not shown what the client sent',
  advice: ['tool-template'],
  adviceByKind: {
    'dropped-tools': [
      'The server passes on only plain function tools. Have the agent offer them so, or switch them off in it.',
    ],
    cut: ['raise-context'],
  },
  consequences: ['unknown-tool', 'unparsed-call', 'unfinished-turn'],
  unprovable: true,
  liesIn: 'prompt',
  *check(context) {
    const body = context.evidence.clientRequest;
    // The prompt is known only as the reply begins, and a live turn is checked again with each token.
    if (context.turn.end === null) return;
    const cut = cutPrompt(context);
    if (cut) yield cut;
    const search = wholePrompt(context);
    if (search === undefined || body === undefined || apiFor(body).raw) return;
    yield* missingTools(context, body, search);
    yield* missingMessages(parseRequest(body).messages, search);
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
