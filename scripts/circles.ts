import { join, relative } from 'node:path';
import { findCircles, sourceFiles } from './imports.mts';
import { runMain } from './main';
import { ROOT } from './paths';

runMain(() => {
  const circles = findCircles(['src', 'webview', 'scripts'].flatMap((name) => sourceFiles(join(ROOT, name))));
  for (const circle of circles)
    console.error(`Import circle: ${circle.map((file) => relative(ROOT, file)).join(' -> ')}`);
  return circles.length > 0 ? 1 : 0;
});
