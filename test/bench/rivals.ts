/** What the proxy is measured against. Each runs in a process of its own, as the proxy does. */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { installHint, provideProgram } from '../../scripts/programs/install';
import { freePort, scratchDir } from '../support/files';
import { answers, startProcess } from '../support/processes';

const BARE_PIPE = `
const { createServer, request } = require('node:http');
const [upstream, port] = process.argv.slice(1);
createServer((incoming, response) => {
  const { url, method, headers } = incoming;
  const outgoing = request(upstream + url, { method, headers }, (reply) => {
    reply.pipe(response.writeHead(reply.statusCode, reply.headers));
  });
  incoming.pipe(outgoing);
}).listen(port, '127.0.0.1');`;

async function startOnFreePort(command: string, args: (port: string) => string[]) {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const started = startProcess(command, args(port));
  await started.waitFor('it was ready', () => answers(`${url}/props`));
  return { ...started, url };
}

/** Reads nothing and writes nothing down: the least that a proxy in Node can do. */
export function startBarePipe(upstream: string) {
  return startOnFreePort(process.execPath, (port) => ['-e', BARE_PIPE, upstream, port]);
}

/** In reverse mode, streaming each reply and saving it. It is installed if need be. */
export async function startMitmdump(upstream: string) {
  const program = provideProgram('mitmdump');
  if (program === null) throw new Error(installHint('mitmdump'));
  const folder = scratchDir();
  const saved = join(folder, 'flows');
  const settings = [`confdir=${folder}`, 'stream_large_bodies=1', 'store_streamed_bodies=true'];
  const started = await startOnFreePort(program, (port) => [
    ...['--quiet', '--mode', `reverse:${upstream}`, '--listen-host', '127.0.0.1', '--listen-port', port],
    ...['--save-stream-file', saved, ...settings.flatMap((setting) => ['--set', setting])],
  ]);
  return { ...started, savedBytes: () => statSync(saved).size };
}
