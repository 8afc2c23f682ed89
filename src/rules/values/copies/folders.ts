/** Finds the known path that a value is a copy of, but for a folder left out or two that changed places. */
import { sharedEnds } from '../../../base/shared-ends';
import { isListed, type Mentions } from './mentions';

export interface Refolded {
  meant: string;
  slip: 'folder-dropped' | 'folders-swapped';
  /** The value's folder exists, so it could hold a file of the same name. */
  folderKnown: boolean;
}

/** Names that a project has in many of its folders. */
const EVERYWHERE =
  /^(?:\..*|__\w+__\.py|(?:index|main|mod|lib|readme|changelog|license|agents|claude|package(?:-lock)?|[tj]sconfig|cargo|go|pyproject|setup|conftest|requirements|makefile|dockerfile|cmakelists|build|pom|types?|utils?|base|models|views|urls|page|layout|route|src|tests?|docs?|dist|bin|node_modules|scripts|examples|config|.*\.config)(?:\.\w+)?)$/i;

/** An absolute path starts with an empty part. */
function partsOf(path: string): string[] {
  return path.replace(/^\.[/\\]/, '').split(/[/\\]+/);
}

/** One list ends with the other, as when a path is given in full and from the project's root. */
function agree(a: readonly string[], b: readonly string[]): boolean {
  const shorter = Math.min(a.length, b.length);
  return shorter > 0 && a.slice(-shorter).join('/') === b.slice(-shorter).join('/');
}

function sharedTail(a: readonly string[], b: readonly string[]): number {
  return sharedEnds(a.toReversed(), b.toReversed()).head;
}

function mended(parts: string[], known: string[]): { parts: string[]; slip: Refolded['slip'] } | null {
  const shared = sharedTail(parts, known);
  if (shared === 0) return null;
  const [front, knownFront, tail] = [parts.slice(0, -shared), known.slice(0, -shared), parts.slice(-shared)];
  const lost = knownFront.at(-1);
  if (!lost || /^\.+$/.test(lost)) return null;
  if (agree(front, knownFront.slice(0, -1)))
    return { parts: [...front, lost, ...tail], slip: 'folder-dropped' };
  const swapped = [...front.slice(0, -2), ...front.slice(-2).reverse()];
  return front.length >= 2 && knownFront.length >= 2 && agree(swapped, knownFront)
    ? { parts: [...swapped, ...tail], slip: 'folders-swapped' }
    : null;
}

export function refolded(text: string, mentions: Mentions): Refolded | null {
  const path = text.replace(/[/\\]$/, '');
  const parts = partsOf(path);
  const name = parts.at(-1) ?? '';
  if (parts.length < 2 || !/\w/.test(name) || parts.includes('..') || mentions.knows(path)) return null;
  const folder = path.slice(0, -name.length - 1);
  const folderKnown = folder === '' || folder === '.' || mentions.knows(folder);
  const namesakes = mentions.pathsEndingIn(name);
  for (const known of namesakes) {
    const found = mended(parts, partsOf(known));
    if (found === null || !mentions.knows(known)) continue;
    const shared = sharedTail(parts, partsOf(known));
    const isNamedToo = namesakes.some(
      (other) => partsOf(other).length > shared && agree(parts, partsOf(other)) && mentions.knows(other),
    );
    const isListedThere = mentions
      .of(name)
      .some((said) => isListed(said) && mentions.answersCallWith(said, folder));
    if (isNamedToo || isListedThere) return null;
    if (found.slip === 'folder-dropped' && EVERYWHERE.test(name) && folderKnown) return null;
    const start = /^\.[/\\]/.exec(text)?.[0] ?? '';
    const meant = start + found.parts.join(text.includes('/') ? '/' : '\\') + text.slice(path.length);
    return { meant, slip: found.slip, folderKnown };
  }
  return null;
}
