/** Makes hooks of their descriptions, so that a trial and the proxy run the very same thing. */
import { quote } from '../base/quote';
import type { Fix, HookSpec } from '../trace/fix';
import { type Hook, joined, withNote } from '../exchange/hook';
import { rewritten } from './rewrite';
import { raisingLimit, setting } from './set-fields';
import { translate } from './translate';
import { withCallsWritten } from './write-calls';

export function hookOf(spec: HookSpec): Hook {
  switch (spec.hook) {
    case 'translate':
      return translate;
    case 'set':
      return setting(spec.fields);
    case 'raise-limit':
      return raisingLimit(spec.tokens);
    case 'system-as-user':
    case 'drop-keywords':
      return (outgoing, send) => send(rewritten(outgoing, spec));
    case 'write-calls':
      return async (outgoing, send, context) => send(await withCallsWritten(outgoing, spec, context));
  }
}

/** A fix was tried on one model, and could harm another. A server that does not say is taken to run the same. */
export function hookOfFix({ model, hooks }: Fix): Hook {
  const all = joined(hooks.map(hookOf));
  return async (outgoing, send, context) => {
    const running = model && (await context.server(outgoing)).facts.server.model;
    // Until a router has loaded a model, only the request names it.
    if (!model || !running || [running, outgoing.request?.model].includes(model))
      return all(outgoing, send, context);
    const message = `A fix for ${quote(model)} was left out, since the server runs ${quote(running)}.`;
    return send(withNote(outgoing, 'fix-left-out', message));
  };
}
