import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { ServerWatch } from '../../src/extension/connection/server-watch';
import { freePort } from '../support/files';

test('a server is seen to go down and to come back', async () => {
  const port = await freePort();
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const changes: boolean[] = [];
  const watch = new ServerWatch(`http://127.0.0.1:${port}`, () => changes.push(watch.isDown), 20);
  onTestFinished(() => {
    watch.dispose();
    server.close();
  });
  await once(server, 'connection');
  await once(server.close(), 'close');
  await expect.poll(() => changes).toEqual([true]);
  server.listen(port, '127.0.0.1');
  await expect.poll(() => changes).toEqual([true, false]);
});
