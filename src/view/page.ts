/** The timeline as one offline file. */
import type { TurnSource } from '../analysis/types';
import { escapeHtml, htmlDocument } from './html';
import { SNAPSHOT_ELEMENT, takeSnapshot } from './snapshot';

export function renderPage(
  source: TurnSource,
  assets: { script: string; style: string },
  nonce: string,
): string {
  // With no `<` at all, nothing in the data can end its element or open a comment.
  const data = JSON.stringify(takeSnapshot(source)).replaceAll('<', '\\u003c');
  const script = assets.script.replace(/<(?=\/script|!--)/gi, '\\x3c');
  const style = assets.style.replace(/<(?=\/style)/gi, '\\3c ');
  const attribute = `nonce="${escapeHtml(nonce)}"`;
  return htmlDocument({
    title: `${source.title} · Tokenscope`,
    policy: `script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'`,
    head: `<style ${attribute}>${style}</style>`,
    body: `<body class="plain-page">
<div id="root"></div>
<noscript>The timeline needs JavaScript. It makes no requests.</noscript>
<script type="application/json" id="${SNAPSHOT_ELEMENT}">${data}</script>
<script ${attribute}>${script}</script>
</body>`,
  });
}
