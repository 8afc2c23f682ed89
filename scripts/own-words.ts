/** Lists the words of Tokenscope's own sentences, which a default report may hold. `scripts/reference.ts` runs it. */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { ROOT } from './paths';

/** Their sentences are never stored in a turn or in the doctor's checks. */
const NOT_STORED = /^(?:app|cli|extension|report|storage|telemetry|view(?!.wording.rates))\b/;
const QUOTATION = /`[^`\s][^`]*`/g;

function literalsIn(path: string): string[] {
  const literals: string[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return;
    if (ts.isStringLiteral(node) || ts.isTemplateLiteralToken(node)) literals.push(node.text);
    // A tagged template is a regular expression.
    if (!ts.isTaggedTemplateExpression(node)) ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest));
  return literals;
}

/** Markup, styles and lists of commands or file types. */
function isNoProse(text: string): boolean {
  const isList = text.split(/\s+/).length > 12 && !/[.,:;]\s|\.$/.test(text);
  return isList || /[{}]|<\/|="/.test(text.replace(QUOTATION, ''));
}

export function writeOwnWords(): void {
  const source = join(ROOT, 'src');
  const literals = readdirSync(source, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts') && !NOT_STORED.test(name))
    .flatMap((name) => literalsIn(join(source, name)))
    .filter((text) => !isNoProse(text));
  const entries = literals.flatMap((text) => [
    ...(text.match(QUOTATION) ?? []),
    ...(text.toLowerCase().match(/[a-z]+/g) ?? []),
  ]);
  const path = join(source, 'report', 'allowed', 'own-words.json');
  writeFileSync(path, `${JSON.stringify([...new Set(entries)].sort(), null, 2)}\n`);
}
