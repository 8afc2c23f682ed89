/** What `/props` says of a server. Builds are told apart by what they have, never by their version. */
import { createHash } from 'node:crypto';
import { asCount, asObject, asString, type JsonObject } from '../../base/json';
import { FLAVOR_CAPABILITIES } from '../../trace/capabilities';
import type { ServerRecord } from '../../trace/records';
import type { ServerFacts } from '../backend';
import { askIfThere, forModel, type Upstream } from '../client';
import { headTimingOf } from './progress';

function serverOf(flavor: ServerRecord['flavor']): ServerRecord {
  return { type: 'server', flavor, capabilities: [...FLAVOR_CAPABILITIES[flavor]] };
}

/**
 * `verbose` came to the request after `media_marker`, which is drawn anew at each start. Without that, a restart
 * with -v would go unseen, and the `__verbose` that every client then gets would be taken for ours.
 */
export function showsRestarts(facts: ServerFacts): boolean {
  return 'marksStart' in facts && facts.marksStart === true;
}

function readProps(props: JsonObject, router: boolean): ServerFacts & { marksStart: boolean } {
  const settings = asObject(props.default_generation_settings);
  const build = asString(props.build_info);
  const isFork = props.model_name !== undefined;
  const name = [props.model_name, props.model_alias, props.model_path].map(asString).find(Boolean);
  return {
    server: {
      ...serverOf(isFork ? 'fork' : build === undefined ? 'unknown' : 'mainline'),
      model: name?.replace(/^.*[\\/](?=[^\\/]+\.gguf$)/, ''),
      build,
      template: asString(props.chat_template),
      eosToken: asString(props.eos_token),
      // One slot's. The fork also has an `n_ctx` at the top, which is that of all slots together.
      contextSize: asCount(settings?.n_ctx),
      defaults: asObject(settings?.params) ?? settings,
    },
    router,
    loadsByName: router,
    headTiming: isFork || build === undefined ? undefined : headTimingOf(props),
    asleep: props.is_sleeping === true,
    marksStart: props.media_marker !== undefined,
    bosToken: asString(props.bos_token),
    identity: createHash('sha256')
      .update(JSON.stringify({ ...props, is_sleeping: undefined }))
      .digest('hex'),
  };
}

async function askProps(
  upstream: Upstream,
  target: string,
  signal: AbortSignal,
): Promise<JsonObject | undefined> {
  const props = asObject(await askIfThere(upstream, target, signal));
  return props?.role === 'router' || props?.default_generation_settings !== undefined ? props : undefined;
}

/** `model` counts only on a router, where a model that is not loaded has no facts but its name. */
export async function readFacts(
  upstream: Upstream,
  model: string | undefined,
  signal: AbortSignal,
): Promise<ServerFacts | undefined> {
  const props = await askProps(upstream, '/props', signal);
  if (props === undefined) return undefined;
  if (props.role !== 'router') return readProps(props, false);

  const own =
    model === undefined
      ? undefined
      : await askProps(upstream, forModel('/props', model), signal).catch(() => undefined);
  if (own !== undefined && own.role !== 'router') return readProps(own, true);
  return {
    server: { ...serverOf('mainline'), model, build: asString(props.build_info) },
    router: true,
    loadsByName: true,
  };
}
