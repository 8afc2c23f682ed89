/** The things to try whose words depend on the set-up. Each gives nothing where it is already so, or cannot apply. */
import { asNumber, asObject, asString } from '../../base/json';
import { formatList, plural, quote } from '../../base/quote';
import { dialectOfServer } from '../../dialects/registry';
import { distortingSettings, isGreedy, NEUTRAL_SETTINGS, settingText } from '../../turn/sampler';
import { type Setup, writesCalls } from './setup';

type Wording = (setup: Setup) => string | undefined;

const sentence = (...parts: (string | undefined)[]): string => `${parts.filter(Boolean).join(' ')}.`;

function giveTemplate({ terms }: Setup, which: string): string {
  return sentence('Give the model', which, terms.template);
}

/** A template that writes calls in the form of this turn's is the model's own, as far as a turn can show. */
function ownTemplate(setup: Setup): string | undefined {
  const { template, dialect, make } = setup;
  if (writesCalls(template) && dialectOfServer('', template ?? '')?.id === dialect) return undefined;
  if (make === 'ollama') return "Pull the model again, or give it its publisher's `TEMPLATE` in a Modelfile.";
  // These read the template from the publisher's own files.
  if (make === 'vllm' || make === 'sglang') return undefined;
  return giveTemplate(setup, "its publisher's newest chat template");
}

function toolTemplate(setup: Setup): string {
  return setup.make === 'ollama'
    ? 'Give the model a Modelfile whose `TEMPLATE` writes `.Tools` and `.ToolCalls`, or pull a model that lists tools among its capabilities.'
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

function lowerTemperature({ settings }: Setup): string | undefined {
  if (isGreedy(settings)) return undefined;
  const now = asNumber(settings.temperature);
  return sentence('Lower the temperature', now === undefined ? undefined : `from ${settingText(now)}`);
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

export const STEPS = {
  'other-build': ({ terms }) => terms.otherBuild,
  'other-back-end': ({ terms }) => terms.otherBackEnd,
  'save-memory': ({ terms }) => terms.saveMemory,
  'keep-cache': ({ terms }) => terms.keepCache,
  checkpoints: ({ make }) =>
    make === 'mainline'
      ? 'For a model with a sliding window pass `--swa-full`, and for a hybrid one more `--ctx-checkpoints`.'
      : make === 'fork'
        ? 'For a hybrid model, raise `--ctx-checkpoints`.'
        : undefined,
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
  'enable-tools': (setup) =>
    setup.make === 'mainline' || setup.make === 'fork'
      ? 'Restart llama-server with `--jinja`.'
      : setup.make === 'vllm'
        ? "Restart vLLM with `--enable-auto-tool-choice`, and the `--tool-call-parser` of the model's family."
        : setup.make === 'sglang'
          ? toolParser(setup)
          : toolTemplate(setup),
} satisfies Record<string, Wording>;

/** A thing to try: the name of one above, or a sentence that holds on every server and so names no flag. */
export type Step = keyof typeof STEPS | `${string}.`;
