/** What a timeline shows when its file cannot be read. Its one button posts a message to try again. */
import { escapeHtml, htmlDocument } from '../../view/html';

export function problemPage(path: string, problem: string, nonce: string): string {
  return htmlDocument({
    title: 'Tokenscope',
    policy: `style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'`,
    head: `<style nonce="${nonce}">
  main { max-width: 60ch; margin: 18vh auto 0; line-height: 1.5; overflow-wrap: anywhere; }
  h1 { font-size: 1.3em; font-weight: 600; }
  p { white-space: pre-wrap; }
  button { font: inherit; padding: 4px 12px; border-radius: 2px; cursor: pointer;
    color: var(--vscode-button-foreground); background: var(--vscode-button-background);
    border: 1px solid var(--vscode-button-border, transparent); }
  button:focus-visible { outline: 1px solid var(--vscode-focusBorder); outline-offset: 2px; }
</style>`,
    body: `<body>
<main data-path="${escapeHtml(path)}">
  <h1>Tokenscope cannot show this transcript</h1>
  <p role="alert">${escapeHtml(problem)}</p>
  <button>Try again</button>
</main>
<script nonce="${nonce}">
  const editor = acquireVsCodeApi();
  editor.setState({ ...editor.getState(), path: document.querySelector('main').dataset.path });
  document.querySelector('button').addEventListener('click', () => editor.postMessage('retry'));
</script>
</body>`,
  });
}
