/** A made-up day of work, as agents save it: reads, edits, searches and commands on real source code, with a few faults. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../scripts/paths';
import {
  claudeReply,
  claudeUser,
  codexItem,
  codexLine,
  codexSaid,
  piLine,
  piReply,
  text,
} from '../importers/histories';

interface Step {
  /** What the user says before it. */
  asked?: string;
  id: string;
  name: string;
  input: object;
  output: string;
  failed: boolean;
}

/** The same steps every time. Most files are new, and every eighth is one that the run keeps coming back to. */
export function* workSteps(turns: number, folder = '/work/app'): Generator<Step> {
  const source = readFileSync(
    join(ROOT, 'node_modules', 'typescript', 'lib', 'typescript.js'),
    'latin1',
  ).split('\n');
  let seed = 1;
  const below = (limit: number) => (seed = (seed * 48271) % 2147483647) % limit;
  let turn = 0;
  for (let round = 0; ; round++) {
    const start = below(source.length - 200);
    const lines = source.slice(start, start + 60 + below(100)).map((line) => line.slice(0, 160));
    const words = lines.join().match(/[a-z]\w{7,}/g) ?? ['nothing'];
    const word = words[below(words.length)];
    const near = round % 8 === 0 ? 'src/main.js' : `src/part${round % 40}/${word}${round}.js`;
    const file_path = `${folder}/${near}`;
    const old_string = lines.slice(20, 23).join('\n');
    const fails = round % 3 === 0;
    const calls: [string, object, string, boolean?][] = [
      ['Grep', { pattern: word, path: `${folder}/src` }, `${near}:12:${lines[12]}\n${near}:30:${lines[30]}`],
      ['Read', { file_path }, lines.map((line, at) => `${at + 1}\t${line}`).join('\n')],
      [
        'Edit',
        { file_path, old_string, new_string: `${old_string}\n// ${word}` },
        `The file ${file_path} has been updated.`,
      ],
      [
        'Bash',
        { command: `./build.sh && node --test ${near}` },
        `${fails ? 'Exit code 1\n' : ''}${lines.slice(0, 12).join('\n')}`,
        fails,
      ],
      round % 10 === 3
        ? ['Bash', { command: '.git status' }, 'Exit code 127\nbash: .git: command not found', true]
        : round % 10 === 7
          ? ['Read', { file_path: file_path.replace('/src/', '/lib/') }, 'File does not exist.', true]
          : [
              'Write',
              { file_path: `${folder}/notes/${word}-${round}.md`, content: `# ${word}\n\nChecked.\n` },
              'Written.',
            ],
    ];
    for (const [name, input, output, failed = false] of calls) {
      if (turn === turns) return;
      const asked = turn % 25 === 0 ? `Now look at \`${word}\`, and keep the tests passing.` : undefined;
      yield { asked, id: `call_${++turn}`, name, input, output, failed };
    }
  }
}

function* claudeCode(steps: Iterable<Step>, cwd: string) {
  let parent: string | null = null;
  for (const { asked, id, name, input, output, failed } of steps) {
    if (asked) yield claudeUser(`u${id}`, parent, asked, { cwd });
    yield claudeReply(
      `a${id}`,
      asked ? `u${id}` : parent,
      id,
      { type: 'tool_use', id, name, input },
      'tool_use',
    );
    yield claudeUser((parent = `r${id}`), `a${id}`, [
      { type: 'tool_result', tool_use_id: id, content: output, is_error: failed },
    ]);
  }
}

function* codex(steps: Iterable<Step>, cwd: string) {
  yield codexLine('session_meta', { cwd, base_instructions: { text: `You work in ${cwd}. `.repeat(500) } });
  for (const { asked, id, name, input, output } of steps) {
    if (asked) yield codexSaid('user', asked);
    yield codexItem({ type: 'function_call', name, call_id: id, arguments: JSON.stringify(input) });
    yield codexItem({ type: 'function_call_output', call_id: id, output });
  }
}

function* pi(steps: Iterable<Step>, cwd: string) {
  yield { type: 'session', timestamp: 1, cwd };
  for (const { asked, id, name, input, output, failed } of steps) {
    if (asked) yield piLine(undefined, undefined, { role: 'user', content: asked });
    yield piLine(undefined, undefined, piReply({ type: 'toolCall', id, name, arguments: input }, 'toolUse'));
    yield piLine(undefined, undefined, {
      role: 'toolResult',
      toolCallId: id,
      content: [text(output)],
      isError: failed,
    });
  }
}

export function messagesOf({ asked, id, name, input, output }: Step): object[] {
  const call = { id, type: 'function', function: { name, arguments: JSON.stringify(input) } };
  return [
    ...(asked ? [{ role: 'user', content: asked }] : []),
    { role: 'assistant', content: '', tool_calls: [call] },
    { role: 'tool', tool_call_id: id, content: output },
  ];
}

export const FORMS = {
  'Claude Code': claudeCode,
  Codex: codex,
  pi,
  'a list of messages': (steps: Iterable<Step>) => [...steps].flatMap(messagesOf),
};

export function longHistory(form: keyof typeof FORMS, turns: number, folder = '/work/app'): string {
  return [...FORMS[form](workSteps(turns, folder), folder)]
    .map((line) => `${JSON.stringify(line)}\n`)
    .join('');
}
