/** A comparison as a page for the editor. */
import { percent, visible } from '../base/quote';
import { toGlyphs } from '../view/glyphs';
import { escapeHtml, htmlDocument } from '../view/html';
import { headline, shownLead } from './compare';
import type { ComparedFinding, Comparison, Difference, Hunk, Likeness, Side } from './types';

const COMPARISON_STYLE = `
main { max-width: 1400px; margin: 0 auto; padding: 12px 0 32px; line-height: 1.45; }
h1 { font-size: 1.25em; font-weight: 600; margin: 4px 0; }
h3, summary, .settled { font-size: 1em; font-weight: 600; margin: 0 0 6px; }
summary { cursor: pointer; }
details, .settled { border-top: 1px solid var(--vscode-panel-border); margin-top: 14px; padding-top: 8px; }
p { margin: 6px 0; overflow-wrap: anywhere; }
.dim, .unseen { color: var(--vscode-descriptionForeground); font-weight: normal; }
.sides { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 1fr); gap: 0 20px; }
code, pre { font-family: var(--vscode-editor-font-family); font-size: 0.95em; color: inherit; unicode-bidi: isolate; }
pre { margin: 0 0 8px; padding: 6px 8px; white-space: pre-wrap; overflow-wrap: anywhere;
  background: var(--vscode-textCodeBlock-background); border: 1px solid var(--vscode-contrastBorder, transparent); }
td code { background: none; padding: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
mark { color: inherit; padding: 1px; border-bottom: 2px solid; }
mark.A { background: var(--vscode-diffEditor-removedTextBackground); border-color: var(--vscode-charts-red); }
mark.B { background: var(--vscode-diffEditor-insertedTextBackground); border-color: var(--vscode-charts-green); }
table { border-collapse: collapse; width: 100%; }
td, th { padding: 2px 8px 2px 0; text-align: left; vertical-align: top; }
th[scope] { font-weight: normal; color: var(--vscode-descriptionForeground); overflow-wrap: anywhere; }
.error { color: var(--vscode-errorForeground); }
.warning { color: var(--vscode-editorWarning-foreground); }
.pairs { table-layout: fixed; }
.pairs tr > :first-child { width: 18%; }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.candidates td { vertical-align: middle; }
.candidates td:nth-child(3) { width: 45%; }
progress { appearance: none; display: block; width: 100%; height: 8px; }
progress::-webkit-progress-bar { background: none; }
progress::-webkit-progress-value { background: var(--vscode-charts-blue); min-width: 2px; }
.masked progress::-webkit-progress-value { background: var(--vscode-errorForeground); }
.masked .state { color: var(--vscode-errorForeground); }
.masked .state, .chosen .state { font-weight: 600; }
button { padding: 0; border: 0; font: inherit; color: var(--vscode-textLink-foreground); background: none; cursor: pointer; }
button:hover { text-decoration: underline; }
`;

/** The editor gives the state back after a reload. */
const COMPARISON_SCRIPT = `
const editor = acquireVsCodeApi();
editor.setState(JSON.parse(document.body.dataset.state));
for (const button of document.querySelectorAll('button')) button.onclick = () => editor.postMessage(button.value);
`;

class Markup {
  constructor(readonly source: string) {}
}
type Part = Markup | string | number | Part[];

function spell(part: Part): string {
  if (Array.isArray(part)) return part.map(spell).join('');
  return part instanceof Markup ? part.source : escapeHtml(String(part));
}

/** Whatever is put in stays text, unless it came from this tag too. */
function markup(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(strings.map((text, at) => text + spell(parts[at] ?? '')).join(''));
}

function drawn(text: string, keepSpaces = false): Part {
  return toGlyphs(text, keepSpaces).map(({ kind, text }) =>
    kind === 'plain' ? text : markup`<span class="unseen">${text}</span>${text === '↵' ? '\n' : ''}`,
  );
}

function sentence(text: string): Part {
  return text.split('`').map((part, at) => (at % 2 === 1 ? markup`<code>${part}</code>` : part));
}

function sidePanel(label: string, side: Side): Markup {
  const rows = side.candidates
    .filter(({ chosen, p }) => chosen || p >= 0.001)
    .map(
      ({ text, id, p, chosen, masked }) => markup`<tr class="${masked ? 'masked' : chosen ? 'chosen' : ''}">
<td><code>${text === null ? '?' : drawn(text)}</code></td><td class="number dim">${id ?? '?'}</td>
<td><progress max="1" value="${p}" aria-hidden="true"></progress></td><td class="number">${percent(p)}</td>
<td class="state">${chosen ? 'chosen' : masked ? 'masked' : ''}</td></tr>`,
    );
  const isOver = side.ended && rows.length === 0;
  const rest = side.continuation.startsWith(side.text) ? side.continuation.slice(side.text.length) : '';
  return markup`<div><h3>${label}${side.index === null ? '' : `, token ${side.index}`} ${isOver ? '' : markup`<span class="dim">· grammar ${side.state}</span>`}</h3>
<pre><span class="dim">${drawn(shownLead(side), true)}</span><mark class="${label}">${side.ended ? markup`<i>ends here</i>` : drawn(side.text)}</mark>${drawn(rest.slice(0, 28).toWellFormed(), true)}</pre>
${rows.length > 0 ? markup`<table class="candidates" aria-label="Candidates of ${label}">${rows}</table>` : isOver ? '' : markup`<p class="dim">This side has no probabilities here.</p>`}
${side.rule ? markup`<p class="dim">The rule in force</p><pre>${drawn(side.rule.definition, true)}</pre>` : ''}</div>`;
}

function aligned(hunks: Hunk[]): Markup {
  const side = (key: 'a' | 'b'): Markup => {
    const label = key.toUpperCase();
    const parts = hunks.map((hunk) =>
      hunk.same
        ? drawn(hunk[key], true)
        : markup`<mark class="${label}">${drawn(hunk[key], hunk[key].trim() !== '')}</mark>`,
    );
    return markup`<pre aria-label="${label}">${parts}</pre>`;
  };
  return markup`<div class="sides">${side('a')}${side('b')}</div>`;
}

function table(differences: Difference[], absent: string): Markup {
  const cell = (value: string | null): Markup =>
    value === null
      ? markup`<td class="dim">${absent}</td>`
      : markup`<td><code>${drawn(value, true)}</code></td>`;
  const rows = differences.map(
    ({ name, a, b }) => markup`<tr><th scope="row">${visible(name, 200)}</th>${cell(a)}${cell(b)}</tr>`,
  );
  return markup`<table class="pairs"><tr><td></td><th>A</th><th>B</th></tr>${rows}</table>`;
}

function section(title: string, likeness: Likeness, body: Markup, open: boolean): Markup {
  if (likeness === 'different')
    return markup`<details ${open ? 'open' : ''}><summary>${title} <span class="dim">· different</span></summary>${body}</details>`;
  return markup`<p class="settled">${title} <span class="dim">· ${likeness === 'same' ? 'the same' : 'not known for both turns'}</span></p>`;
}

function findingsPanel(label: string, findings: ComparedFinding[]): Markup {
  const lines = findings.map(
    ({ severity, rule, message }) =>
      markup`<p><b class="${severity}">${severity}</b> ${sentence(message)} <span class="dim">${rule}</span></p>`,
  );
  return markup`<div><h3>${label}</h3>${lines.length > 0 ? lines : markup`<p class="dim">None found</p>`}</div>`;
}

/** With a `state` to keep, each side has a button, which posts `a` or `b`. With none, the page has no script. */
export function comparisonPage(comparison: Comparison, nonce: string, state?: object): string {
  const { names, divergence, alignedBy, output, grammar, prompt, settings, facts, received, findings } =
    comparison;
  const name = (key: 'a' | 'b'): Markup =>
    markup`<p>${key.toUpperCase()}: ${visible(names[key], 200)}${state ? markup` · <button value="${key}">Show ${key.toUpperCase()} in the timeline</button>` : ''}</p>`;
  const script = state ? markup`<script nonce="${nonce}">${new Markup(COMPARISON_SCRIPT)}</script>` : '';
  const body = markup`<body data-state="${JSON.stringify(state ?? null)}"><main>
<h1>${sentence(headline(comparison))}</h1>
${divergence ? markup`<p class="verdict">${sentence(divergence.explanation)}</p>` : ''}
<div class="sides dim">${name('a')}${name('b')}</div>
${divergence ? markup`<div class="sides">${sidePanel('A', divergence.a)}${sidePanel('B', divergence.b)}</div>` : ''}
${section(
  'What the clients got',
  received.likeness,
  table(
    received.parts.filter(({ same }) => !same),
    'none',
  ),
  true,
)}
<details open><summary>Findings</summary><div class="sides">${findingsPanel('A', findings.a)}${findingsPanel('B', findings.b)}</div></details>
<details open><summary>Output <span class="dim">· aligned by ${alignedBy === 'text' ? 'text, as the turns share no token IDs' : 'tokens'}</span></summary>${aligned(output)}</details>
<details open><summary>Servers</summary>${table(facts, 'unknown')}</details>
${section('Sampler settings', settings.likeness, table(settings.differences, 'not given'), true)}
${section('Prompt', prompt.likeness, aligned(prompt.hunks), true)}
${section('Grammar', grammar.likeness, table(grammar.rules, 'no such rule'), grammar.rules.length <= 8)}
</main>${script}</body>`;
  return htmlDocument({
    title: 'Comparison',
    policy: `style-src 'nonce-${nonce}'${state ? `; script-src 'nonce-${nonce}'` : ''}`,
    head: `<style nonce="${escapeHtml(nonce)}">${COMPARISON_STYLE}</style>`,
    body: body.source,
  });
}
