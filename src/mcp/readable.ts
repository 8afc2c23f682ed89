/** What an agent may have Tokenscope read. A model chooses the path, so it is trusted no more than the model. */
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { isTurnFile } from '../app/captures';
import { Failure } from '../base/failure';
import { quote } from '../base/quote';

const LONGEST_PATH = 300;

function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

function turnsIn(folder: string): string[] {
  return readdirSync(folder)
    .filter(isTurnFile)
    .map((name) => join(folder, name));
}

export class Readable {
  private readonly roots: string[];

  /** Each of `captures` is a capture, or a folder of them. */
  constructor(
    private readonly workspace: string,
    private readonly captures: readonly string[],
  ) {
    // Some clients start their servers in the home folder or above it, which is no workspace.
    const own = isWithin(realpathSync(workspace), homedir()) ? [] : [workspace];
    this.roots = [...own, ...captures].map((folder) => resolve(folder));
  }

  /** With no path, the capture that got a turn last. */
  path(given: string | undefined): string {
    const path = given ? resolve(this.workspace, given) : this.newestCapture();
    const roots = [...this.roots, ...this.roots.filter(existsSync).map((root) => realpathSync(root))];
    const mustBeInside = (place: string): void => {
      if (!roots.some((root) => isWithin(root, place)))
        throw new Failure(
          'bad-input',
          `${quote(path, LONGEST_PATH)} leads outside the workspace and its captures.`,
        );
    };
    mustBeInside(path);
    if (!existsSync(path)) throw new Failure('bad-input', `${quote(path, LONGEST_PATH)} does not exist.`);
    mustBeInside(realpathSync(path));
    const stats = statSync(path);
    if (stats.isDirectory())
      for (const file of turnsIn(path).filter(existsSync)) mustBeInside(realpathSync(file));
    else if (!stats.isFile()) throw new Failure('bad-input', `${quote(path, LONGEST_PATH)} is not a file.`);
    return path;
  }

  private newestCapture(): string {
    const folders = this.captures.filter(existsSync).flatMap((root) => [
      resolve(root),
      ...readdirSync(root, { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => resolve(root, name)),
    ]);
    // A turn's name starts with its time.
    const [newest] = folders
      .map((folder) => ({ folder, last: readdirSync(folder).filter(isTurnFile).sort().at(-1) ?? '' }))
      .filter(({ last }) => last !== '')
      .sort((a, b) => b.last.localeCompare(a.last));
    if (newest === undefined)
      throw new Failure(
        'bad-input',
        'No capture is known, so give the `path` of a capture folder or a transcript.',
      );
    return newest.folder;
  }
}
