/** Saves a proof's mended template beside its fix. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { failureWhile } from '../base/failure';
import type { MendedTemplate } from '../trace/fix';

const ENDINGS = { jinja: 'jinja', modelfile: 'Modelfile' };

/** Gives the file. One that holds anything else may be the user's own, so the next free name is taken. */
export function saveTemplate(fixFile: string, { form, text }: MendedTemplate): string {
  for (let number = 1; ; number++) {
    const file = `${fixFile.replace(/\.json$/i, '')}${number > 1 ? `-${number}` : ''}.${ENDINGS[form]}`;
    try {
      if (!existsSync(file)) writeFileSync(file, text, { flag: 'wx' });
      if (readFileSync(file, 'utf8') === text) return file;
    } catch (error) {
      throw failureWhile(`The fix is saved, but the mended template ${file} is not.`, error, 'disk');
    }
  }
}
