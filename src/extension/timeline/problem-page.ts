/** What a timeline shows when its file cannot be read. Each button posts its value. */
import { basename } from 'node:path';
import { escapeHtml, htmlDocument } from '../../view/html';

interface Problem {
  path: string;
  problem: string;
  /** It is read again whenever it changes. */
  watched: boolean;
  hasText: boolean;
}

export function problemPage({ path, problem, watched, hasText }: Problem, nonce: string): string {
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
  button + button { margin-left: 4px; color: var(--vscode-button-secondaryForeground);
    background: var(--vscode-button-secondaryBackground); }
  .aside { color: var(--vscode-descriptionForeground); }
  button:focus-visible { outline: 1px solid var(--vscode-focusBorder); outline-offset: 2px; }
</style>`,
    body: `<body>
<main data-path="${escapeHtml(path)}">
  <h1>Tokenscope cannot show this transcript</h1>
  <p role="alert">${escapeHtml(problem.split(path).join(basename(path)))}</p>
  ${watched ? '<p class="aside">If it is still being written, the timeline appears with its first turn.</p>' : ''}
  <button value="retry">Try again</button>
  ${hasText ? '<button value="text">Show as text</button>' : ''}
</main>
<script nonce="${nonce}">
  const editor = acquireVsCodeApi();
  editor.setState({ ...editor.getState(), path: document.querySelector('main').dataset.path });
  for (const button of document.querySelectorAll('button'))
    button.addEventListener('click', () => editor.postMessage(button.value));
</script>
</body>`,
  });
}
