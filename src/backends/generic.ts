/** Any server that no other backend knows. Its turns are recorded untouched, and only Connect asks it anything. */
import { Failure } from '../base/failure';
import { asObject, asString, isDefined } from '../base/json';
import { plural } from '../base/quote';
import { type Backend, type ObservedTurn, type ServerFacts, UNCHANGED } from './backend';
import { askIfThere, patience, publicAddress } from './client';

export const GENERIC_SERVER: ServerFacts = {
  server: { type: 'server', flavor: 'unknown', capabilities: [] },
  router: false,
};

export const GENERIC_LIMITS =
  'Turns are recorded untouched, with probabilities only if the agent asks for them. ' +
  'Token IDs, the grammar and the prompt are not available.';

export const UNOBSERVED: ObservedTurn = {
  plan: UNCHANGED,
  hasTokens: false,
  begin: () => undefined,
  read: () => undefined,
  replyBegan: () => undefined,
  finish: () => Promise.resolve(),
};

export const GENERIC: Backend = {
  flavors: [],
  detect: () => Promise.resolve(GENERIC_SERVER),
  async probe(upstream, { server }) {
    const listed = asObject(await askIfThere(upstream, '/v1/models', patience()))?.data;
    if (!Array.isArray(listed))
      throw new Failure(
        'server-unrecognised',
        `Something answers at ${publicAddress(upstream.url)}, but not as an OpenAI-compatible server does ` +
          '(it lists no models at /v1/models). Check the address and the port.',
      );
    const models = listed.map((model) => asString(asObject(model)?.id)).filter(isDefined);
    const summary = `Found an OpenAI-compatible server with ${plural(models.length, 'model')}. ${GENERIC_LIMITS}`;
    return { server, router: false, models, grammar: 'hidden', summary };
  },
  observer: () => ({ observe: () => Promise.resolve(UNOBSERVED) }),
};
