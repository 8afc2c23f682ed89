/** An empty capture. The commonest reason is an agent that still talks to the server itself. */
import type { JSX } from 'preact';
import type { Store } from './store';
import { Button } from './toolkit';

export function NoTurns({ store }: { store: Store }): JSX.Element {
  const { proxy } = store.hostState;
  if (!proxy) return <p class="empty">No turns yet. Requests appear here as they are recorded.</p>;
  if (proxy.paused) return <p class="empty">No turns yet, and recording is paused.</p>;
  return (
    <div class="empty no-turns">
      <p>No turns yet. Give your agent this base URL, in place of the server’s:</p>
      <code>{proxy.address}</code>
      <Button appearance="primary" onClick={() => store.copy(proxy.address)}>
        Copy address
      </Button>
    </div>
  );
}
