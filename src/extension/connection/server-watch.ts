/** Notices that a server has stopped listening. It sends no request, which would fill the log or wake a model. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { urlToHttpOptions } from 'node:url';

const INTERVAL_MS = 5000;
const PATIENCE_MS = 4000;

async function isListening(address: string): Promise<boolean> {
  const { hostname, port, protocol } = urlToHttpOptions(new URL(address));
  const socket = connect({ host: hostname ?? '', port: Number(port ?? (protocol === 'https:' ? 443 : 80)) });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(PATIENCE_MS) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

export class ServerWatch {
  isDown = false;
  private timer: NodeJS.Timeout | undefined;
  private disposed = false;

  constructor(
    readonly address: string,
    private readonly onChange: () => void,
    private readonly intervalMs = INTERVAL_MS,
  ) {
    void this.check();
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.timer);
  }

  private async check(): Promise<void> {
    const isDown = !(await isListening(this.address));
    if (this.disposed) return;
    this.timer = setTimeout(() => void this.check(), this.intervalMs);
    if (isDown === this.isDown) return;
    this.isDown = isDown;
    this.onChange();
  }
}
