/** How many generated secrets redaction catches, and how many harmless texts it changes. `--list` names the failures. */
import { findSecrets } from '../../src/report/redaction/find-secrets';
import { Redactor } from '../../src/report/redaction/redactor';
import { HARMLESS, SECRET_FORMS } from './secret-forms';

const WORDS = 'amber falcon meadow copper lantern orbit thistle walnut harbor velvet quartz juniper'.split(
  ' ',
);
const ALNUM = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
/** A secret has leaked when this many of its characters in a row are left. */
const STRETCH = 5;

let state = 1;
function pick<Item>(items: ArrayLike<Item>): Item {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return items[(state >>> 8) % items.length] as Item;
}
const random = (length: number, alphabet: string): string =>
  Array.from({ length }, () => pick(alphabet)).join('');
const capitalised = (): string => pick(WORDS).replace(/^./, (letter) => letter.toUpperCase());

const VALUES: Record<string, () => string> = {
  'letters and digits': () => random(24, ALNUM),
  hexadecimal: () => random(32, '0123456789abcdef'),
  'words with no digit': () => capitalised() + capitalised() + capitalised(),
  punctuation: () =>
    `${capitalised()}${pick('!#%*^')}${random(2, '0123456789')}${pick('!*+~')}${random(5, ALNUM)}`,
  spaces: () => [pick(WORDS), pick(WORDS), pick(WORDS), pick(WORDS)].join(' '),
};

/** Each text is tried as it is, in a file view, and in a diff. */
const VIEWS: ((text: string) => string)[] = [
  (text) => text,
  (text) =>
    text
      .split('\n')
      .map((line, at) => `${String(at + 1).padStart(6)}\t${line}`)
      .join('\n'),
  (text) => text.replace(/^/gm, '+'),
];

async function redacted(content: string): Promise<string> {
  const body = JSON.stringify({ messages: [{ role: 'tool', content }] });
  const left = new Redactor(await findSecrets([body], {})).json(body);
  return (JSON.parse(left) as { messages: [{ content: string }] }).messages[0].content;
}

function leaks(value: string, form: string, left: string): boolean {
  const stretches = Array.from({ length: value.length - STRETCH + 1 }, (_, at) =>
    value.slice(at, at + STRETCH),
  );
  return stretches.some((stretch) => left.includes(stretch) && !form.includes(stretch));
}

function share(label: string, results: boolean[]): string {
  const count = results.filter(Boolean).length;
  return `${label}: ${count} of ${results.length} (${((100 * count) / results.length).toFixed(1)}%)`;
}

async function main(): Promise<void> {
  const trials: { form: string; kind: string; caught: boolean }[] = [];
  for (const form of SECRET_FORMS) {
    for (const [kind, generate] of Object.entries(VALUES)) {
      if (kind === 'spaces' && !form.includes('§§')) continue;
      for (const view of VIEWS) {
        const value = generate();
        const left = await redacted(view(form.replace(/§+/, () => value)));
        trials.push({ form, kind, caught: !leaks(value, form, left) });
      }
    }
  }
  const changed: string[] = [];
  for (const text of HARMLESS) if ((await redacted(text)) !== text) changed.push(text);

  const caught = (some: typeof trials): boolean[] => some.map((trial) => trial.caught);
  console.log(share(`Caught, in ${SECRET_FORMS.length} forms`, caught(trials)));
  for (const kind of Object.keys(VALUES))
    console.log(share(`  ${kind}`, caught(trials.filter((trial) => trial.kind === kind))));
  console.log(`Harmless texts changed: ${changed.length} of ${HARMLESS.length}`);
  if (!process.argv.includes('--list')) return;
  for (const form of SECRET_FORMS) {
    const missed = trials.filter((trial) => trial.form === form && !trial.caught);
    if (missed.length > 0) console.log(`Missed ${missed.length} times: ${JSON.stringify(form)}`);
  }
  for (const text of changed) console.log(`Changed: ${JSON.stringify(text)}`);
}

void main();
