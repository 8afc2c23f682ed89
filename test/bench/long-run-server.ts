import { call } from '../proxy/harness';
import { startLlamaServer } from '../support/llama-server';
import { loadScript } from '../support/scripted-model';

/**
 * A CPU would take many minutes to read 500 KB for the first time, so each long stretch of the prompt is one token of the
 * scripted model. The server still parses and templates it all, but has less to tokenize, which favours the direct request.
 */
export async function startServerFor(build: 7423 | 9222, body: Buffer, script = loadScript('prefers-space')) {
  const plain = await startLlamaServer({ build, script });
  const { text } = await call(plain.url, body, { path: '/apply-template' });
  await plain.stop();
  const prompt: string = JSON.parse(Buffer.from(text, 'latin1').toString()).prompt;
  // The end keeps its own tokens, from which the script goes on.
  const stretches = prompt.slice(0, -100).match(/[^]{1,2000}/g)!;
  return startLlamaServer({ build, script: { ...script, control: [...script.control, ...stretches] } });
}
