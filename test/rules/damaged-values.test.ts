import { expect, test } from 'vitest';
import { faultsOf, parsedCallTurn } from '../support/turns';
import { history } from './histories';

const found = (args, request, tool = 'tool') =>
  faultsOf(parsedCallTurn(tool, args, request)).filter(({ under }) => under === null);
const english = history('Look at order 7KQ2ZD in /srv/shop.');

test.each([
  [{ command: '极git status' }, undefined, 'anomalous-prefix', 'git status'],
  [{ command: 'git statusп' }, english, 'anomalous-suffix', 'git status'],
  [{ path: 'の/srv/shop/a' }, english, 'anomalous-prefix', '/srv/shop/a'],
  [{ path: 'src/a.py极' }, history('请看看'), 'anomalous-suffix', 'src/a.py'],
  [{ order_id: '7KQ2ZD的' }, english, 'anomalous-suffix', '7KQ2ZD'],
  [{ path: './srv/shop/new/a.py' }, english, 'anomalous-prefix', '/srv/shop/new/a.py'],
  [{ path: './testbed/a.py' }, history('The code is in /testbed.'), 'anomalous-prefix', '/testbed/a.py'],
  [{ order_id: '7KQZD' }, english, 'altered-copy', '7KQ2ZD'],
  [{ order_id: 'K7Q2ZD' }, english, 'altered-copy', '7KQ2ZD'],
  [{ path: '/srv/b/a/cart.py' }, history('Open /srv/a/b/cart.py'), 'altered-copy', '/srv/a/b/cart.py'],
  [{ path: '/srv/app/cart.py' }, history('Open app/shop/cart.py'), 'altered-copy', '/srv/app/shop/cart.py'],
  [{ path: 'C:\\a\\cart.cs' }, history('Open C:\\a\\b\\cart.cs'), 'altered-copy', 'C:\\a\\b\\cart.cs'],
  [
    { path: '/srv/b/cart.py' },
    history('Go', ['bash', { command: 'cat /srv/a/b/cart.py' }, 'pass']),
    'altered-copy',
    '/srv/a/b/cart.py',
  ],
  [{ command: 'grep -n \\"a b\\" x' }, undefined, 'double-encoded', 'grep -n "a b" x'],
  [{ command: "cat <<'E'\\na\\nE" }, undefined, 'double-encoded', "cat <<'E'\na\nE"],
  [{ command: 'python -c "import a\\nb()"' }, undefined, 'double-encoded', 'python -c "import a\nb()"'],
  [{ command: "grep 'a\\\\|b' x" }, undefined, 'double-encoded', "grep 'a\\|b' x"],
  [{ command: 'cd a\\nls\\npwd' }, undefined, 'double-encoded', 'cd a\nls\npwd'],
  [{ command: 'cat <<EOF > a\nb\nEO' }, undefined, 'anomalous-suffix', null],
  [{ command: 'python -c "\nimport a\nprint(a' }, undefined, 'anomalous-suffix', null],
])('%j is damaged', (args, request, rule, meant) => {
  expect(found(args, request)).toMatchObject([{ rule, meant }]);
});

test.each([
  [{ command: './build.sh' }, history('Build /srv/shop with /bin/sh; see /build')],
  [{ path: './bin/cli.js' }, history('The shell is /bin/sh')],
  [{ path: './app/models.py' }, history('In /app, open app/models.py')],
  [{ path: '新notes.md' }, history('请新建一个文件')],
  [{ path: '第3章.md' }, english],
  [{ command: 'echo 你好' }, english],
  [{ path: 'logo图' }, history('Go', ['ls', {}, 'logo图'])],
  [{ size: '5μ' }, english],
  [{ path: '/srv/a/README.md' }, history('Open /srv/a/b/README.md')],
  [{ path: '/srv/a/cart.py' }, history('See /srv/a/b/cart.py', ['ls', { path: '/srv/a' }, 'b\ncart.py'])],
  [{ path: '/srv/a/cart.py' }, history('Compare a/cart.py with /srv/a/b/cart.py')],
  [{ command: 'mkdir -p /srv/b/cart' }, history('Like /srv/a/b/cart')],
  [{ task_id: 'task_21' }, history('After task_12')],
  [{ path: 'src/layout.py' }, history('Open src/_layout.py')],
  ...[
    "printf 'a\\nb\\n' | tr '\\n' ' '",
    'echo "say \\"hi\\""',
    'cc -DNAME=\\"a\\" a.c',
    'python -c "print(\'a\\nb\')"',
    'node -e "s.split(/\\n/)"',
    'type src\\notes.txt',
    "sed 's|\\\\|/|g' a",
    'git commit -m "$(cat <<\'EOF\'\nIt\'s "done\nEOF\n)"',
    'cat <<-A <<B\n\ta\n\tA\nb\nB\n',
    "# it's a shift\necho $((1<<N))\ncat <<<WORD\nls",
  ].map((command) => [{ command }, english]),
])('%j is sound', (args, request) => {
  expect(found(args, request)).toEqual([]);
});
