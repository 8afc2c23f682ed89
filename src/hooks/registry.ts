/** Makes hooks of their descriptions, so that a trial and the proxy run the very same thing. */
import { asString } from '../base/json';
import { quote } from '../base/quote';
import type { Fix, HookSpec } from '../trace/fix';
import { type Hook, joined, withNote } from '../exchange/hook';
import { guarding, type GuardOptions } from './guard/guard';
import { rewritten } from './rewrite';
import { raisingLimit, setting, stoppingAfterCall } from './set-fields';
import { translate, translated } from './translate';
import { withCallsWritten } from './write-calls';
import { withTextWritten } from './write-text';

function hookOf(spec: Exclude<HookSpec, { hook: 'guard' }>): Hook {
  switch (spec.hook) {
    case 'translate':
      return translate;
    case 'set':
      return setting(spec);
    case 'raise-limit':
      return raisingLimit(spec);
    case 'system-as-user':
    case 'drop-keywords':
    case 'drop-tools':
    case 'drop-fields':
      return (outgoing, send) => send(rewritten(outgoing, spec));
    case 'join-messages':
    case 'plain-call-ids':
    case 'empty-broken-arguments':
      return async (outgoing, send, context) => send(rewritten(await translated(outgoing, context), spec));
    case 'one-call':
      return stoppingAfterCall(spec);
    case 'write-tools':
    case 'write-results':
    case 'write-prompt':
      return async (outgoing, send, context) => send(await withTextWritten(outgoing, spec, context));
    case 'write-calls':
      return async (outgoing, send, context) => send(await withCallsWritten(outgoing, spec, context));
  }
}

/** `always`: the user has switched the guard on, for every fault. */
export type GuardChoice = GuardOptions & { always?: boolean };

/** There is one guard, and it comes first: it judges a reply by the agent's own request, and its attempts run the other hooks. */
export function hookOfAll(specs: readonly HookSpec[], { always, ...options }: GuardChoice = {}): Hook {
  const rules = specs.flatMap((spec) => (spec.hook === 'guard' ? spec.rules : []));
  const chosen = { ...options, ...(!always && { rules }), isParser: rules.includes('unparsed-call') };
  const guard = always || rules.length > 0 ? [guarding(chosen)] : [];
  return joined([...guard, ...specs.flatMap((spec) => (spec.hook === 'guard' ? [] : hookOf(spec)))]);
}

/** Ollama lists `name:latest`, which an agent may ask for as `name`. */
const untagged = (name: unknown): string | undefined => asString(name)?.replace(/:latest$/, '');

/** A fix was tried on one model, and could harm another. A server that does not say is taken to run the same. */
export function hookOfFixes(fixes: readonly Fix[], guard: GuardChoice): Hook {
  return async (given, send, context) => {
    const asksModel = fixes.some(({ model }) => model);
    const running = asksModel ? (await context.server(given)).facts.server.model : undefined;
    const specs: HookSpec[] = [];
    let outgoing = given;
    for (const { model, hooks } of fixes) {
      // Until a router has loaded a model, only the request names it.
      if (!model || !running || [running, given.request?.model].map(untagged).includes(untagged(model)))
        specs.push(...hooks);
      else {
        const message = `A fix for ${quote(model)} was left out, since the server runs ${quote(running)}.`;
        outgoing = withNote(outgoing, 'fix-left-out', message);
      }
    }
    return hookOfAll(specs, guard)(outgoing, send, context);
  };
}
