/** The changes that are worth a trial. Each touches one layer, so a cure names that layer. */
import { ownLimit } from '../../apis/fields';
import { asArray, asNumber, asObject, type JsonObject, parseJson } from '../../base/json';
import { CUT, editJson, setMembers } from '../../base/json-edit';
import { plural, quote } from '../../base/quote';
import { mendOf } from '../../rules/mends';
import { capabilitiesOf } from '../../trace/capabilities';
import { distortingSettings, NEUTRAL_SETTINGS, samplerOdds } from '../../turn/sampler';
import { isFault } from '../../turn/summary';
import type { Cause } from '../../turn/types';
import { hooksSetting } from '../../view/fixes';
import { fieldsOf } from '../trials/request';
import type { TrialRunner } from '../trials/runner';
import { isInvalid, showsFault, withoutMessages, withoutStray } from './history';
import { ofOneCall } from './one-call';
import type { Change, Suspect } from './suspect';
import { ofTemplate } from './template/changes';

const OFF: JsonObject = { ...NEUTRAL_SETTINGS, logit_bias: [], ignore_eos: false };
/** A server may have these on without showing them, as ik_llama.cpp does with XTC. */
const COMMON_PENALTIES = ['repeat_penalty', 'presence_penalty', 'dry_multiplier', 'xtc_probability'];
const GRAMMAR_FIELDS = ['grammar', 'json_schema', 'response_format', 'format'];
const MILD_TEMPERATURE = 0.6;
const NEGLIGIBLE = 1e-3;
const ROOMY_LIMIT = 1024;

function setting(layer: Cause, fields: JsonObject): Change {
  const named = Object.entries(fields).map(([name, value]) => `\`${name}: ${JSON.stringify(value)}\``);
  return { layer, label: named.join(' with '), hooks: hooksSetting(fields, layer) };
}

function* ofLimits({ turn, request, settings, isInTokens }: Suspect): Generator<Change> {
  const fields = fieldsOf(request.body);
  const own = ownLimit(fields);
  if (turn.message?.finishReason === 'length' && !isInTokens && own !== Infinity) {
    const reached = own ?? Math.max(turn.tokens.count, asNumber(settings.n_predict) ?? 0);
    yield setting(own ? 'client' : 'server', { max_tokens: Math.max(ROOMY_LIMIT, 4 * reached) });
  }
  const stops = fields.stop ?? fields.stop_sequences;
  if (typeof stops === 'string' || asArray(stops).length > 0) yield setting('client', { stop: [] });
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
  for (const name of on) yield setting('sampler', off([name]));
  for (const name of COMMON_PENALTIES.filter((penalty) => !(penalty in settings)))
    yield { ...setting('sampler', off([name])), isGuess: true };
  if (on.length > 1) yield setting('sampler', off(on));
  const temperature = asNumber(settings.temperature) ?? 1;
  if (temperature <= 0) return;
  if (temperature > 1 && !survivesCooling(suspect))
    yield setting('sampler', { temperature: MILD_TEMPERATURE });
  yield setting('sampler', { temperature: 0 });
  if (on.length > 0) yield setting('sampler', { ...off(on), temperature: 0 });
}

/** No request switches off the grammar of its tools. The proof at a token does without that one. */
function* ofGrammar({ request, finding }: Suspect): Generator<Change> {
  const fields = fieldsOf(request.body);
  for (const name of GRAMMAR_FIELDS.filter((field) => fields[field])) {
    const body = editJson(request.body, { [name]: CUT });
    yield { layer: 'grammar', label: `Without \`${name}\``, request: { ...request, body } };
  }
  // To drop a demand does not meet it.
  if (fields.tool_choice === 'required' && finding.kind !== 'tool-choice')
    yield setting('grammar', { tool_choice: 'auto' });
  if (fields.tool_choice === 'none' && finding.kind === 'forbidden')
    yield setting('client', { tool_choice: 'auto' });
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

/** It is no hook, since an agent that asks for one form cannot read the other. */
function* ofStreaming({ request, isInTokens }: Suspect): Generator<Change> {
  if (isInTokens) return;
  const stream = !(fieldsOf(request.body).stream ?? request.path.startsWith('/api/'));
  const bare = editJson(request.body, { stream: CUT, stream_options: CUT });
  yield {
    layer: 'parser',
    label: stream ? 'Streamed' : 'Not streamed',
    request: { ...request, body: setMembers(bare, asObject(parseJson(bare)) ?? {}, { stream }) },
    note: `Have the agent send \`stream: ${String(stream)}\`.`,
  };
}

/** Both should leave a reply as it is, so they come before any change that would overwrite the cached prompt. */
function* ofServerState({ turn, finding, wasDrafted }: Suspect): Generator<Change> {
  const isLlamaServer = turn.server !== null && capabilitiesOf(turn.server).has('streamed-probabilities');
  if (!isLlamaServer || turn.text === '' || !['unknown', 'model', 'server'].includes(finding.cause)) return;
  if (wasDrafted)
    yield {
      ...setting('server', { 'speculative.n_max': 0 }),
      note: 'For a lasting cure, start the server without its draft model or other speculation.',
    };
  if (turn.usage.reused !== 0)
    yield {
      ...setting('server', { cache_prompt: false }),
      note: 'The state that the server keeps of a prompt is corrupt. With this, it reads each prompt whole, which is slow. A restart, an unquantised KV cache or another build may cure it.',
      clearsCache: true,
    };
}

function* ofGuard({ turn, finding }: Suspect): Generator<Change> {
  const related = turn.findings.filter(({ id, under }) =>
    [finding.id, finding.under].some((head) => head !== null && [id, under].includes(head)),
  );
  const rules = [...new Set(related.filter((one) => isFault(one) && mendOf(one)).map(({ rule }) => rule))];
  if (rules.length > 0)
    yield {
      layer: 'unknown',
      label: 'The guard, for this fault',
      hooks: [{ hook: 'guard', rules }],
      isLastResort: true,
    };
}

/** Every kind of change, in the order of trying. A layer's first cure ends the search in that layer. */
const KINDS: readonly ((suspect: Suspect, runner: TrialRunner) => Iterable<Change> | Promise<Change[]>)[] = [
  ofTemplate,
  ofOneCall,
  ofLimits,
  ofStreaming,
  ofServerState,
  ofHistory,
  ofSampler,
  ofGrammar,
  ofGuard,
];

export async function changesFor(suspect: Suspect, runner: TrialRunner): Promise<Change[]> {
  const changes: Change[] = [];
  for (const kind of KINDS) changes.push(...(await kind(suspect, runner)));
  return changes.sort((a, b) => Number(a.isLastResort ?? false) - Number(b.isLastResort ?? false));
}
