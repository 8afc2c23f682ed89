/** Writes the lists of rules and dialects into the settings of package.json: `npx tsx scripts/settings.ts`. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type manifestShape from '../package.json';
import { DIALECTS, PARSED_ONLY } from '../src/dialects/registry';
import { RULES } from '../src/rules/registry';
import { ROOT } from './paths';

export const MANIFEST = join(ROOT, 'package.json');

export function withCurrentEnums(text: string): string {
  const manifest = JSON.parse(text) as typeof manifestShape;
  const { properties } = manifest.contributes.configuration;
  const rules = RULES.map(({ id }) => id).sort();
  properties['tokenscope.dialect'].enum = ['auto', ...DIALECTS.map(({ id }) => id).sort(), PARSED_ONLY];
  properties['tokenscope.disabledRules'].items.enum = rules;
  properties['tokenscope.dismissedFindings'].items.properties.rule.enum = rules;
  return `${JSON.stringify(manifest, null, 2)}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  writeFileSync(MANIFEST, withCurrentEnums(readFileSync(MANIFEST, 'utf8')));
}
