/** The page that shows a check's table. Its one button posts `copy`. */
import { htmlDocument } from '../../view/html';

/** `table` is markup. The policy lets nothing in it run or load. */
export function doctorPage(table: string, nonce: string): string {
  return htmlDocument({
    title: 'Set-up check',
    policy: `style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'`,
    head: `<style nonce="${nonce}">
  body { max-width: 110ch; margin: 0 auto; padding: 16px 24px; line-height: 1.5; overflow-wrap: break-word; }
  header { display: flex; align-items: center; justify-content: space-between; gap: 16px; }
  h1, h2, h3 { font-size: 1.1em; font-weight: 600; }
  table { width: 100%; border-collapse: collapse; }
  th, td { padding: 5px 16px 5px 0; text-align: start; vertical-align: top;
    border-bottom: 1px solid var(--vscode-panel-border); }
  th { color: var(--vscode-descriptionForeground); font-weight: normal; }
  td:nth-child(2) { white-space: nowrap; }
  td code { white-space: nowrap; }
  pre { white-space: pre-wrap; }
  button { font: inherit; padding: 4px 12px; border-radius: 2px; cursor: pointer;
    color: var(--vscode-button-foreground); background: var(--vscode-button-background);
    border: 1px solid var(--vscode-button-border, transparent); }
  button:focus-visible { outline: 1px solid var(--vscode-focusBorder); outline-offset: 2px; }
</style>`,
    body: `<body>
<header>
  <h1>Set-up check</h1>
  <button title="As Markdown, for an issue.">Copy the table</button>
</header>
<main>${table}</main>
<script nonce="${nonce}">
  const editor = acquireVsCodeApi();
  document.querySelector('header button').addEventListener('click', () => editor.postMessage('copy'));
</script>
</body>`,
  });
}
