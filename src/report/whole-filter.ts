/** A report of the whole conversation. Only secrets are replaced. */
import { parseRequest } from '../apis/conversation';
import { asArray, asObject, parseJson } from '../base/json';
import { CUT, editJson, setMembers } from '../base/json-edit';
import { plural } from '../base/quote';
import type { RequestRecord } from '../trace/records';
import type { Evidence } from '../turn/evidence';
import type { AnalysedTurn } from '../turn/types';
import { LEFT_OUT } from './allowed/markup';
import type { Filter, PublicText } from './filter';
import type { Redactor } from './redaction/redactor';

/** Some clients put who they are, or even their key, into the body. */
const IDENTITY_FIELDS = [
  'user',
  'metadata',
  'client_metadata',
  'safety_identifier',
  'prompt_cache_key',
  'api_key',
  'apiKey',
];
/** Trials name their server, which may be on a private network and have a password in its address. */
const REMOTE_ADDRESS =
  /\bhttps?:\/\/(?!(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?(?![\w.@:-]*[\w@]))[^\s`]*[^\s`.,:;)]/gi;

function describe({ prompt, server, grammar }: AnalysedTurn, { requestBody }: Evidence): PublicText[] {
  const { messages, tools } = parseRequest(requestBody);
  const parts = [
    messages.length > 0 &&
      `${plural(messages.length, 'message')}, with tool results and the system prompt, in request.json`,
    tools && `${plural(tools.size, 'tool')}, with descriptions and schemas, in request.json`,
    prompt !== null && 'The prompt, in prompt.txt',
    server?.template && 'The chat template, in template.jinja',
    grammar?.text && 'The grammar, in grammar.gbnf',
    'The whole reply, its candidates and its experiments, in timeline.html',
  ];
  return [{ label: 'All of this, which is too much to show here', text: parts.filter(Boolean).join('\n') }];
}

export function wholeFilter(
  turn: AnalysedTurn,
  evidence: Evidence,
  redactor: Redactor,
  redact: boolean,
): Filter {
  const { text } = redactor;
  const dropped = redact ? IDENTITY_FIELDS : [];

  function body({ body: sent }: RequestRecord): string {
    const parsed = asObject(parseJson(sent));
    if (parsed === undefined) return text(sent);
    // Token IDs cannot be searched for secrets.
    const hasIds =
      redact &&
      asArray(parsed.prompt)
        .flat()
        .some((part) => typeof part === 'number');
    const spelled = hasIds && turn.prompt !== null ? setMembers(sent, parsed, { prompt: turn.prompt }) : sent;
    const cut = [...dropped, ...(hasIds && turn.prompt === null ? ['prompt'] : [])];
    return redactor.json(editJson(spelled, Object.fromEntries(cut.map((field) => [field, CUT]))));
  }

  return {
    isWhole: true,
    reply: { cuts: [], cutsIn: () => [], keepsToken: () => true, candidates: (_, offered) => offered },
    request: (request) => ({ ...request, path: text(request.path), body: body(request) }),
    settings(values) {
      const kept = Object.entries(values).filter(([name]) => !dropped.includes(name));
      return asObject(parseJson(redactor.json(JSON.stringify(Object.fromEntries(kept))))) ?? {};
    },
    ...{ label: text, model: text, product: text, template: text, prompt: text, error: text },
    ...{ tool: text, argument: text, callId: text },
    grammar: (part) => redactor.grammar(part),
    showGrammar: (rules) => rules,
    code: (code) => code,
    // Their ends are cut anywhere, so short stretches of a secret count too.
    output: (pieces) => redactor.pieces(pieces, true),
    value: (value) => redactor.output([value]).join(''),
    sentence: (sentence) =>
      redactor.sentence(
        redact
          ? sentence.replace(/`[^`]*`|[^`]+/g, (part) =>
              part.startsWith('`') ? part : part.replace(REMOTE_ADDRESS, LEFT_OUT),
            )
          : sentence,
      ),
    trust: () => undefined,
    publicTexts: () => describe(turn, evidence),
  };
}
