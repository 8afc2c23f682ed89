import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { PIN_FROM } from '../support/cli';
import { fixture, scratchDir } from '../support/files';

const LINE_WIDTH = 140;

/** JSON with each token, and whatever else is short, on one line. */
function layOut(value, indent = '', key = '') {
  const flat = JSON.stringify(value);
  if (typeof value !== 'object' || flat.length <= LINE_WIDTH) return flat;
  const inner = `${indent}  `;
  const lines = Array.isArray(value)
    ? value.map((item) => (key === 'tokens' ? JSON.stringify(item) : layOut(item, inner)))
    : Object.entries(value).map(([name, item]) => `${JSON.stringify(name)}: ${layOut(item, inner, name)}`);
  return `${flat[0]}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${flat.at(-1)}`;
}

/** The manual does not list a finding's `parts`, so they are no promise. */
function documented(this: object, key, value) {
  return key === 'parts' && 'rule' in this ? undefined : value;
}

/** Everything in the pin must be in `actual`, with the same value. Objects may gain fields; lists may not grow. */
export function expectPinned(name, actual) {
  const file = fixture('released', 'pins', `${name}.json`);
  if (PIN_FROM) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${layOut(JSON.parse(JSON.stringify(actual, documented)))}\n`);
  }
  expect(actual).toMatchObject(JSON.parse(readFileSync(file, 'utf8')));
}

/** Turns a list that may grow into an object. */
export function keyed(list, keyOf, valueOf = (_item): unknown => true) {
  return Object.fromEntries(list.map((item) => [keyOf(item), valueOf(item)]));
}

/** The names of the fields at every depth, for a result whose values vary. A list stands for its first item. */
export function fieldsOf(value) {
  if (Array.isArray(value)) return fieldsOf(value[0]);
  if (typeof value !== 'object' || value === null) return {};
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, fieldsOf(item)]));
}

/** A copy of what the release stored, for a command to run in. */
export function storedCopy() {
  const folder = join(scratchDir(), 'stored');
  cpSync(fixture('released', 'stored'), folder, { recursive: true });
  return folder;
}
