/** What `/props` says of a server. Builds are told apart by what they have, never by their version. */
import { createHash } from 'node:crypto';
import { asObject, asString, type JsonObject } from '../base/json';
import type { ServerRecord } from '../trace/records';
import { askJson, forModel, publicAddress, ServerError, type Upstream } from './client';

export interface ServerFacts {
  server: ServerRecord;
  router: boolean;
  bosToken?: string;
  /** Differs for another model, and on recent builds after any restart. Absent if the model was not read. */
  identity?: string;
}

export const UNKNOWN_SERVER: ServerFacts = { server: { type: 'server', flavor: 'unknown' }, router: false };

function readProps(props: JsonObject, router: boolean): ServerFacts {
  const settings = asObject(props.default_generation_settings);
  const build = asString(props.build_info);
  const isFork = props.model_name !== undefined;
  const name = [props.model_name, props.model_alias, props.model_path].map(asString).find(Boolean);
  return {
    server: {
      type: 'server',
      flavor: isFork ? 'fork' : build === undefined ? 'unknown' : 'mainline',
      model: name?.replace(/^.*[\\/](?=[^\\/]+\.gguf$)/, ''),
      build,
      template: asString(props.chat_template),
      eosToken: asString(props.eos_token),
      defaults: asObject(settings?.params) ?? settings,
    },
    router,
    bosToken: asString(props.bos_token),
    identity: createHash('sha256')
      .update(JSON.stringify({ ...props, is_sleeping: undefined }))
      .digest('hex'),
  };
}

async function askProps(upstream: Upstream, target: string, signal: AbortSignal): Promise<JsonObject> {
  let detail = '';
  try {
    const props = asObject(await askJson(upstream, target, signal));
    if (props?.role === 'router' || props?.default_generation_settings !== undefined) return props;
  } catch (error) {
    const noSuchRoute = error instanceof ServerError && error.kind === 'refused' && (error.status ?? 0) < 500;
    if (!noSuchRoute) throw error;
    detail = ' (it has no /props)';
  }
  throw new ServerError(
    'not-llama-server',
    `Something answers at ${publicAddress(upstream.url)}, but not as llama-server does${detail}. ` +
      'Check the address and the port.',
  );
}

/** `model` counts only on a router, where a model that is not loaded has no facts but its name. */
export async function readFacts(
  upstream: Upstream,
  model: string | undefined,
  signal: AbortSignal,
): Promise<ServerFacts> {
  const props = await askProps(upstream, '/props', signal);
  if (props.role !== 'router') return readProps(props, false);

  const own =
    model === undefined
      ? undefined
      : await askProps(upstream, forModel('/props', model), signal).catch(() => undefined);
  if (own !== undefined && own.role !== 'router') return readProps(own, true);
  return {
    server: { type: 'server', flavor: 'mainline', model, build: asString(props.build_info) },
    router: true,
  };
}
