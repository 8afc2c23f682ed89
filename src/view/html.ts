/** The document around the timeline. */

export interface WebviewOptions {
  scriptUri: string;
  styleUri: string;
  nonce: string;
  cspSource: string;
  /** Comes back as `state.path`, so that a serializer can restore the panel. */
  path?: string;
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

export function webviewHtml({ scriptUri, styleUri, nonce, cspSource, path }: WebviewOptions): string {
  const pathAttribute = path === undefined ? '' : ` data-path="${escapeHtml(path)}"`;
  return htmlDocument({
    title: 'Tokenscope',
    policy: `script-src 'nonce-${nonce}'; style-src ${cspSource} 'nonce-${nonce}'`,
    head: `<link rel="stylesheet" href="${escapeHtml(styleUri)}">`,
    body: `<body>
<div id="root"${pathAttribute}></div>
<script nonce="${escapeHtml(nonce)}" src="${escapeHtml(scriptUri)}"></script>
</body>`,
  });
}
