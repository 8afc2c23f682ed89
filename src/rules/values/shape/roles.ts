/** What kind of thing an argument holds, from its name and its schema. */
import type { ArgumentPath } from '../../../dialects/types';
import { asArray, asObject, asString, isObject, type JsonObject } from '../../../base/json';
import type { Tool } from '../../../apis/conversation';

/** `pattern` and `text` may start with anything; `other` is a short value of no known kind. */
export type Role = 'command' | 'path' | 'url' | 'enum' | 'identifier' | 'pattern' | 'text' | 'other';

export interface Argument {
  role: Role;
  /** The values that an enum allows. */
  allowed: readonly string[];
}

/** By the last word of a name: `filePath` is a path, and `file_pattern` a pattern. */
const ROLE_WORDS: readonly [Role, RegExp][] = [
  ['command', /^(?:commands?|cmds?|cmdline|commandline|shell|bash|exec|executable|program)$/],
  ['path', /^(?:\w*paths?|files?|filenames?|dirs?|dirname|director(?:y|ies)|folders?|cwd|workdir|pathname)$/],
  ['url', /^(?:urls?|uris?|href|links?|endpoint|website|webhook)$/],
  [
    'identifier',
    /^(?:ids?|[gu]uid|number|hash|sha|branch|slug|sku|repo|repository|namespace|username|hostname|host)$/,
  ],
  [
    'pattern',
    /^(?:patterns?|regexp?|globs?|selectors?|quer(?:y|ies)|q|filters?|expr(?:ession)?|formula|jq|xpath|jsonpath|search|find|includes?|excludes?|ignores?|ext|extensions?|suffix|prefix|separator|delimiter|args?|argv|arguments|flags?|options?|format|version|constraint|operator|op|locator|element|class|classname|tld|emoji|keys?|keystrokes?|password|token|secret|range|condition|term|keywords?)$/,
  ],
  [
    'text',
    /^(?:contents?|text|string|str|body|code|script|source|diff|patch|message|description|prompt|comment|input|data|replace(?:ment)?|old|new|snippet|lines?|sql|css|html|markdown|thought|answer|summary)$/,
  ],
];
const NOT_A_SHELL = /sql|duckdb|vim|repl\b|debugger|gdb|lldb|irc|chat|bot\b|slash/i;
const NOT_A_FILE =
  /\b(?:json|x|jq|jmes|key|field|property|attribute|object|dot)[\s_-]?path|json pointer|selector|\bjq\b/i;

export function words(name: string): string[] {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
}

/** A schema with what it refers to or offers as alternatives. */
function variants(schema: unknown, root: JsonObject, depth = 0): JsonObject[] {
  if (!isObject(schema) || depth > 3) return [];
  const pointer = asString(schema.$ref)?.split('/').slice(1);
  const referred = pointer?.reduce<unknown>((at, key) => asObject(at)?.[key], root);
  const nested = [
    referred,
    ...[schema.anyOf, schema.oneOf, schema.allOf].flatMap((list) => asArray(list).slice(0, 50)),
  ];
  return [schema, ...nested.flatMap((inner) => variants(inner, root, depth + 1))];
}

/** Every schema that may apply to the value at `path`. */
function schemasAt(root: JsonObject | undefined, path: ArgumentPath): JsonObject[] {
  if (root === undefined) return [];
  let schemas = variants(root, root);
  for (const step of path) {
    const inner = (schema: JsonObject): unknown =>
      typeof step === 'number'
        ? (asArray(schema.prefixItems)[step] ?? schema.items)
        : (asObject(schema.properties)?.[step] ?? schema.additionalProperties);
    schemas = [...new Set(schemas.flatMap((schema) => variants(inner(schema), root)))];
  }
  return schemas;
}

function roleOfName(name: string): Role | undefined {
  const parts = words(name);
  const last = parts.at(-1) ?? '';
  // `file_name` and `command_line` take their role from the word before.
  const telling = /^(?:name|names|line|list)$/.test(last) && parts.length > 1 ? (parts.at(-2) ?? '') : last;
  return ROLE_WORDS.find(([, pattern]) => pattern.test(telling))?.[0];
}

/** Names that say nothing alone take their role from the tool: `input` of `bash`, `source` of `move_file`. */
function roleOfTool(toolName: string, name: string): Role | undefined {
  const tool = words(toolName).join(' ');
  if (/^(?:input|script|code|line|run)$/.test(name) && /\b(?:bash|shell|powershell|pwsh)\b/.test(tool))
    return 'command';
  if (!/^(?:name|target|source|src|destination|dest|dst|from|to|location|address)$/.test(name))
    return undefined;
  if (/\b(?:move|copy|rename|mv|cp)\b.*\b(?:file|dir|directory|folder)|^(?:mv|cp|ls|cat|mkdir)$/.test(tool))
    return 'path';
  if (/^(?:read|open|delete|remove|list|view|stat) (?:files?|dir|directory|folder)$/.test(tool))
    return 'path';
  return /^(?:web ?fetch|fetch url|open url|curl)$/.test(tool) && name !== 'name' ? 'url' : undefined;
}

function roleOfDescription(description: string): Role | undefined {
  const opening = description.slice(0, 60);
  if (/\b(?:regex|regular expression|glob|pattern|selector|extension)\b/i.test(opening)) return 'pattern';
  if (/\b(?:shell|bash|terminal|cli) command\b|\bcommand to (?:run|execute)\b/i.test(opening))
    return 'command';
  if (/^(?:the |an? )?(?:\w+ ){0,2}(?:url|uri)\b/i.test(opening)) return 'url';
  return /^(?:the |an? )?(?:\w+ ){0,2}path\b/i.test(opening) ? 'path' : undefined;
}

export function describeArgument(toolName: string, tool: Tool | undefined, path: ArgumentPath): Argument {
  const schemas = schemasAt(tool?.schema, path);
  const allowed = schemas
    .flatMap((schema) => [...asArray(schema.enum), schema.const])
    .filter((value) => typeof value === 'string');
  const open = schemas.some(
    (schema) => schema.type === 'string' && schema.enum === undefined && schema.const === undefined,
  );
  if (allowed.length > 0 && !open) return { role: 'enum', allowed };

  const name = path.findLast((step) => typeof step === 'string') ?? '';
  const description = schemas
    .map((schema) => asString(schema.description) ?? '')
    .join(' ')
    .trim();
  const byFormat = schemas.some((schema) => schema.format === 'uri' || schema.format === 'url')
    ? 'url'
    : undefined;
  let role =
    byFormat ?? roleOfTool(toolName, name) ?? roleOfName(name) ?? roleOfDescription(description) ?? 'other';
  // In an argv array only the first item is a program.
  const position = path.at(-1);
  if (name === 'argv' && position === 0) role = 'command';
  if (role === 'command' && typeof position === 'number' && position > 0 && !name.endsWith('s'))
    role = 'pattern';
  if (role === 'command' && NOT_A_SHELL.test(`${words(toolName).join(' ')} ${description.slice(0, 40)}`))
    role = 'pattern';
  if (role === 'path' && NOT_A_FILE.test(`${words(name).join(' ')} ${description}`)) role = 'pattern';
  return { role, allowed };
}
