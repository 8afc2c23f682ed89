/** What "Connect" finds out about a server. */
import { Failure, isFailure } from '../../base/failure';
import { asArray, asObject, asString, isDefined } from '../../base/json';
import type { ServerRecord } from '../../trace/records';
import type { ServerFacts, ServerProbe } from '../backend';
import { askJson, forModel, patience, type Upstream } from '../client';
import { readFacts } from './props';
import { readSlots, type Slot } from './slots';

const SETTING = 'start llama-server with LLAMA_SERVER_SLOTS_DEBUG=1';
const FLAVOR_NAMES: Partial<Record<ServerRecord['flavor'], string>> = {
  mainline: 'llama.cpp (mainline)',
  fork: 'ik_llama.cpp (the fork)',
  unknown: 'llama-server',
};

const VISIBILITIES = {
  visible: ['visible', 'The grammar is visible.'],
  hidden: ['hidden', `The grammar is hidden: ${SETTING} to show it.`],
  notInSlots: ['hidden', `The grammar is hidden, unless the server runs with -v: ${SETTING} to show it.`],
  slotsOff: ['hidden', `The grammar is hidden, as /slots is off: ${SETTING} and --slots to show it.`],
  busy: ['unknown', `It could not yet say whether the grammar is visible; if turns show none, ${SETTING}.`],
  asleep: [
    'unknown',
    `It is asleep, and was not woken to see whether the grammar is visible; if turns show none, ${SETTING}.`,
  ],
  notLoaded: ['unknown', `Whether the grammar is visible shows once a model is loaded; if not, ${SETTING}.`],
} as const;
type Visibility = keyof typeof VISIBILITIES;

function showsGrammar(slots: Slot[]): boolean {
  return slots.some((slot) => slot.settings.grammar !== undefined);
}

/** A slot shows nothing until it has run. Only an unused server is made to run: it has no cache to lose. */
async function tryOneToken(upstream: Upstream, model: string | undefined): Promise<Visibility> {
  const body = JSON.stringify({ model, prompt: 'A', max_tokens: 1, grammar: 'root ::= "A"', verbose: true });
  const reply = asObject(await askJson(upstream, forModel('/v1/completions', model), patience(), body));
  if (reply?.__verbose !== undefined) return 'visible';
  return showsGrammar(await readSlots(upstream, model, patience())) ? 'visible' : 'hidden';
}

async function judgeGrammar(upstream: Upstream, facts: ServerFacts, model?: string): Promise<Visibility> {
  if (facts.identity === undefined) return 'notLoaded';
  if (facts.asleep) return 'asleep';
  let slots: Slot[];
  try {
    slots = await readSlots(upstream, model, patience());
  } catch (error) {
    return isFailure(error, 'server-refused') ? 'slotsOff' : 'busy';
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

/** Some builds show /props to anyone, so a route that always wants the key is tried too. */
async function checkKey(upstream: Upstream, { asleep }: ServerFacts, model?: string): Promise<void> {
  // The key is checked before the route is looked up, and a route that is not there wakes nothing.
  const path = asleep ? '/no-such-route' : '/tokenize';
  const body = JSON.stringify({ model, content: '' });
  await askJson(upstream, forModel(path, model), patience(), body).catch((error: unknown) => {
    if (isFailure(error, 'server-unauthorized')) throw error;
  });
}

/** On a router it describes `model`, or else one that is loaded. It never loads one. */
export async function probeLlama(
  upstream: Upstream,
  detected: ServerFacts,
  model?: string,
): Promise<ServerProbe> {
  let facts = detected;
  const listing = facts.router ? await routerModels(upstream) : undefined;
  const chosen = listing && (model ?? listing.loaded);
  if (chosen !== undefined && !listing?.all.includes(chosen) && facts.identity === undefined) {
    const known = listing?.all.join(', ') || 'none';
    throw new Failure('server-refused', `The router has no model "${chosen}". Its models: ${known}.`);
  }
  if (chosen !== undefined && model === undefined)
    facts = (await readFacts(upstream, chosen, patience())) ?? facts;
  await checkKey(upstream, facts, chosen);

  const { server, router } = facts;
  const models = listing?.all ?? [server.model].filter(isDefined);
  const [grammar, sentence] = VISIBILITIES[await judgeGrammar(upstream, facts, chosen)];
  const found = [server.model, FLAVOR_NAMES[server.flavor]].filter(isDefined).join(' on ');
  const role = router ? `, a router with ${models.length} model${models.length === 1 ? '' : 's'}` : '';
  return { server, router, models, grammar, summary: `Found ${found}${role}. ${sentence}` };
}
