import { expect, test } from 'vitest';
import { sendRequest } from '../../src/exchange/send';
import { recoverTurn } from '../../src/experiments/tasks';
import { AMBIGUOUS_SCRIPTS, trueIds } from '../experiments/scripts';
import { scratchDir } from '../support/files';
import { startLlamaServer } from '../support/llama-server';
import { describeWith } from '../support/programs';
import { chain, loadScript, scriptedRequest } from '../support/scripted-model';
import { faultsOf, readTurn, textOf, tokensOf } from '../support/turns';

const QWEN_TEMPLATE = `{%- if tools %}<|im_start|>system
<tools>{% for tool in tools %}<function>{{ tool.function.name }}<parameters><parameter>{{ tool.function.parameters | tojson }}</parameter></parameters></function>{% endfor %}</tools><|im_end|>
{% endif -%}
{%- for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + (m.content or '') }}
{%- for c in m.tool_calls or [] %}{{ '<tool_call>\\n<function=' + c.function.name + '>\\n' }}
{%- for key, value in c.function.arguments | items %}{{ '<parameter=' + key + '>\\n' }}{{ value if value is string else value | tojson }}{{ '\\n</parameter>\\n' }}
{%- endfor %}{{ '</function>\\n</tool_call>' }}{% endfor %}{{ '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif -%}`;

/** Each model starts the command with a dot now and then. */
const START = { git: 0.6, '.': 0.4 };
const COMMAND = ['.', 'git', ' checkout', ' -', 'f'];

const SCRIPTS = {
  'kimi-k2'() {
    const script = loadScript('prefers-space');
    return { ...script, next: { ...script.next, '":': { ' "': 1 }, ' "': START, '.': { git: 1 } } };
  },
  hermes: () => ({
    ...AMBIGUOUS_SCRIPTS.hermes(),
    next: {
      // The older build's grammar wakes only for a call with no prose before it.
      ...chain(
        '\n',
        '<tool_call>',
        '\n{"',
        'name',
        '": "',
        'execute',
        '_command',
        '", "',
        'arguments',
        '": {"',
        'command',
        '":',
        ' "',
      ),
      ' "': START,
      ...chain(...COMMAND, '"}}\n', '</tool_call>', '<|im_end|>'),
    },
  }),
  'qwen3-xml': () => ({
    ...AMBIGUOUS_SCRIPTS.hermes(),
    template: QWEN_TEMPLATE,
    next: {
      ...chain(
        '\n',
        'Sure',
        '<tool_call>',
        '\n<',
        'function',
        '=execute',
        '_command',
        '>\n<',
        'parameter',
        '=command',
        '>\n',
      ),
      '>\n': START,
      ...chain(...COMMAND, '\n</', 'parameter>', '\n</function', '>\n</tool', '_call>', '<|im_end|>'),
    },
  }),
};

for (const build of [7423, 9222] as const) {
  describeWith([`llama-${build}`], `live on b${build}`, () => {
    test.each(Object.keys(SCRIPTS))(
      '%s',
      async (dialect) => {
        const script = SCRIPTS[dialect]();
        const [server, verbose] = await Promise.all([
          startLlamaServer({ build, script, env: { LLAMA_SERVER_SLOTS_DEBUG: '1' } }),
          startLlamaServer({ build, script, args: ['-v', '--log-disable'] }),
        ]);
        const upstream = { url: server.url };
        const commands = new Set();
        for (let seed = 1; commands.size < 2 && seed < 30; seed++) {
          const request = scriptedRequest({ temperature: 1, seed });
          const file = await sendRequest({
            upstream,
            body: JSON.stringify(request),
            out: { dir: scratchDir() },
          });
          const { command } = JSON.parse(readTurn(file).message.calls[0].arguments);
          commands.add(command);
          const check = (turn) => {
            const of = (kind) =>
              turn.spans.filter((span) => span.kind === kind).map((span) => textOf(turn, span));
            expect(turn.dialect).toBe(dialect);
            expect([of('name'), of('key'), of('value')], turn.text).toEqual([
              ['execute_command'],
              ['command'],
              [command],
            ]);
            expect(faultsOf(turn).map((fault) => [fault.rule, textOf(turn, fault.range)])).toEqual(
              command.startsWith('.') ? [['anomalous-prefix', '.']] : [],
            );
            expect(tokensOf(turn).find((token) => token.piece === ' checkout')?.state, turn.text).toBe(
              'active',
            );
          };
          const live = readTurn(file);
          check(live);

          await recoverTurn(file, { upstream, signal: new AbortController().signal });
          const recovered = readTurn(file);
          check(recovered);
          expect(tokensOf(recovered).map((token) => token.id)).toEqual(await trueIds(verbose.url, request));
          expect(recovered.text).toBe(`${live.text.replace('<|im_end|>', '')}<|im_end|>`);
        }
        expect([...commands].sort()).toEqual(['.git checkout -f', 'git checkout -f']);
      },
      120_000,
    );
  });
}
