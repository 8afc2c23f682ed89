/** A server's address, what the server is, and one request to it. It loads no analysis, so the editor's thread may use it. */
import { unknownFieldWarnings } from '../apis/known-fields';
import { normaliseAddress, type Upstream } from '../backends/client';
import type { JsonObject } from '../base/json';
import type { ServerOptions, WatchingOptions } from './api';
import type { Control } from './experiments/experiment';

export { unknownFieldWarnings };
export type { ServerProbe } from '../backends/backend';
export { isServerFailure, normaliseAddress, publicAddress, type Upstream } from '../backends/client';
export { probeServer } from '../backends/registry';
export { DEFAULT_CANDIDATES, MOST_CANDIDATES } from '../exchange/request';
export { sendRequest } from '../exchange/send';

export function controlOf({ signal = new AbortController().signal, onProgress }: WatchingOptions): Control {
  return { signal, onProgress };
}

export function upstreamOf({ upstream, apiKey }: ServerOptions): Upstream {
  return { url: normaliseAddress(upstream), apiKey };
}

/** A server ignores a field that is misspelt. */
export function warnOfUnknownFields({ set = {}, onProblem }: { set?: JsonObject } & WatchingOptions): void {
  for (const warning of unknownFieldWarnings(set)) onProblem?.(`Warning: ${warning}`);
}
