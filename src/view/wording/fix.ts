/** How a fix is offered. */
import type { MendedTemplate } from '../../trace/fix';
import { type Blocks, type Button, either, line } from '../document';
import { type Fix, hooksText, isApplicable } from '../fixes';

export function applyButton(fix: Fix): Button | undefined {
  if (!isApplicable(fix)) return undefined;
  return {
    kind: 'button',
    label: 'Apply',
    press: { name: 'apply', fix },
    appearance: 'primary',
    hint: `Has the proxy use this for each of your agent's requests, until you undo it in the status bar: ${hooksText(fix.hooks)}.`,
  };
}

const LOADING = {
  jinja: 'start llama-server with `--jinja --chat-template-file FILE`',
  modelfile: 'give the agent the model that `ollama create NAME -f FILE` makes',
};

/** Only on a page. The command line saves the file, and so can name it. */
export function templateOffer({ form, text: template }: MendedTemplate): Blocks {
  const open: Button = {
    kind: 'button',
    label: 'Open the template',
    press: { name: 'openTemplate', template },
    appearance: 'secondary',
    hint: 'Opens it as a new document.',
  };
  const step = `A mended template may do without the proxy. It has not been run. Save it, and ${LOADING[form]}.`;
  return either(line(step, open), []);
}
