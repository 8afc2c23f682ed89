/** Any server that no other backend knows. Its turns are recorded untouched, and it is asked nothing. */
import { Failure } from '../base/failure';
import { type Backend, type ObservedTurn, type ServerFacts, UNCHANGED } from './backend';
import { publicAddress } from './client';

export const GENERIC_SERVER: ServerFacts = {
  server: { type: 'server', flavor: 'unknown', capabilities: [] },
  router: false,
};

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
  probe({ url }) {
    throw new Failure(
      'server-unrecognised',
      `Something answers at ${publicAddress(url)}, but not as llama-server does (it has no /props). ` +
        'Check the address and the port.',
    );
  },
  observer: () => ({ observe: () => Promise.resolve(UNOBSERVED) }),
  model() {
    throw new Failure('not-possible', 'This server cannot go on from a given token.');
  },
};
