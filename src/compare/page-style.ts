export const COMPARISON_STYLE = `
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
`;
