/** Fixes, as a user reads and applies them. */
import { asCount, type JsonObject } from '../base/json';
import type { Fix, HookSpec } from '../trace/fix';
import type { Cause } from '../turn/types';

export type { Fix, HookSpec };

const LONGEST = 2000;
export const CONVERSATION_FIELDS = ['messages', 'input', 'prompt', 'system', 'instructions', 'tools'];

/** As `dry_multiplier: 0, top_k: 40`. */
export function fieldsText(set: JsonObject): string {
  return Object.entries(set)
    .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
    .join(', ');
}

function hookText(spec: HookSpec): string {
  switch (spec.hook) {
    case 'translate':
      return 'the chat route';
    case 'set':
      return fieldsText(spec.fields) + (spec.unlessSent ? ' unless the agent sets that' : '');
    case 'raise-limit':
      return `max_tokens: at least ${spec.tokens}`;
    case 'system-as-user':
      return 'late system messages as the user’s';
    case 'drop-keywords':
      return `${spec.tool === undefined ? 'schemas' : `the schema of ${spec.tool}`} without ${spec.keywords.join(', ')}`;
    case 'drop-tools':
      return `the tools without ${spec.tools.join(', ')}`;
    case 'drop-fields':
      return `the request without ${spec.fields.join(', ')}`;
    case 'join-messages':
      return 'messages of one speaker joined';
    case 'plain-call-ids':
      return 'earlier calls with IDs of nine characters';
    case 'empty-broken-arguments':
      return 'earlier calls without their broken arguments';
    case 'one-call':
      return `one call a turn, by ${fieldsText({ stop: spec.stop })}`;
    case 'write-tools':
      return `tools described for ${spec.dialect} calls`;
    case 'write-results':
      return 'results as the user’s messages';
    case 'write-prompt':
      return `the whole prompt written as ${spec.layout}`;
    case 'write-calls':
      return `earlier calls written as ${spec.dialect} text`;
    case 'guard':
      return `the guard for ${spec.rules.join(' and ')}`;
  }
}

export function hooksText(hooks: readonly HookSpec[]): string {
  return hooks.map(hookText).join(', ');
}

/** The hooks that give an agent these fields. A limit is only ever raised, since a larger one does no harm. */
export function hooksSetting({ max_tokens: limit, ...fields }: JsonObject, cause?: Cause): HookSpec[] {
  const tokens = asCount(limit);
  return [
    ...(Object.keys(fields).length > 0 ? [{ hook: 'set', fields } as const] : []),
    ...(tokens === undefined
      ? []
      : [{ hook: 'raise-limit', tokens, ...(cause === 'server' && { overServer: true }) } as const]),
  ];
}

export function fixOf(hooks: HookSpec[], model?: string): Fix {
  return { format: 'tokenscope-fix', version: 1, ...(model !== undefined && { model }), hooks };
}

export function fieldsChangedBy(spec: HookSpec): string[] {
  return spec.hook === 'set' ? Object.keys(spec.fields) : spec.hook === 'drop-fields' ? spec.fields : [];
}

/** Anyone may have written a trace, so a fix is applied only if it is shown whole and leaves the conversation alone. */
export function isApplicable({ hooks }: Fix): boolean {
  const names = hooks.flatMap((spec) => fieldsChangedBy(spec));
  return (
    hooks.length > 0 &&
    JSON.stringify(hooks).length <= LONGEST &&
    !names.some((name) => CONVERSATION_FIELDS.includes(name))
  );
}

export function isSameFix(a: Fix, b: Fix): boolean {
  return a.model === b.model && JSON.stringify(a.hooks) === JSON.stringify(b.hooks);
}
