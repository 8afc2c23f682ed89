import { CHAT } from '../../apis/chat';
import { apiAt } from '../../apis/registry';
import type { DetectedServer } from '../../backends/registry';
import { bodyOf, type Outgoing } from '../../exchange/hook';
import { hookOfAll } from '../../hooks/registry';
import type { HookSpec } from '../../trace/fix';
import type { TaskContext } from '../asked-turn';
import type { TrialRequest } from '../trials/request';

const NOBODY = { head: () => undefined, data: () => undefined, end: () => undefined };

/** The guard changes only replies. */
export const ofRequests = (hooks: readonly HookSpec[]): HookSpec[] =>
  hooks.filter(({ hook }) => hook !== 'guard');

/** The request as the server would get it from these hooks. Nothing is sent. */
export async function hookedRequest(
  { path, body }: TrialRequest,
  hooks: readonly HookSpec[],
  { upstream, signal }: TaskContext,
  server: DetectedServer,
): Promise<TrialRequest> {
  let hooked: Outgoing = {
    ...{ api: apiAt(path) ?? CHAT, path, ...bodyOf(body) },
    ...{ receiver: NOBODY, sink: undefined, signal, applied: [], notes: [] },
  };
  await hookOfAll(ofRequests(hooks))(
    hooked,
    (outgoing) => {
      hooked = outgoing;
      const end = { type: 'end', reason: 'stopped' } as const;
      return Promise.resolve({ end, recoverable: false, facts: Promise.resolve() });
    },
    { upstream, resumable: false, server: () => Promise.resolve(server) },
  );
  return { path: hooked.path, body: hooked.text };
}
