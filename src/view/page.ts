/** The timeline as one offline file. */
import { escapeHtml, htmlDocument } from './html';
import { SNAPSHOT_ELEMENT, takeSnapshot } from './snapshot';
import type { TurnSource } from './turn-source';
import { Failure } from '../base/failure';

/** Writing a page takes about 2 GB of memory for a million tokens. */
export const MAX_PAGE_TOKENS = 1_200_000;

function tokensOf(source: TurnSource, index: number): number {
  try {
    return source.summary(index)?.tokenCount ?? source.turn(index).tokens.count;
  } catch {
    // The page says why that turn cannot be read.
    return 0;
  }
}

function checkSize(source: TurnSource): void {
  let tokens = 0;
  for (let index = 0; index < source.turnCount; index++) {
    tokens += tokensOf(source, index);
    if (tokens <= MAX_PAGE_TOKENS) continue;
    throw new Failure(
      'over-limit',
      `${source.title} has more than the ${MAX_PAGE_TOKENS.toLocaleString('en-US')} tokens that fit in one page. Open it in the editor.`,
    );
  }
}

export function renderPage(
  source: TurnSource,
  assets: { script: string; style: string },
  nonce: string,
): string {
  checkSize(source);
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
