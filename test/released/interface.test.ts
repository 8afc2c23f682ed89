/** The names and values that users' scripts and settings rely on. */
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { PIN_FROM, runCli } from '../support/cli';
import { expectPinned, keyed, storedCopy } from './pins';

/** The entries under a heading of `--help`, each on one line. */
function entries(help, heading) {
  const section = help.split(`\n${heading}:\n`)[1].split('\n\n')[0];
  return section.split(/\n(?= {2}\S)/).map((entry) => entry.trim().replace(/\s+/g, ' '));
}

function flagsIn(help) {
  const flags = {};
  for (const entry of entries(help, 'Options')) {
    const [, short, long, value] = /^(?:(-\w), )?(--\S+)( <)?/.exec(entry)!;
    flags[long] = {
      short,
      takesValue: value !== undefined,
      default: /\(default: (\d+|"[^"]*")\)/.exec(entry)?.[1],
      env: /env: (\w+)/.exec(entry)?.[1],
    };
  }
  return flags;
}

test('every command and flag is there', async () => {
  const help = async (...words) => (await runCli([...words, '--help'])).stdout;
  const overview = await help();
  const commands = { tokenscope: flagsIn(overview) };
  for (const [, verb] of overview.matchAll(/^ {2}(?!help |tokenscope )([a-z]+) /gm))
    commands[verb] = flagsIn(await help(verb));
  expectPinned('flags', commands);
});

test.each([
  [0, '--version'],
  [2, 'no-such-command'],
  [2, 'check'],
  [2, 'check --no-such-flag capture'],
  [2, 'check missing.txt capture'],
  [1, 'check capture'],
  [0, 'check responses.tokens.jsonl'],
  [0, 'check proven.tokens.jsonl --disable anomalous-prefix --disable grammar-override'],
  [0, 'view capture --out page.html'],
  [2, 'view missing.txt --out page.html'],
  [0, 'diff proven.tokens.jsonl responses.tokens.jsonl'],
  [1, 'diff proven.tokens.jsonl responses.tokens.jsonl --exit-code'],
  [0, 'diff chat-streamed.tokens.jsonl gzipped.tokens.jsonl.gz --exit-code'],
  [2, 'diff proven.tokens.jsonl'],
  [0, 'report capture --out new.zip'],
  [2, 'report capture --turn 9 --out new.zip'],
  [0, 'keep capture'],
  [0, 'keep capture --undo'],
  [2, 'keep missing'],
  [0, 'compact capture'],
  [0, 'compact v2-compacted'],
  [2, 'compact missing'],
  [0, 'extract v2-compacted/2027-01-02T14-51-16-323Z.tokens.jsonl.gz --out turn.tokens.jsonl'],
  [0, 'view v2-compacted --out page.html'],
  [0, 'report v2-compacted --turn 3 --full --out new.zip'],
])('exits %i: %s', async (expected, line) => {
  const { code, stderr } = await runCli(line.split(' '), { cwd: storedCopy() });
  expect(code, stderr).toBe(expected);
});

function schemaOf({ type, enum: values, items }) {
  return { type, enum: values && keyed(values, String), items: items && schemaOf(items) };
}

test('every command ID, setting, view and editor of the extension is there', () => {
  const manifest = JSON.parse(readFileSync(resolve(PIN_FROM ?? ROOT, 'package.json'), 'utf8'));
  const { commands, configuration, views, customEditors } = manifest.contributes;
  const settings = [configuration].flat().flatMap((section) => Object.entries(section.properties));
  expectPinned('extension', {
    id: `${manifest.publisher}.${manifest.name}`,
    commands: keyed(commands, ({ command }) => command),
    settings: keyed(
      settings,
      ([id]) => id,
      // As text, so that a default which is an object may not grow.
      ([, setting]) => ({ ...schemaOf(setting), default: JSON.stringify(setting.default) }),
    ),
    views: keyed(Object.values(views).flat(), ({ id }) => id),
    editors: keyed(customEditors, ({ viewType }) => viewType),
  });
});
