/** The changes that are worth a trial. Each touches one layer, so a cure names that layer. */
import { asArray, asNumber, asObject, type JsonObject, parseJson } from '../../base/json';
import { CUT, editJson, setMembers } from '../../base/json-edit';
import { plural, quote } from '../../base/quote';
import { capabilitiesOf } from '../../trace/capabilities';
import { distortingSettings, NEUTRAL_SETTINGS, samplerOdds } from '../../turn/sampler';
import type { AnalysedTurn, Cause, Finding } from '../../turn/types';
import type { TrialRequest } from '../trials/request';
import { isInvalid, showsFault, withoutMessages, withoutStray } from './history';

export interface Change {
  layer: Cause;
  /** Such as `dry_multiplier: 0`, between backticks. */
  label: string;
  request: TrialRequest;
  set?: JsonObject;
  flag?: string;
  /** What the user must know to make the change. */
  note?: string;
}

export interface Suspect {
  turn: AnalysedTurn;
  finding: Finding;
  request: TrialRequest;
  /** The turn's own, over the defaults of the server that is asked. */
  settings: JsonObject;
}

const FLAGS: Readonly<Record<string, string>> = {
  temperature: '--temp',
  repeat_penalty: '--repeat-penalty',
  presence_penalty: '--presence-penalty',
  frequency_penalty: '--frequency-penalty',
  dry_multiplier: '--dry-multiplier',
  xtc_probability: '--xtc-probability',
  typical_p: '--typical',
  top_n_sigma: '--top-nsigma',
  dynatemp_range: '--dynatemp-range',
  mirostat: '--mirostat',
  adaptive_target: '--adaptive-target',
  max_tokens: '--n-predict',
};
const OFF: JsonObject = { ...NEUTRAL_SETTINGS, logit_bias: [], ignore_eos: false };
/** A server that does not show its defaults may have these on. */
const COMMON_PENALTIES = ['repeat_penalty', 'presence_penalty', 'dry_multiplier'];
const LIMITS = ['max_tokens', 'max_completion_tokens', 'max_output_tokens', 'n_predict', 'num_predict'];
const GRAMMAR_FIELDS = ['grammar', 'json_schema', 'response_format', 'format'];
const MILD_TEMPERATURE = 0.6;
const NEGLIGIBLE = 1e-3;
const ROOMY_LIMIT = 1024;

/** With Ollama's `options` among them. */
function fieldsOf({ body }: TrialRequest): JsonObject {
  const fields = asObject(parseJson(body)) ?? {};
  return { ...fields, ...asObject(fields.options) };
}

function setting({ request, turn }: Suspect, layer: Cause, set: JsonObject): Change {
  const entries = Object.entries(set).map(([name, value]) => [name, JSON.stringify(value)] as const);
  const label = entries.map(([name, value]) => `\`${name}: ${value}\``).join(' with ');
  const hasFlags =
    capabilitiesOf(turn.server).has('streamed-probabilities') && entries.every(([name]) => name in FLAGS);
  if (!hasFlags) return { layer, label, request, set };
  const fields = fieldsOf(request);
  const own = ('max_tokens' in set ? LIMITS : Object.keys(set)).find((name) => name in fields);
  const flag = entries.map(([name, value]) => `${FLAGS[name] ?? name} ${value}`).join(' ');
  const note = own && `The agent sends \`${own}\` itself, which overrides the server's flag.`;
  return { layer, label, request, set, flag, note };
}

function* ofLimits(suspect: Suspect, isInTokens: boolean): Generator<Change> {
  const { turn, request, settings } = suspect;
  const fields = fieldsOf(request);
  if (turn.message?.finishReason === 'length' && !isInTokens) {
    const own = LIMITS.map((name) => asNumber(fields[name]) ?? 0).find((limit) => limit > 0);
    const reached = own ?? Math.max(turn.tokens.count, asNumber(settings.n_predict) ?? 0);
    yield setting(suspect, own ? 'client' : 'server', { max_tokens: Math.max(ROOMY_LIMIT, 4 * reached) });
  }
  const stops = fields.stop ?? fields.stop_sequences;
  if (typeof stops === 'string' || asArray(stops).length > 0) yield setting(suspect, 'client', { stop: [] });
}

/** Exact odds show a fault that would still come too rarely for twenty trials to meet it. */
function survivesCooling({ turn, finding, settings }: Suspect): boolean {
  if (finding.token === null) return false;
  const { candidates, rank } = turn.tokens.detail(finding.token);
  const probabilities = candidates.map(({ p }) => p);
  const odds = samplerOdds(probabilities, { ...settings, temperature: MILD_TEMPERATURE });
  return rank !== null && (odds?.[rank - 1] ?? 0) > NEGLIGIBLE;
}

/** The mildest first. */
function* ofSampler(suspect: Suspect): Generator<Change> {
  const { settings } = suspect;
  const on = distortingSettings(settings);
  const off = (names: string[]): JsonObject => Object.fromEntries(names.map((name) => [name, OFF[name]]));
  for (const name of [...on, ...COMMON_PENALTIES.filter((penalty) => !(penalty in settings))])
    yield setting(suspect, 'sampler', off([name]));
  if (on.length > 1) yield setting(suspect, 'sampler', off(on));
  const temperature = asNumber(settings.temperature) ?? 1;
  if (temperature <= 0) return;
  if (temperature > 1 && !survivesCooling(suspect))
    yield setting(suspect, 'sampler', { temperature: MILD_TEMPERATURE });
  yield setting(suspect, 'sampler', { temperature: 0 });
  if (on.length > 0) yield setting(suspect, 'sampler', { ...off(on), temperature: 0 });
}

/** No request switches off the grammar of its tools. The proof at a token does without that one. */
function* ofGrammar(suspect: Suspect): Generator<Change> {
  const { request, finding } = suspect;
  const fields = fieldsOf(request);
  for (const name of GRAMMAR_FIELDS.filter((field) => fields[field])) {
    const body = editJson(request.body, { [name]: CUT });
    yield { layer: 'grammar', label: `Without \`${name}\``, request: { ...request, body } };
  }
  // To drop a demand does not meet it.
  if (fields.tool_choice === 'required' && finding.kind !== 'tool-choice')
    yield setting(suspect, 'grammar', { tool_choice: 'auto' });
  if (fields.tool_choice === 'none' && finding.kind === 'forbidden')
    yield setting(suspect, 'client', { tool_choice: 'auto' });
}

function* ofHistory({ turn, finding, request }: Suspect): Generator<Change> {
  const note = 'Start a new conversation, or have the agent drop or repair that part of it.';
  const valid = withoutMessages(request, isInvalid);
  if (valid) {
    const label = `Without ${plural(valid.dropped, 'earlier message')} with a broken call`;
    yield { layer: 'client', label, request: valid.request, note };
  }
  // The client is right to send back what the model wrote. It is the model that copies it.
  const mended = withoutStray(request, finding);
  if (mended) {
    const label = `Without the stray ${quote(finding.stray ?? '')} in the earlier calls that the model copies`;
    yield { layer: 'model', label, request: mended, note };
  }
  const clean = withoutMessages(request, (message) => showsFault(turn, finding, message));
  if (clean) {
    const label = `Without ${plural(clean.dropped, 'earlier message')} that the model copies`;
    yield { layer: 'model', label, request: clean.request, note };
  }
}

/** It has no `set`, since an agent that asks for one form cannot read the other. */
function ofStreaming({ request }: Suspect): Change {
  const fields = asObject(parseJson(request.body)) ?? {};
  const stream = !(fields.stream ?? request.path.startsWith('/api/'));
  const bare = editJson(request.body, { stream: CUT, stream_options: CUT });
  return {
    layer: 'parser',
    label: stream ? 'Streamed' : 'Not streamed',
    request: { ...request, body: setMembers(bare, asObject(parseJson(bare)) ?? {}, { stream }) },
    note: `Have the agent send \`stream: ${String(stream)}\`.`,
  };
}

/** `isInTokens`: the model's own tokens hold the fault, so it does not matter how they are delivered or how many may follow. */
export function changesFor(suspect: Suspect, isInTokens: boolean): Change[] {
  return [
    ...ofLimits(suspect, isInTokens),
    ...(isInTokens ? [] : [ofStreaming(suspect)]),
    ...ofHistory(suspect),
    ...ofSampler(suspect),
    ...ofGrammar(suspect),
  ];
}
