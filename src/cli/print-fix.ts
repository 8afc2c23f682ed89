import { commandLine, LOCAL_SHELL } from '../app/agent-recipes';
import type { Fix } from '../app/api';
import { visible, visibleWithin } from '../base/quote';
import { paint } from './terminal';

/** Ends a proof with the step that applies its fix. `asked` is the file that the user named for it. */
export function printFix({ fix }: { fix: Fix | null }, asked: string | undefined): void {
  if (fix === null) {
    if (asked !== undefined) console.log(`No fix was found, so ${visible(asked, 1000)} was not written.`);
    return;
  }
  const flag = commandLine({ env: {}, command: ['--fix', asked ?? 'fix.json'] }, LOCAL_SHELL);
  const step = `start the proxy again with ${paint('bold', visible(flag, 1000))}`;
  console.log(
    asked === undefined
      ? `To apply the fix, save the next line as fix.json, and ${step}\n${visibleWithin(JSON.stringify(fix))}`
      : `The fix is saved. To apply it, ${step}`,
  );
}
