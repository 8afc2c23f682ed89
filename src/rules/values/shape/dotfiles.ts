/** What a name says about the dot before it. It is one piece of evidence among several. */

/** `always`: nobody has it without the dot. `usual`: people leave the dot out in speech. `never`: it has no dot. */
export type Dotted = 'always' | 'usual' | 'unknown' | 'never';

const ALWAYS =
  /^\.(?:git(?:hub|lab|ea|attributes|modules|keep|config)?|gitlab-ci\.yml|[a-z-]{2,}(?<!s)rc(?:\.\w+)*|[\w-]+ignore|editorconfig|(?:bash|zsh|python|psql)_\w+|[a-z]+-versions?|(?:pytest|mypy|ruff)_cache|vscode|idea|circleci|husky|devcontainer|htaccess|travis\.yml|pre-commit-\w+\.yaml|clang-\w+|DS_Store|well-known)(?:[/\\]|$)/;
const USUAL =
  /^\.(?:env(?:\.(?:local|example|sample|dev\w*|prod\w*|test|staging))*|venv|ssh|aws|local|npm|yarn|cargo|docker|kube|next|nuxt|tox|terraform|gradle|mvn|profile|claude|cursor|coverage|gnupg|vim|turbo|storybook)(?:[/\\]|$)/;
const NEVER =
  /^\.(?:(?:src|node_modules|tests|components|packages)(?:[/\\]|$)|(?:home|Users|usr|etc|mnt|lib|app)[/\\]\w|(?:README(?:\.\w+)?|package\.json|tsconfig\.json|Cargo\.toml|pyproject\.toml|requirements\.txt|go\.mod|Makefile|Dockerfile|CMakeLists\.txt|(?:main|index|app)\.(?:py|[jt]sx?|go|rs|c|cpp|html))$)/;

export function dotted(path: string): Dotted {
  if (NEVER.test(path)) return 'never';
  if (ALWAYS.test(path)) return 'always';
  return USUAL.test(path) ? 'usual' : 'unknown';
}
