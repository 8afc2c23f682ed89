import type { Cause } from '../turn/types';

/** What to try for each rule, in a line. docs/rules.md has the rest. */
export const ADVICE: Readonly<Record<string, string>> = {
  'altered-copy': 'Lower the temperature and switch off repetition penalties, which punish exact copies.',
  'anomalous-prefix':
    'Record the turn through Tokenscope and prove the finding, to learn whether a grammar masked the right token.',
  'anomalous-suffix': "Check that the chat template is the model's own, and compare with a newer server.",
  'broken-history': "Make the client send back each call with the server's ID, followed by its result.",
  'call-in-reasoning': 'Compare with a newer server, or switch thinking off for turns that offer tools.',
  'double-encoded':
    'If the model wrote a list or an object, the server made it a string: compare with a newer one.',
  'duplicate-key': 'Check which of the values the client kept. A lower temperature makes repeats rarer.',
  'grammar-override':
    "Check that the chat template is the model's own, since the grammar follows its layout.",
  'grammar-violation':
    "Check that this grammar is the turn's own, and that its trigger matches the call's opening.",
  'invalid-json':
    'Start the server with `--jinja` and send the tools, so that a grammar holds the arguments.',
  'leaked-marker':
    "Check that the chat template is the model's own, and that the GGUF marks its control tokens.",
  'malformed-call': 'Compare the call with the earlier calls in the Prompt tab: models copy their form.',
  'parser-mismatch': "Open Raw beside parsed, and report the difference to the server's maintainers.",
  repetition:
    "Check that the tool's results reach the prompt, and use the sampler settings that the model asks for.",
  'schema-violation':
    "Check that the tool's schema is in the prompt, and that a grammar was active in the call.",
  'server-error': "Read the server's log at this request.",
  'stream-protocol': 'Read the deltas in Raw beside parsed, and compare with the same request unstreamed.',
  'truncated-call': "Raise `max_tokens` or the server's context size, and check the request's stop strings.",
  'unknown-tool':
    'Check that the tools are in the prompt, and that no instruction names a tool that is not offered.',
  'unparsed-call': "Start the server with `--jinja` and the model's own chat template, and send the tools.",
};

/** These rules find a wrong token, whose remedy depends on who chose it. */
const CHOICE_RULES = ['anomalous-prefix', 'anomalous-suffix', 'altered-copy'];

const ADVICE_BY_CAUSE: Partial<Record<Cause, string>> = {
  grammar:
    "Try a newer server and the model's own chat template. If the token is still masked, report the grammar.",
  sampler: 'Lower the temperature or raise `min_p`, and switch off repetition penalties.',
  model:
    'Look in the Prompt tab for an example that the model copies, and compare with a larger quantisation.',
};

/** Errors of the set-up, for which there is no need to read a log or to report a bug. */
const ADVICE_BY_ERROR: readonly [RegExp, string][] = [
  [/requires --jinja/, 'Restart llama-server with `--jinja`.'],
  [/^The server could not be reached/, 'Start llama-server, or check its address and port.'],
];

export function adviceFor(rule: string, cause: Cause, message = ''): string | null {
  const byError = rule === 'server-error' && ADVICE_BY_ERROR.find(([pattern]) => pattern.test(message));
  if (byError) return byError[1];
  const byCause = CHOICE_RULES.includes(rule) ? ADVICE_BY_CAUSE[cause] : undefined;
  if (byCause !== undefined) return byCause;
  return Object.hasOwn(ADVICE, rule) ? (ADVICE[rule] ?? null) : null;
}
