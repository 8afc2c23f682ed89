/** For a template that loses tools, calls or results: one change that does all of its work, so that later turns work too. */
import { findLosses, type Losses } from '../../../backends/template-losses';
import { asString } from '../../../base/json';
import { capitalised, formatList } from '../../../base/quote';
import { type PromptForm, promptFormOf, type TokenTexts } from '../../../dialects/chat-layouts';
import type { Dialect } from '../../../dialects/dialect';
import { hermes } from '../../../dialects/families/hermes';
import { dialectById, dialectOfServer, DIALECTS } from '../../../dialects/registry';
import { capabilitiesOf } from '../../../trace/capabilities';
import type { HookSpec } from '../../../trace/fix';
import type { AnalysedTurn, Finding } from '../../../turn/types';
import { fieldsOf } from '../../trials/request';
import type { TrialRunner } from '../../trials/runner';
import type { Change, Suspect } from '../suspect';
import { oneCallHook } from '../one-call';
import { mendedJinja, mendedModelfile } from './mended';

/** Where calls come as text, no parser takes them out and no grammar keeps them in form. */
const TEXT_CALL_RULES = [
  ...['unparsed-call', 'call-in-reasoning', 'malformed-call', 'invalid-json'],
  ...['unknown-tool', 'schema-violation'],
];
const ALL_BUT_SPEAKERS: Losses = { tools: true, calls: true, results: true, speakers: false };

const refusesTools = ({ rule, kind }: Finding): boolean => rule === 'server-error' && kind === 'no-tools';

function mayBeOfTemplate(finding: Finding): boolean {
  const { rule, cause } = finding;
  if (rule === 'missing-from-prompt') return cause === 'template';
  return refusesTools(finding) || (TEXT_CALL_RULES.includes(rule) && cause !== 'client');
}

/** The one that the model wrote or its template names, or else one whose opener is a token. Most models can follow Hermes. */
function dialectFor({ dialect, server }: AnalysedTurn, vocabulary: TokenTexts | undefined): Dialect {
  const hasToken = ({ calls }: Dialect): boolean => vocabulary?.tokens.has(calls.openers[0] ?? '') === true;
  const named = dialectById(dialect) ?? dialectOfServer('', server?.template ?? '');
  return named ?? [hermes, ...DIALECTS].find(hasToken) ?? hermes;
}

function writingHooks(lost: Losses, { id: dialect }: Dialect, form?: PromptForm): HookSpec[] {
  const hooks: (HookSpec | false | undefined)[] = [
    lost.tools && { hook: 'write-tools', dialect },
    lost.calls && { hook: 'write-calls', dialect },
    lost.results && { hook: 'write-results' },
    lost.speakers && form && { hook: 'write-prompt', ...form, layout: form.layout.id },
  ];
  return hooks.flatMap((hook) => hook || []);
}

/** With no grammar, only the sampler keeps a call whole. Ollama's `/v1` puts 1 for these two, whatever the Modelfile says. */
function ownSampler({ server }: AnalysedTurn): HookSpec[] {
  const { temperature, top_p } = server?.defaults ?? {};
  const isOverruled = capabilitiesOf(server).has('standard-fields-only') && server?.defaults !== undefined;
  return isOverruled ? [{ hook: 'set', fields: { temperature, top_p }, unlessSent: true }] : [];
}

function labelOf(lost: Losses, hooks: HookSpec[]): string {
  const has = (name: HookSpec['hook']): boolean => hooks.some(({ hook }) => hook === name);
  const parts = [lost.tools && 'tools', lost.calls && 'earlier calls', lost.results && 'results'].flatMap(
    (part) => part || [],
  );
  const steps = [
    parts.length > 0 &&
      `${formatList(parts)} written into the ${has('write-prompt') ? 'prompt' : 'messages'}`,
    hooks.some((spec) => spec.hook === 'write-prompt' && spec.replyStart) && 'no reasoning',
    has('set') && 'the model’s own sampler',
    has('guard') && 'calls read from the text',
    has('one-call') && 'one call a turn',
  ];
  return capitalised(steps.filter(Boolean).join(', '));
}

export async function ofTemplate(
  { turn, finding, request }: Suspect,
  runner: TrialRunner,
): Promise<Change[]> {
  const head = turn.findings.find(({ id }) => id === finding.under);
  const fault = [head, finding].find((one) => one && mayBeOfTemplate(one));
  if (fault === undefined || request.allowsText) return [];
  const fields = fieldsOf(request.body);
  const model = asString(fields.model);
  const { backend } = await runner.server(model);
  const seen = await runner.whileAgentRests(async (context) => {
    context.onProgress?.('Asking what the template writes of tools, calls and results', null);
    const render = backend.renderer?.(context, model);
    return render && findLosses(render, request.path, fields);
  });
  const lost = seen ?? (refusesTools(fault) ? ALL_BUT_SPEAKERS : undefined);
  if (lost === undefined) return [];
  const readsText =
    lost.tools || fault.kind === 'template-spacing' || (lost.calls && !turn.message?.calls.length);
  const isOfTemplate = fault.cause === 'template' || refusesTools(fault);
  if (!readsText && !(isOfTemplate && (lost.calls || lost.results))) return [];

  const vocabulary = await backend.vocabulary?.(runner.context, model);
  const dialect = dialectFor(turn, vocabulary);
  const form = vocabulary && promptFormOf(vocabulary);
  const writing = writingHooks(lost, dialect, form);
  // Such a server has a template for tools, and was started without it.
  const isOfServer = refusesTools(fault) && !vocabulary && /\btools\b/.test(turn.server?.template ?? 'tools');
  const mended = form ? mendedModelfile(model ?? '', form, dialect) : mendedJinja(turn, lost, dialect);
  const changeOf = (hooks: HookSpec[]): Change => ({
    layer: isOfServer ? 'server' : 'template',
    label: labelOf(lost, hooks),
    hooks,
    takesOver: true,
    template: isOfServer ? undefined : mended,
    // The guard would also mend a call that the model wrote wrongly.
    isLastResort: !isOfTemplate,
  });
  if (!readsText) return [changeOf(writing)];
  const guard: HookSpec = { hook: 'guard', rules: TEXT_CALL_RULES };
  // With no grammar to end its turn, a model goes on past its call, from results that it makes up.
  const oneCall = oneCallHook(turn, dialect);
  // Nor does anything keep it from writing the next speaker's message.
  if (form && lost.speakers) oneCall?.stop.push(form.layout.before);
  const rest = [...writing, ...ownSampler(turn)];
  return [...(oneCall ? [changeOf([guard, oneCall, ...rest])] : []), changeOf([guard, ...rest])];
}
