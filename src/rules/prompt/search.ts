/** Looks for a request's texts in the prompt, where a template may have escaped, wrapped or trimmed them. */

/** Words and single spaces, which no template escapes. An escape's letter is no part of them. */
const PLAIN_RUN = /\\(?:u[\da-fA-F]{4}|.)|([\p{L}\p{N}]+(?: [\p{L}\p{N}]+){0,7})/gu;
/** Such as `/no_think`, which a template obeys and takes out. */
const SWITCH = /(?<![\w/])\/\w+(?![\w/])/g;
const SAMPLED = 300;
const SHORTEST_SAMPLE = 4;

/** The longest plain run of a text. */
export function sampleOf(text: string): string {
  let longest = '';
  for (const [, run = ''] of text.replace(SWITCH, '\n').matchAll(PLAIN_RUN))
    if (run.length > longest.length) longest = run;
  return longest.slice(0, 40);
}

/** The strings in a call's arguments, which are all that its every dialect has in common. */
export function argumentTexts(json: string): string {
  return [...json.slice(0, 2000).matchAll(/"((?:[^"\\]|\\.){1,300})"(\s*:)?/g)]
    .flatMap(([, text, colon]) => (colon ? [] : (text ?? [])))
    .join('\n');
}

/** Searches onward from the last find, so a whole conversation costs one pass. */
export class PromptSearch {
  private from = 0;

  constructor(readonly prompt: string) {}

  has(sample: string): boolean {
    const ahead = this.prompt.indexOf(sample, this.from);
    const at = ahead >= 0 ? ahead : this.prompt.indexOf(sample);
    if (at >= 0) {
      this.from = at;
      return true;
    }
    const escaped = sample.replace(
      /[^ -~]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
    return escaped !== sample && this.prompt.includes(escaped);
  }

  /** By a sample from either end. `undefined` for a text with no sample long enough to look for. */
  holds(text: string): boolean | undefined {
    const first = sampleOf(text.slice(0, SAMPLED));
    if (first.length < SHORTEST_SAMPLE) return undefined;
    return this.has(first) || this.has(sampleOf(text.slice(-SAMPLED)));
  }
}
