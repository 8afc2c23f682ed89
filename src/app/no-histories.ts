/** Apart from the listing, so that the editor's own bundle does without the importers. */
export const NO_HISTORIES =
  'Claude Code, Codex, pi, Cline and Qwen Code have saved no conversation for this folder. For opencode, open what "opencode export" writes.';
