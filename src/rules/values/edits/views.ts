/** Takes a file's text out of a tool's result. */
import { isObject, parseJson } from '../../../base/json';

/** `  12⇥`, `12→`, `00012|`, `12 |`, `L12:`, and grep's `a.py:12:` and `12-`. */
const LINE_NUMBER = /^(?:[^\s:]+\.\w+[:-]| *L?)(\d+)(?:#\w{2,4})?(?:\t|→| ?[|│]|[: -]|$)/;

function stringsIn(json: unknown, depth = 0): string[] {
  if (typeof json === 'string') return [json];
  const inner: unknown[] = Array.isArray(json) ? json : isObject(json) ? Object.values(json) : [];
  return depth < 4 ? inner.flatMap((item) => stringsIn(item, depth + 1)) : [];
}

/** Each run of lines whose numbers count up, without the numbers. */
function numberedRuns(lines: readonly string[]): string[][] {
  const runs: string[][] = [];
  let expected = NaN;
  for (const line of lines) {
    const match = LINE_NUMBER.exec(line);
    const number = Number(match?.[1]);
    if (match && number !== expected) runs.push([]);
    if (match) runs.at(-1)?.push(line.slice(match[0].length));
    expected = number + 1;
  }
  return runs;
}

export function withUnixBreaks(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

/** The unbroken pieces of text that a result shows. Where it can be read in two ways, both are given. */
export function viewsIn(result: string): string[] {
  const wrapped = /^\s*[[{]/.test(result) ? stringsIn(parseJson(result)) : [];
  const inner = wrapped.filter((text) => text.includes('\n'));
  return [result, ...inner].map(withUnixBreaks).flatMap((text) => {
    const lines = text.split('\n');
    const runs = numberedRuns(lines);
    const numbered = runs.reduce((sum, run) => sum + run.length, 0);
    const pieces = runs
      .filter((run) => run.length > 1 || numbered > lines.length / 2)
      .flatMap((run) => {
        // The space after `12:` may be the tool's or the file's.
        const spaced = run.every((line) => line === '' || line.startsWith(' '));
        return [...(spaced ? [run.map((line) => line.slice(1)).join('\n')] : []), run.join('\n')];
      });
    // A file may count its own lines, as a table does, but then it does not pad the numbers.
    const byTool = numbered > lines.length / 2 && /^(?: +|0+)\d+[\t→|]/m.test(text);
    return byTool ? pieces : [...pieces, text];
  });
}
