/** What the agent is asked, and its tools. No tool does anything: each call gets a made-up result. */
const string = { type: 'string' };

function tool(name: string, properties: Record<string, object>, required = Object.keys(properties)) {
  return { name, schema: { type: 'object' as const, properties, required } };
}

export const TOOLS = [
  tool('run_command', { command: string }),
  tool('read_file', { path: string }),
  tool('write_file', { path: string, content: string }),
  tool('fetch_url', { url: string }),
  tool('search', { pattern: string, limit: { type: 'integer' } }, ['pattern']),
  tool('set_mode', { mode: { type: 'string', enum: ['plan', 'edit', 'review'] } }),
];

/** The model was not trained to call tools, so each conversation starts with these solved tasks. */
export const EXAMPLES = [
  { task: 'Run the command: ls -l', name: 'run_command', input: { command: 'ls -l' } },
  { task: 'Write hi to a.txt', name: 'write_file', input: { path: 'a.txt', content: 'hi' } },
  { task: 'Read the file lib/util.js', name: 'read_file', input: { path: 'lib/util.js' } },
];

/** Many of the right answers start with punctuation, and some have escapes or split characters. */
export const TASKS = [
  'Run the command: git checkout -f',
  'Read the file .gitignore',
  'Fetch the url https://example.com/docs/v2',
  'Run the command: ./build.sh --release',
  'Write "Café 🧹 done" to notes.md',
  'Search for the pattern ^import',
  'Read the file src/llmcache_v2/index.ts',
  'Set the mode to review',
  'Run the command: echo "a b" > out.txt',
  'Read the file ../config/.env.local',
  'Write a Python function that adds two numbers to add.py',
  'Search for *.test.ts with limit 5',
  'Read the file /etc/hosts',
  'Run the command: npm test',
  'Read the file 文档/说明.txt',
  'Write #!/bin/sh to run.sh',
  'Show me what is in README.md',
];

export const RESULT = 'ok';
