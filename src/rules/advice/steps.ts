/** The things to try whose words depend on the set-up. Each gives nothing where it is already so, or cannot apply. */
import { asNumber, asObject, asString } from '../../base/json';
import { capitalised, formatCount, formatList, plural, quote } from '../../base/quote';
import { dialectOfServer } from '../../dialects/registry';
import { distortingSettings, isGreedy, NEUTRAL_SETTINGS, settingText } from '../../turn/sampler';
import { type Setup, writesCalls } from './setup';

type Wording = (setup: Setup) => string | undefined;

/** In tokens: the least that Ollama has given by default, and about what a coding agent needs. */
const [SMALLEST_CONTEXT, AGENTS_CONTEXT] = [2048, 32_000];

const sentence = (...parts: (string | undefined)[]): string => `${parts.filter(Boolean).join(' ')}.`;

function giveTemplate({ terms }: Setup, which: string): string {
  return capitalised(sentence(terms.template && `${terms.template},`, 'give the model', which));
}

/** A template that writes calls in the form of this turn's is the model's own, as far as a turn can show. */
function ownTemplate(setup: Setup): string | undefined {
  const { template, dialect, make } = setup;
  if (writesCalls(template) && dialectOfServer('', template ?? '')?.id === dialect) return undefined;
  if (make === 'ollama')
    return "Pull the model again, from Ollama's own library if it is there: a copy from elsewhere may lack its template or parser.";
  // These read the template from the publisher's own files.
  if (make === 'vllm' || make === 'sglang') return undefined;
  return giveTemplate(setup, "its publisher's newest chat template");
}

function toolTemplate(setup: Setup): string {
  return setup.make === 'ollama'
    ? 'Give the model a Modelfile whose `TEMPLATE` writes `.Tools` and `.ToolCalls`; `ollama show --template` prints that of a related model. Or pull a model that lists tools among its capabilities.'
    : giveTemplate(setup, 'a chat template that writes `tools`, earlier `tool_calls` and their results');
}

function toolParser(setup: Setup): string | undefined {
  const { make, terms, dialect = '', parsesCalls } = setup;
  if (parsesCalls) return undefined;
  const parser = terms.parsers?.[dialect];
  if (make === 'vllm' || make === 'sglang')
    return parser === undefined
      ? `Check that ${terms.name}'s \`--tool-call-parser\` is the one for this model's family.`
      : `Check that ${terms.name} runs with \`--tool-call-parser ${parser}\`, which reads calls of this form.`;
  if (make === 'ollama' && parser !== undefined)
    return `Check that the model's Modelfile has \`PARSER ${parser}\`, which reads calls of this form, and its family's \`RENDERER\`.`;
  if (make === 'unknown') return "Check that the server's tool parser is the one for this model's family.";
  // llama-server and LM Studio take their parser from the template.
  return ownTemplate(setup);
}

function penaltiesOff({ settings }: Setup): string | undefined {
  const on = distortingSettings(settings).filter((name) => /penalty|dry|xtc/.test(name));
  const off = on.map((name) => quote(`${name}: ${settingText(NEUTRAL_SETTINGS[name])}`));
  if (on.length > 0) return `Switch off what punishes exact copies: set ${formatList(off)}.`;
  if ('repeat_penalty' in settings) return undefined;
  return 'If a repetition penalty or DRY is on, switch it off: they punish exact copies.';
}

function lowerTemperature({ settings, make }: Setup): string | undefined {
  if (isGreedy(settings)) return undefined;
  const now = asNumber(settings.temperature);
  return sentence(
    'Lower the temperature',
    now === undefined ? undefined : `from ${settingText(now)}`,
    make === 'ollama' ? "in the request, since Ollama's `/v1` ignores the Modelfile's" : undefined,
  );
}

function thinkingOff({ terms, request = {} }: Setup): string | undefined {
  const isOff =
    asObject(request.chat_template_kwargs)?.enable_thinking === false ||
    request.think === false ||
    request.reasoning_effort === 'none';
  return isOff ? undefined : sentence('Switch thinking off', terms.thinkingOff);
}

const raiseContext = ({ terms }: Setup): string => sentence("Raise the server's context size", terms.context);

/** For a reply that ran out of tokens, which either its own limit or the context ends. */
function moreRoom(setup: Setup): string {
  const { terms, request, limit, written } = setup;
  if (request === undefined) return `Raise the request's \`max_tokens\`. ${raiseContext(setup)}`;
  if (limit === undefined && terms.replyLimit)
    return `${raiseContext(setup)} If ${terms.replyLimit} is set, raise it too.`;
  if (limit === undefined || limit === Infinity || (written > 0 && written < limit))
    return raiseContext(setup);
  return `Raise the request's limit of ${plural(limit, 'token')} for the reply.`;
}

function stopStrings({ settings }: Setup): string | undefined {
  const hasStops = [settings.stop].flat().some((stop) => asString(stop));
  return hasStops ? 'Check that none of the stop strings ends the turn early.' : undefined;
}

function betterModel({ model = '' }: Setup): string {
  const isFull = /(?:^|[-_.:])(?:b?f16|fp16|f32|q8_0)\b/i.test(model);
  return `Try a model that is better at tool calls${isFull ? '' : ', or a larger quantisation of this one'}.`;
}

/** Ollama's context is small unless it is set, and it cuts the prompt in silence. */
function smallContext(setup: Setup): string | undefined {
  const { make, settings, promptTokens = Infinity } = setup;
  const isLarge = (asNumber(settings.num_ctx) ?? 0) >= AGENTS_CONTEXT;
  if (make !== 'ollama' || isLarge || promptTokens < SMALLEST_CONTEXT * 0.9) return undefined;
  return `If \`ollama ps\` shows a context of under ${formatCount(AGENTS_CONTEXT)} tokens, raise it ${setup.terms.context ?? ''}.`;
}

const isLlamaServer = ({ make }: Setup): boolean => make === 'mainline' || make === 'fork';

function enableTools(setup: Setup): string | undefined {
  if (isLlamaServer(setup)) return 'Restart llama-server with `--jinja`.';
  if (setup.make === 'vllm')
    return "Restart vLLM with `--enable-auto-tool-choice`, and the `--tool-call-parser` of the model's family.";
  return setup.make === 'sglang' ? toolParser(setup) : toolTemplate(setup);
}

function checkpoints({ make }: Setup): string | undefined {
  if (make === 'fork') return 'For a hybrid model, raise `--ctx-checkpoints`.';
  return make === 'mainline'
    ? 'For a model with a sliding window pass `--swa-full`, and for a hybrid one more `--ctx-checkpoints`.'
    : undefined;
}

export const STEPS = {
  'other-build': ({ terms }) => terms.otherBuild,
  'other-back-end': ({ terms }) => terms.otherBackEnd,
  'save-memory': ({ terms }) => terms.saveMemory,
  'keep-cache': ({ terms }) => terms.keepCache,
  checkpoints,
  'read-log': ({ terms }) => terms.readLog,
  'start-server': ({ terms }) => `Start ${terms.name}, or check its address and port.`,
  'raise-context': raiseContext,
  'tell-context': ({ contextSize }) =>
    `Tell the agent the size of the context${contextSize ? `, now ${plural(contextSize, 'token')}` : ''}, so that it shortens the conversation in time.`,
  'more-room': moreRoom,
  'stop-strings': stopStrings,
  'own-template': ownTemplate,
  'tool-template': toolTemplate,
  'tool-parser': toolParser,
  'own-sampler': () => "Use the sampler settings that the model's publisher gives.",
  'penalties-off': penaltiesOff,
  'lower-temperature': lowerTemperature,
  'thinking-off': thinkingOff,
  'reasoning-budget': ({ terms, reasons }) =>
    reasons ? terms.reasoningBudget && `Limit the reasoning with ${terms.reasoningBudget}.` : undefined,
  'reasoning-parser': ({ make, terms }) =>
    make === 'vllm' || make === 'sglang'
      ? `Check that ${terms.name}'s \`--reasoning-parser\` is the one for this model's family.`
      : undefined,
  unstreamed: ({ request }) =>
    request && request.stream !== true ? undefined : 'Have the agent ask without streaming.',
  'better-model': betterModel,
  'enable-tools': enableTools,
  'show-capabilities': ({ make }) =>
    make === 'ollama'
      ? 'Check that `ollama show` lists `tools` for the model, and `thinking` if the agent asks for it.'
      : undefined,
  'template-with-calls': (setup) =>
    giveTemplate(
      setup,
      `a copy of its chat template that also writes each of a message's ${setup.make === 'ollama' ? '`.ToolCalls`' : '`tool_calls`'}, spaced exactly as this call is`,
    ),
  'respace-template': (setup) =>
    giveTemplate(setup, 'a copy of its chat template that spaces a call as the model does'),
  'small-context': smallContext,
  'mended-template': (setup) =>
    setup.make === 'ollama'
      ? ownTemplate({ ...setup, template: undefined })
      : giveTemplate(setup, 'a mended chat template, which newer copies of a model often have'),
  'lenient-template': (setup) =>
    giveTemplate(setup, 'a copy of its chat template without that check, if the agent cannot change'),
  'no-prefill': (setup) =>
    setup.make === 'mainline' ? 'Or start llama-server with `--no-prefill-assistant`.' : undefined,
  'function-tools': () =>
    'Have the agent offer only plain function tools: switch its others off, or use its setting for a chat completions API.',
  'plain-schema': () =>
    'Switch tools off to find the one, which is often from an MCP server. In its schema, give each property one `type`, and take out `pattern`, `$ref` and any large `maxLength`.',
  'longer-timeout': ({ make }) =>
    `Raise the timeout of the agent and of any proxy${make === 'mainline' ? ", and llama-server's `--timeout`" : ''}.`,
} satisfies Record<string, Wording>;

/** A thing to try: the name of one above, or a sentence that holds on every server and so names no flag. */
export type AdviceStep = keyof typeof STEPS | `${string}.`;
