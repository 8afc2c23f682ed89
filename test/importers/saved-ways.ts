/** The ways in which people save a text. */
import { gzipSync } from 'node:zlib';

const eachLine = (change) => (text) =>
  text.replace(/([^\n]*)(\n|$)/g, (all, line, newline) => (all === '' ? '' : change(line) + newline));
const prefixed = (prefix) => eachLine((line) => prefix + line);
const ended = (text) => (text.endsWith('\n') ? text : `${text}\n`);
const fenced = (open, close) => (text) => `${open}\n${ended(text)}${close}\n`;
const inProse = (text) => `It writes \`<tool_call>\` wrongly. I get this:\n\n${ended(text)}\nAny idea?\n`;
const chain =
  (...steps) =>
  (text) =>
    steps.reduce((result, step) => step(result), text);

const crlf = (text) => text.replaceAll('\n', '\r\n');
const utf16 = (text) => Buffer.from(text, 'utf16le');
const bom = (text) => `\ufeff${text}`;
const colours = eachLine((line) => `\x1b[32m${line}\x1b[0m`);
const compose = prefixed('llama-1  | ');
const stamps = prefixed('2026-01-01T10:00:00.123456789Z ');
const fence = fenced('```', '```');
const quote = eachLine((line) => (line === '' ? '>' : `> ${line}`));
const indent = eachLine((line) => (line === '' ? '' : `    ${line}`));
const details = (text) => `<details>\n<summary>Output</summary>\n\n${ended(text)}\n</details>\n`;

export const SAVED_WAYS = {
  'a byte order mark': bom,
  'UTF-16': chain(bom, utf16),
  'UTF-16 with no mark': utf16,
  'big-endian UTF-16 with no mark': (text) => utf16(text).swap16(),
  CRLF: crlf,
  PowerShell: chain(crlf, bom, utf16),
  colours,
  'docker compose': compose,
  'docker compose in colour': prefixed('\x1b[36mllama_1  |\x1b[0m '),
  'docker -t': stamps,
  'docker compose -t': chain(stamps, compose),
  'kubectl --prefix': chain(stamps, prefixed('[pod/llm-7d9f/server] ')),
  "a node's container log": prefixed('2026-01-01T10:00:00.123456789+01:00 stderr F '),
  journalctl: prefixed('Jan  1 10:00:00 gpu-box llama-server[4242]: '),
  'journalctl -o short-iso': prefixed('2026-01-01T10:00:00+0100 gpu-box llama-server[4242]: '),
  'gh run view --log': prefixed('test\tRun the server\t2026-01-01T10:00:00.1234567Z '),
  Jenkins: prefixed('[2026-01-01T10:00:00.123Z] '),
  'a fence': fence,
  'a fence in prose': chain(fenced('```text', '```'), inProse),
  'a long fence': chain(fenced('````', '````'), inProse),
  'a tilde fence': chain(fenced('~~~', '~~~'), inProse),
  'a fence that is not closed': (text) => `See:\n\`\`\`\n${text}`,
  'one fence of several': (text) =>
    `Version:\n${fence('version: 9222 (abc)')}${inProse(fence(text))}${fence('Linux x86_64')}`,
  'a fence in details': chain(fence, details, inProse),
  details: chain(details, inProse),
  'a quote': chain(quote, inProse),
  'a quoted fence': chain(fence, quote, inProse),
  'a fence in a list': chain(fence, prefixed('   '), (text) => `1. Run it:\n${text}2. Weep.\n`),
  indentation: indent,
  'indentation in prose': chain(indent, inProse),
  tabs: prefixed('\t'),
  'a Latin-1 remark': (text) => Buffer.concat([Buffer.from('Voilà:\n', 'latin1'), Buffer.from(fence(text))]),
  gzip: (text) => gzipSync(text),
  'gzip with no trailer': (text) => gzipSync(text).subarray(0, -8),
  everything: chain(colours, stamps, compose, fence, details, quote, inProse, crlf, bom, utf16, gzipSync),
};
