/** A tool's output as a person would have seen it. */
import { isObject, parseJson } from '../base/json';
import { withoutCodes } from '../importers/unwrap/terminal';

/** With no colour codes, and of a line that was drawn again and again, such as a progress bar, only the last. */
export function readableOutput(output: string): string {
  const text = withoutCodes(output);
  if (!text.includes('\r')) return text;
  return text
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');
}

/** JSON counts as one line, since its first would be only a bracket. A long one may have been cut short. */
export function outputLines(output: string): string[] {
  const text = readableOutput(output).trim();
  const isJson = /^[[{]\s*\n/.test(text) || (text.startsWith('{') && isObject(parseJson(text)));
  const lines = text.split('\n');
  return isJson ? [lines.map((line) => line.trim()).join(' ')] : lines;
}
