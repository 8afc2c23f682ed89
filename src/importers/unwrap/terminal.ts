/** What a terminal, or a program that writes to one, adds to text. */

/* eslint-disable no-control-regex -- these characters are the subject */
/** Colours and cursor moves, window titles and links, and `tput sgr0`'s choice of character set. */
export const ESCAPE_CODE = /\x1b(?:\[[0-?]{0,60}[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|\(B)/g;
/** A joined file's byte order mark, and the hole that a writer leaves in a log which was emptied under it. */
const LEADING_JUNK = /^[\0\ufeff]+/;
/* eslint-enable no-control-regex */

const SIZE = String.raw` {1,5}\d[\d.]{0,5}[kMG]?`;
const TIME = String.raw` {1,3}(?:--:--:--|\d{1,2}:\d\d:\d\d)`;
/** It goes to standard error with no newline, so with `2>&1` a reply goes on right after it. */
const METER = new RegExp(
  String.raw`(?:^|\r) {0,2}\d{1,3}(?:${SIZE}){5}(?: ?${SIZE}){2}(?:${TIME}){3} ?${SIZE}`,
  'g',
);
const CURL_CHATTER = /^[{}] \[\d+ bytes data\]$|^ *% Total +% Received |^ *Dload +Upload +Total /;

export function withoutCodes(text: string): string {
  return text.includes('\x1b') ? text.replace(ESCAPE_CODE, '') : text;
}

export function withoutTerminalNoise(text: string): string {
  return withoutCodes(text).replace(LEADING_JUNK, '');
}

export function withoutMeter(text: string): string {
  const rest = /:\d\d:|--:--/.test(text) ? text.replace(METER, '') : text;
  return CURL_CHATTER.test(rest) ? '' : rest;
}
