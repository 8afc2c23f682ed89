/** Watches and steers a proxy that runs in another process. */
import { askJson, patience, Refusal } from '../../backends/client';
import { proxyAt } from '../../proxy/control/client';

export {
  decideTurn,
  pauseProxy,
  type ProxyStatus,
  proxyStatus,
  setProxyFields,
  setProxyFixes,
  setProxyGuard,
  stopProxy,
  watchProxy,
} from '../../proxy/control/client';
export type { GuardSetting } from '../../proxy/control/protocol';

/**
 * Why an agent would get HTTP 502 from the proxy on that port, if it would. A proxy keeps the environment that it started
 * with, which may lack a certificate that this process has. The route loads no model and is not recorded.
 */
export function obstacleFor(port: number): Promise<string | null> {
  return askJson(proxyAt(port), '/v1/models', patience()).then(
    () => null,
    (error: unknown) => (error instanceof Refusal && error.status === 502 ? error.message : null),
  );
}
