import type { Fix, Proof } from '../app/api';
import { commandLine } from '../app/command-line';
import { visible, visibleWithin } from '../base/quote';
import type { ExperimentRecord } from '../trace/records';
import { paint } from './terminal';

/** Ends a result with the step that applies its fix. `asked` is the file that the user named for it. */
export function printFix({ fix }: { fix: Fix | null }, asked: string | undefined, print = console.log): void {
  if (fix === null) {
    if (asked !== undefined) print(`No fix was found, so ${visible(asked, 1000)} was not written.`);
    return;
  }
  const flag = commandLine({ command: ['--fix', asked ?? 'fix.json'] });
  const step = `add ${paint('bold', visible(flag, 1000))} to "tokenscope run" or "tokenscope proxy".`;
  print(
    asked === undefined
      ? `To apply the fix, save the next line as fix.json, and ${step}\n${visibleWithin(JSON.stringify(fix))}`
      : `The fix is saved. To apply it, ${step}`,
  );
}

export function printSavedTemplate(
  { fix, templateFile }: Pick<Proof, 'fix' | 'templateFile'>,
  print = console.log,
): void {
  if (templateFile === null) return;
  const typed = (...command: string[]): string => paint('bold', visible(commandLine({ command }), 1000));
  const step = templateFile.endsWith('.jinja')
    ? `start llama-server with ${typed('--jinja', '--chat-template-file', templateFile)}`
    : `give the agent the model that this makes: ${typed('ollama', 'create', `${fix?.model?.replace(/:[^/]*$/, '') ?? 'model'}-tools`, '-f', templateFile)}`;
  print(`A mended template is saved too, and has not been run. To try it in place of the fix, ${step}`);
}

export function printTemplate(proof: Proof, { remedies }: ExperimentRecord): void {
  if (proof.templateFile === null && remedies?.find((remedy) => remedy.fix)?.template)
    console.log('With --save-fix, a mended template for the server is saved too.');
  printSavedTemplate(proof);
}
