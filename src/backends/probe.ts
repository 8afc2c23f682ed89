/** What "Connect" finds out about a server. */
import { asArray, asObject, asString, isDefined } from '../base/json';
import type { ServerRecord } from '../trace/records';
import { askJson, forModel, ServerError, type Upstream } from './client';
import { readFacts, type ServerFacts } from './facts';
import { readSlots, type Slot } from './slots';

export interface ServerProbe {
  server: ServerRecord;
  router: boolean;
  models: string[];
  grammar: 'visible' | 'hidden' | 'unknown';
  /** One or two sentences for the user, with the setting that shows a hidden grammar. */
  summary: string;
}

const PATIENCE_MS = 8000;
const SETTING = 'start llama-server with LLAMA_SERVER_SLOTS_DEBUG=1';
const FLAVOR_NAMES = {
  mainline: 'llama.cpp (mainline)',
  fork: 'ik_llama.cpp (the fork)',
  unknown: 'llama-server',
};

const VERDICTS = {
  visible: ['visible', 'The grammar is visible.'],
  hidden: ['hidden', `The grammar is hidden: ${SETTING} to show it.`],
  notInSlots: ['hidden', `The grammar is hidden, unless the server runs with -v: ${SETTING} to show it.`],
  slotsOff: ['hidden', `The grammar is hidden, as /slots is off: ${SETTING} and --slots to show it.`],
  busy: ['unknown', `It could not yet say whether the grammar is visible; if turns show none, ${SETTING}.`],
  notLoaded: ['unknown', `Whether the grammar is visible shows once a model is loaded; if not, ${SETTING}.`],
} as const;
type Verdict = keyof typeof VERDICTS;

function patience(): AbortSignal {
  return AbortSignal.timeout(PATIENCE_MS);
}

function showsGrammar(slots: Slot[]): boolean {
  return slots.some((slot) => slot.settings.grammar !== undefined);
}

/** A slot shows nothing until it has run. Only an unused server is made to run: it has no cache to lose. */
async function tryOneToken(upstream: Upstream, model: string | undefined): Promise<Verdict> {
  const body = JSON.stringify({ model, prompt: 'A', max_tokens: 1, grammar: 'root ::= "A"', verbose: true });
  const reply = asObject(await askJson(upstream, forModel('/v1/completions', model), patience(), body));
  if (reply?.__verbose !== undefined) return 'visible';
  return showsGrammar(await readSlots(upstream, model, patience())) ? 'visible' : 'hidden';
}

async function judgeGrammar(upstream: Upstream, facts: ServerFacts, model?: string): Promise<Verdict> {
  if (facts.identity === undefined) return 'notLoaded';
  let slots: Slot[];
  try {
    slots = await readSlots(upstream, model, patience());
  } catch (error) {
    return error instanceof ServerError && error.kind === 'refused' ? 'slotsOff' : 'busy';
  }
  if (showsGrammar(slots)) return 'visible';
  return slots.length > 0 ? 'notInSlots' : tryOneToken(upstream, model).catch(() => 'busy');
}

async function routerModels(upstream: Upstream): Promise<{ all: string[]; loaded?: string }> {
  const listing = asObject(await askJson(upstream, '/v1/models', patience()));
  const models = asArray(listing?.data).map(asObject);
  return {
    all: models.map((model) => asString(model?.id)).filter(isDefined),
    loaded: asString(models.find((model) => asObject(model?.status)?.value === 'loaded')?.id),
  };
}

/** On a router it describes `model`, or else one that is loaded. It never loads one. */
export async function probeServer(upstream: Upstream, model?: string): Promise<ServerProbe> {
  let facts = await readFacts(upstream, model, patience());
  const listing = facts.router ? await routerModels(upstream) : undefined;
  const chosen = listing && (model ?? listing.loaded);
  if (chosen !== undefined && !listing?.all.includes(chosen) && facts.identity === undefined) {
    const known = listing?.all.join(', ') || 'none';
    throw new ServerError('refused', `The router has no model "${chosen}". Its models: ${known}.`);
  }
  if (chosen !== undefined && model === undefined) facts = await readFacts(upstream, chosen, patience());
  // Some builds show /props to anyone, so a route that always wants the key is tried too.
  await askJson(
    upstream,
    forModel('/tokenize', chosen),
    patience(),
    JSON.stringify({ model: chosen, content: '' }),
  ).catch((error: unknown) => {
    if (error instanceof ServerError && error.kind === 'unauthorized') throw error;
  });

  const { server, router } = facts;
  const models = listing?.all ?? [server.model].filter(isDefined);
  const [grammar, sentence] = VERDICTS[await judgeGrammar(upstream, facts, chosen)];
  const found = [server.model, FLAVOR_NAMES[server.flavor]].filter(isDefined).join(' on ');
  const role = router ? `, a router with ${models.length} model${models.length === 1 ? '' : 's'}` : '';
  return { server, router, models, grammar, summary: `Found ${found}${role}. ${sentence}` };
}
