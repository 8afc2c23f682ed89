import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { ROOT } from '../../scripts/paths';
import { type Agent, agentOf, AGENTS, copilotSettings } from '../../src/app/agent-recipes';
import { commandLine } from '../../src/app/command-line';
import { recipeCommand, recipeTarget } from '../../src/app/recipe-commands';
import { scratchDir } from '../support/files';

const PROXY = 'http://127.0.0.1:8484';
const agents: Agent[] = Object.values(AGENTS);

describe('docs/agents.md', () => {
  const page = readFileSync(join(ROOT, 'docs', 'agents.md'), 'utf8');
  const blocks = [...page.matchAll(/^```(\w*)\n(.*?)\n```$/gms)];
  const blocksIn = (language: string) =>
    blocks.filter((block) => block[1] === language).map((block) => block[2]!);

  test('gives the recipes that are run, and no others', () => {
    vi.stubEnv('OPENCLAW_CONFIG_PATH', join(scratchDir(), 'none.json'));
    const target = { ...recipeTarget(PROXY, { context: 65_536 }), folder: 'FOLDER' };
    const commands = agents.map((agent) => `# ${agent.name}\n${recipeCommand(agent, agent.recipe(target))}`);
    expect(blocksIn('sh').at(-1)).toBe(commands.join('\n'));
    expect(blocksIn('json').map((text) => JSON.parse(text))).toEqual([copilotSettings(target)]);
  });

  test('gives the versions that are run', () => {
    const unpadded = page.replace(/ +/g, ' ');
    for (const { name, programs, version, route } of agents)
      expect(unpadded).toContain(`| ${name} | \`${programs[0]}\` | ${version} | \`${route}\` |`);
    const { devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    for (const sdk of ['openai', '@anthropic-ai/sdk', 'ai', '@ai-sdk/openai-compatible'])
      expect(blocksIn('ts').join()).toContain(` ${sdk} ${devDependencies[sdk]}`);
  });
});

test.each(['qwen3:8b', 'unsloth/Qwen3-GGUF:Q4_K_M', '/models/My Model (2).gguf', 'C:\\models\\通义.gguf'])(
  'the model %s is named as it is',
  (model) => expect(recipeTarget(PROXY, { model }).model).toBe(model),
);

test.each(['--yolo', '{file:notes.txt}', 'a\nb', '$(date)', 'it’s', ''])(
  'the model %j is left for the user to fill in',
  (model) => expect(recipeTarget(PROXY, { model }).model).toBe('MODEL'),
);

test('sh reads every value back as it was', () => {
  const text = `it's "$HOME" \`date\` \\ * ~ ; {a,b}`;
  const print = 'console.log(JSON.stringify([process.env.VALUE, ...process.argv.slice(1)]))';
  const line = commandLine(
    { env: { VALUE: text }, command: [process.execPath, '-e', print, text, ''] },
    'sh',
  );
  expect(JSON.parse(execFileSync('sh', ['-c', line], { encoding: 'utf8' }))).toEqual([text, text, '']);
});

test('PowerShell gets its own syntax', () => {
  const recipe = { env: { VALUE: `it's "$x"` }, command: ['agent', '--model', 'a,b.gguf'] };
  expect(commandLine(recipe, 'powershell')).toBe(`$env:VALUE='it''s "$x"'; agent --model 'a,b.gguf'`);
});

test('PowerShell is told to call a program that needs quotes', () => {
  expect(commandLine({ command: ['C:\\My Tools\\x.cmd', 'run'] }, 'powershell')).toBe(
    "& 'C:\\My Tools\\x.cmd' run",
  );
});

test.each([
  ['/opt/bin/claude', 'Claude Code'],
  ['C:\\npm\\kilocode.CMD', 'Kilo'],
  ['pip', undefined],
  ['pi.py', undefined],
])('the command %s is %s', (program, name) => expect(agentOf(program)?.name).toBe(name));

test.each(agents)('$name gets no key in its arguments or its file', (agent) => {
  const { args, file } = agent.recipe({ ...recipeTarget(PROXY), apiKey: 'sesame' });
  expect(JSON.stringify([args, file])).not.toContain('sesame');
});
