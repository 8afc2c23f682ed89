/** Correct values that start with punctuation. Model-written and model-labelled. */
import { faultsOf, parsedCallTurn, toolOf } from '../support/turns';

const words = (text) => text.trim().split(/\s+/);

/** Each group is a tool, an argument, what the user asked, and the values. The request never spells the value out. */
export const FIRST_BATCH = [
  [
    'read_file',
    'path',
    'Check the git, docker, env, npm and eslint config of this app, and its tests and build cache.',
    words(`
    .gitignore .gitattributes .gitmodules .git/HEAD .git/config .git/hooks/pre-commit .github/workflows/ci.yml
    .github/CODEOWNERS .gitlab-ci.yml .editorconfig .env .env.local .env.example .env.production .envrc .npmrc .nvmrc
    .npmignore .yarnrc.yml .eslintrc.json .eslintignore .prettierrc .prettierignore .babelrc .browserslistrc
    .stylelintrc.json .dockerignore .docker/config.json .vscode/settings.json .vscodeignore .idea/workspace.xml
    .devcontainer/devcontainer.json .circleci/config.yml .travis.yml .husky/pre-push .pre-commit-config.yaml .flake8
    .pylintrc .coveragerc .python-version .ruby-version .tool-versions .rubocop.yml .rspec .clang-format .clang-tidy
    .clangd .cargo/config.toml .rustfmt.toml .golangci.yml .goreleaser.yaml .mailmap .htaccess .bashrc .zshrc
    .bash_profile .profile .vimrc .tmux.conf .ssh/config .aws/config .kube/config .config/nvim/init.lua
    .local/share/app.db .cache/pip .next/BUILD_ID .turbo .changeset/config.json .storybook/main.ts .readthedocs.yaml
    .markdownlint.json .terraform.lock.hcl .bazelrc .swiftlint.yml .mocharc.yml .codecov.yml .dir-locals.el .build
    .venv/pyvenv.cfg . .. ./ ../ ./src/app.ts ../lib/util.py ../../README.md ./etc/app.conf ~/.zshrc /etc/hosts
    .\\src\\main.cs ..\\shared\\a.cs \\\\server\\share\\a.txt $HOME/.profile %APPDATA%\\app.ini _config.yml
    __init__.py [id].tsx (auth)/page.tsx +page.svelte @types/node/index.d.ts #notes.org# :memory:`),
  ],
  [
    'grep',
    'pattern',
    'Find the imports, the then calls and the ts files that use log.',
    [
      ...words(String.raw`
    .*\.ts ^import .then\( \.log\( .+ ^\s*# (foo|bar) [A-Z]\w+ \bTODO\b (?i)error .log ::new => ->next :=
    ,\s*$ ="[^"]*" >>> <div \$\{ @Override #include .{80,} 'use "name": .ts$ :root`),
      '=== null',
      ', err :=',
    ],
  ],
  [
    'click',
    'selector',
    'Click the btn in the nav, then the submit button of the login-form.',
    [
      ...words(`
    .btn .btn-primary #submit .login-form [data-id="1"] :root ::before :nth-child(2) * //div[@id] .//a .nav>li
    :not(.hidden) .card:hover`),
      '> li',
      '.nav .item',
      '.modal button',
    ],
  ],
  [
    'find_files',
    'glob',
    'List the ts, py and env files.',
    words(`
    *.ts **/*.py .* .env* .github/** !node_modules {a,b}/*.js [a-z]*.md ./**/*.json **/.gitignore *.{c,h} ?.txt`),
  ],
  [
    'run',
    'args',
    'Run it with force and verbose.',
    words(`
    -f --force --verbose -rf --depth=1 -- - +x /s /Q -Recurse . ./... .env :8080 @latest -I. =1`).map(
      (flag) => [flag],
    ),
  ],
  [
    'bash',
    'command',
    'Build it, activate the venv, run pytest and clear the log.',
    [
      './build.sh',
      './configure --prefix=/usr',
      '../run.sh -v',
      '. venv/bin/activate',
      '. ~/.bashrc',
      '. ./env.sh',
      '.venv/bin/pytest -q',
      '.\\build.ps1',
      '.\\gradlew.bat test',
      '. .\\profile.ps1',
      '& "C:\\Program Files\\a.exe" /s',
      '"/opt/my app/run" --help',
      '"$PYTHON" -m pip list',
      '$env:CI = 1; npm test',
      '(cd web && npm ci)',
      '{ ls; pwd; } > out',
      '[ -f a ] && cat a',
      ': > app.log',
      '> app.log',
      '>app.log',
      '! grep -q a b',
      '# list\nls',
      '~/bin/deploy',
      '/usr/bin/env node a.js',
      '.github/scripts/release.sh',
      '@echo off',
      '[Environment]::Version',
      "'a','b' | Sort-Object",
      '<in.txt sort',
      '\\ls -l',
    ],
  ],
  [
    'edit',
    'new_string',
    'Fix the btn style, the map call and the return value.',
    [
      '    return 0\n',
      '\tif err != nil {',
      '  .map((x) => x.id)',
      '.btn {\n  color: red;\n}',
      '.filter(Boolean)',
      ', b: int',
      ': string',
      '=> {',
      '> A quotation',
      '"use strict";',
      "'use client'",
      '"""Docstring."""',
      '// note',
      '/* a */',
      '# Title',
      '<!DOCTYPE html>',
      '}\n',
      ');',
      '@decorator',
      '\n\nimport os',
      '.PHONY: all',
      ':root { --a: 1 }',
      '=====',
      '.. note::',
      '\uFEFFid,name',
    ],
  ],
  [
    'apply_patch',
    'patch',
    'Apply the change.',
    [
      '--- a/x.c\n+++ b/x.c\n@@ -1 +1 @@\n-a\n+b\n',
      '@@ -3,2 +3,2 @@\n a\n-b\n+c',
      '*** Begin Patch\n*** End Patch',
      '+added',
      '-removed',
      ' context\n+new',
      '<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE',
    ],
  ],
  [
    'set',
    'value',
    'Use pdf, 5 percent, 100 or more, NET and a smile.',
    [
      '.pdf',
      '.5',
      '>=100',
      '>100',
      '.NET',
      ':smile:',
      '=SUM(A1:A3)',
      '#ff0000',
      '+1 555 0100',
      '-3',
      '$5',
      '@ann',
      '"exact phrase"',
      "'90s",
    ],
  ],
];

/** Written after the rules were tuned on the first, and not tuned on. */
export const SECOND_BATCH = [
  [
    'view',
    'file_path',
    'This monorepo has a docs folder, a build directory, scripts, tests and a config package. See why deploy and lint fail in CI.',
    words(`
    .ansible-lint .asf.yaml .air.toml .buildkite/pipeline.yml .bundle/config .cirrus.yml .codespellrc .commitlintrc.js
    .cspell.json .dart_tool/package_config.json .deepsource.toml .direnv .drone.yml .dvc/config .ember-cli .expo/settings.json
    .firebaserc .flowconfig .formatter.exs .git-blame-ignore-revs .gitleaks.toml .gitpod.yml .hadolint.yaml .helmignore
    .isort.cfg .jshintrc .lintstagedrc .luacheckrc .mergify.yml .mise.toml .netlify/state.json .nojekyll .nyc_output
    .ocamlformat .php-cs-fixer.php .pnpmfile.cjs .releaserc.json .scalafmt.conf .sqlfluff .svelte-kit/tsconfig.json
    .swcrc .vercel/project.json .watchmanconfig .yamllint .zed/settings.json .ci/deploy.sh .config/dotnet-tools.json
    .scripts/lint.sh .deploy .tmp/out.log .env.ci ./docs ./build/index.html ../config ./tests/unit ./bin/rails`),
  ],
  [
    'search_code',
    'query',
    'Where do we unwrap, await or use the spread of props?',
    [
      '.unwrap()',
      '.await',
      '...props',
      '?.length',
      '::<T>',
      ':key=',
      '=> void',
      '"scripts"',
      '<Suspense',
      '&mut self',
      '.env',
      '%s',
    ],
  ],
  [
    'browser',
    'target',
    'Close the dialog and open the menu-item for settings.',
    [
      '.dialog',
      '.menu-item',
      '#settings',
      '.dialog .close',
      '[role=menu]',
      ':focus',
      '.MuiButton-root',
      '//a[1]',
    ],
  ],
  [
    'jq',
    'filter',
    'Get the name of all items.',
    ['.name', '.items[]', '.', '.[0].name', '..|.id?', '{name}'],
  ],
  [
    'terminal',
    'cmd',
    'Set up the env, run the tests in scripts and start the server.',
    [
      '. .venv/bin/activate && pytest',
      '. /etc/os-release; echo $ID',
      './node_modules/.bin/vitest run',
      './bin/rails s',
      './mvnw -q test',
      '.\\venv\\Scripts\\Activate.ps1',
      '.venv\\Scripts\\python.exe -m pytest',
      '..\\tools\\nuget.exe restore',
      '.husky/pre-commit',
      '.ci/run',
      '"./my script.sh" a',
      '$(npm bin)/tsc',
      '2>/dev/null ls',
      '>/dev/null 2>&1 make',
      ': "${A:=1}"',
      '. activate base',
      '"C:\\Program Files\\Git\\bin\\bash.exe" -c ls',
      '(sleep 1; ls) &',
      '%COMSPEC% /c dir',
      '.build/debug/server',
    ],
  ],
  [
    'str_replace',
    'old_str',
    'Change the header and the catch.',
    [
      '      - name: Test',
      '.catch(console.error);',
      '.header{margin:0}',
      '\t\treturn nil',
      ': Promise<void> {',
      ',\n  "b": 2',
      '>\n  Hi\n</p>',
      '= 0;',
      '.TH LS 1',
      '.section .text',
      '-  old\n+  new',
      '"header": true',
    ],
  ],
  ['convert', 'file_type', 'Make it a docx or a tar.gz.', ['.docx', '.tar.gz', '.mp4', '*.csv']],
  [
    'install',
    'requirement',
    'At least 2.1, with dev extras.',
    ['>=2.1', '==2.1.0', '~=2.1', '^2.1', '.[dev]', '-e .', '@scope/pkg'],
  ],
];

/** Each value is tried with no request and with its group's request, and is flagged if either gives a fault. */
export function measure(batch) {
  const values = batch.flatMap(([tool, name, content, group]) =>
    group.map((value) => ({ tool, name, content, value })),
  );
  const flagged = values.filter(({ tool, name, content, value }) => {
    const schema = Array.isArray(value) ? { type: 'array' } : { type: 'string' };
    const request = { messages: [{ role: 'user', content }], tools: [toolOf(tool, { [name]: schema })] };
    return [undefined, request].some((asked) =>
      faultsOf(parsedCallTurn(tool, { [name]: value }, asked)).some(({ rule }) => VALUE_RULES.includes(rule)),
    );
  });
  return {
    count: values.length,
    flagged: flagged.map(({ name, value }) => `${name}: ${JSON.stringify(value)}`),
  };
}

export const VALUE_RULES = ['anomalous-prefix', 'anomalous-suffix', 'altered-copy'];
