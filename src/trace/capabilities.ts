/** What a server does. A trace records these, and code asks for them in place of the server's make. */
import type { ServerRecord } from './records';

const CAPABILITIES = [
  /** A stream gives IDs, probabilities and positions for `n_probs` and `timings_per_token`. */
  'streamed-probabilities',
  /** An unstreamed request can ask for probabilities with no risk of failing for it. */
  'unstreamed-probabilities',
  /** `return_tokens` lists every ID of a reply. */
  'token-list',
  /** `/tokenize` gives each token's piece. */
  'tokenize-pieces',
  /** It hides the grammar until a setting or `verbose` asks for it. */
  'grammar-on-request',
  /** `/v1/responses` takes a seed. */
  'seeded-responses',
  /** The chunk in which a stop string ends has `timings` unasked. */
  'timings-at-stop',
  /** No sampler setting of a request lasts into later ones. */
  'forgets-settings',
  /** The probabilities that it reports include `logit_bias`. */
  'biased-probabilities',
  /** It goes on from a given text, with probabilities, though it knows no token IDs. */
  'continues-text',
  /** On OpenAI's and Anthropic's routes it ignores sampler fields that those APIs do not have. */
  'standard-fields-only',
  /** Where nothing sets its penalties, it has defaults that depend on its version and that it never shows. */
  'unstated-penalties',
  /** It leaves the system block that Claude Code begins with `x-anthropic-` out of the prompt. */
  'drops-client-headers',
  /** Unless a flag forbids it, it cuts tokens out of a prompt that does not fit, and still shows the prompt whole. */
  'cuts-prompts-unseen',
] as const;
export type Capability = (typeof CAPABILITIES)[number];

/** Also what a trace implies that records none: a log, or one from the first release. */
export const FLAVOR_CAPABILITIES: Record<ServerRecord['flavor'], readonly Capability[]> = {
  mainline: [
    'streamed-probabilities',
    'unstreamed-probabilities',
    'token-list',
    'tokenize-pieces',
    'grammar-on-request',
    'seeded-responses',
    'timings-at-stop',
    'forgets-settings',
  ],
  fork: ['streamed-probabilities', 'biased-probabilities', 'drops-client-headers', 'cuts-prompts-unseen'],
  ollama: ['continues-text', 'forgets-settings', 'standard-fields-only', 'unstated-penalties'],
  vllm: [],
  sglang: [],
  'lm-studio': [],
  unknown: ['streamed-probabilities'],
};

export function capabilitiesOf(server: ServerRecord | null | undefined): ReadonlySet<Capability> {
  const listed = server?.capabilities ?? FLAVOR_CAPABILITIES[server?.flavor ?? 'unknown'];
  return new Set(CAPABILITIES.filter((capability) => listed.includes(capability)));
}
