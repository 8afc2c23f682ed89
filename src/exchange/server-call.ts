/** One request to the server, followed to its end. It has no time limit. */
import type { ClientRequest, IncomingMessage } from 'node:http';
import { downError, openRequest, type RequestOptions, type Upstream } from '../backends/client';
import type { Ending, Receiver } from './hook';

export class ServerCall {
  /** The caller writes the body here. */
  readonly request: ClientRequest;
  private reply?: IncomingMessage;
  private batch: Buffer[] = [];
  private ended = false;

  constructor(
    upstream: Upstream,
    options: RequestOptions,
    private readonly receiver: Receiver,
  ) {
    let connected = false;
    this.request = openRequest(upstream, options);
    this.request.on('socket', (socket) => {
      socket.once('encrypted' in socket ? 'secureConnect' : 'connect', () => (connected = true));
    });
    this.request.on('response', (reply) => this.follow(reply));
    this.request.on('error', (error) => {
      if (this.reply !== undefined) return;
      this.end(
        connected
          ? { reason: 'server-lost', message: `The server gave no reply (${error.message}).` }
          : { reason: 'unreachable', message: downError(upstream, error).message },
      );
    });
    // A reply that switches protocols brings neither a response nor an error.
    this.request.on('close', () => {
      if (this.reply === undefined) this.end({ reason: 'server-lost', message: 'The server gave no reply.' });
    });
  }

  pause(): void {
    this.reply?.pause();
  }

  resume(): void {
    this.reply?.resume();
  }

  /** Hangs up on the server, unless the call is over already. */
  end(ending: Ending): void {
    if (this.ended) return;
    this.flush();
    this.ended = true;
    this.request.destroy();
    this.receiver.end(ending);
  }

  private follow(reply: IncomingMessage): void {
    this.reply = reply;
    this.receiver.head(reply);
    // Each event is an HTTP chunk of its own. All that one read of the socket brought go on together.
    const collect = (chunk: Buffer): void => {
      if (this.batch.push(chunk) === 1) process.nextTick(() => this.flush());
    };
    reply.on('data', collect);
    reply.on('close', () => {
      // A reply that is cut while it is paused still holds what came before the cut.
      reply.off('data', collect);
      for (let rest: unknown; Buffer.isBuffer((rest = reply.read()));) this.batch.push(rest);
      this.end(
        reply.complete
          ? { reason: 'complete' }
          : {
              reason: 'server-lost',
              message: 'The server closed the connection in the middle of its reply.',
            },
      );
    });
  }

  private flush(): void {
    const { batch } = this;
    this.batch = [];
    const [first] = batch;
    if (first === undefined || this.ended) return;
    this.receiver.data(batch.length === 1 ? first : Buffer.concat(batch));
  }
}
