/** The HTML around a bundled page. */
import type { Blocks } from './document';

/** A page that shows one result, in place of the timeline. */
export interface DocumentPage {
  blocks: Blocks;
  look: 'wide' | 'narrow' | 'centred';
  /** The editor gives it back after a reload. */
  state?: object;
}

export interface PageData {
  /** Comes back as `state.path`, so that a serializer can restore the panel. */
  path?: string;
  result?: DocumentPage;
}

interface WebviewOptions extends PageData {
  scriptUri: string;
  styleUri: string;
  nonce: string;
  cspSource: string;
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** `head` and `body` are markup; the rest is text. */
export function htmlDocument(parts: { title: string; policy: string; head: string; body: string }): string {
  const policy = `default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; ${parts.policy}`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.replace(/[&<>"]/g, escapeHtml)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(parts.title)}</title>
${parts.head}
</head>
${parts.body}
</html>
`;
}

export function webviewHtml({ scriptUri, styleUri, nonce, cspSource, ...data }: WebviewOptions): string {
  return htmlDocument({
    title: 'Tokenscope',
    policy: `script-src 'nonce-${nonce}'; style-src ${cspSource} 'nonce-${nonce}'`,
    head: `<link rel="stylesheet" href="${escapeHtml(styleUri)}">`,
    body: `<body>
<div id="root" data-page="${escapeHtml(JSON.stringify(data))}"></div>
<script nonce="${escapeHtml(nonce)}" src="${escapeHtml(scriptUri)}"></script>
</body>`,
  });
}
