/** Writes calls as each family's models do, with no help from src/, and notes where each part lands. */
export interface Written {
  name: string;
  arguments: Record<string, unknown>;
}

export class Page {
  text = '';
  readonly parts: { kind: string; start: number; end: number }[] = [];

  add(text: string): this {
    this.text += text;
    return this;
  }

  mark(kind: string, text: string): this {
    if (text !== '') this.parts.push({ kind, start: this.text.length, end: this.text.length + text.length });
    return this.add(text);
  }

  each<Item>(items: Item[], between: string, write: (item: Item, index: number) => void): this {
    items.forEach((item, index) => {
      if (index > 0) this.add(between);
      write(item, index);
    });
    return this;
  }

  nested(
    value: unknown,
    style = JSON_STYLE,
    brackets = '{}',
    sign = style.colon,
    keyQuote = style.keyQuote,
  ): this {
    if (typeof value === 'string')
      return this.add(style.quote).mark('value', style.escape(value)).add(style.quote);
    if (typeof value !== 'object' || value === null) return this.mark('value', style.literal(value));
    if (Array.isArray(value))
      return this.add('[')
        .each(value, style.comma, (item) => this.nested(item, style))
        .add(']');
    return this.add(brackets[0]!)
      .each(Object.entries(value), style.comma, ([key, item]) =>
        this.add(keyQuote)
          .mark('key', key)
          .add(keyQuote + sign)
          .nested(item, style),
      )
      .add(brackets[1]!);
  }

  tags(
    call: Written,
    open: string,
    middle: (isString: boolean, value: unknown) => string,
    close: string,
  ): this {
    return this.each(Object.entries(call.arguments), '', ([key, value]) => {
      const isString = typeof value === 'string';
      this.add(open).mark('key', key).add(middle(isString, value));
      this.mark('value', isString ? value : JSON.stringify(value)).add(close);
    });
  }

  envelope(call: Written, argumentsKey = 'arguments', before = '"name"', after = ''): this {
    return this.add(`{${before}: "`)
      .mark('name', call.name)
      .add(`", "${argumentsKey}": `)
      .nested(call.arguments)
      .add(`${after}}`);
  }
}

const JSON_STYLE = {
  quote: '"',
  keyQuote: '"',
  colon: ': ',
  comma: ', ',
  escape: (text: string) => JSON.stringify(text).slice(1, -1).replaceAll('é', '\\u00e9'),
  literal: (value: unknown) => String(value),
};
const GEMMA_STYLE = {
  ...JSON_STYLE,
  quote: '<|"|>',
  keyQuote: '',
  colon: ':',
  comma: ',',
  escape: (text: string) => text,
};
const PYTHON_STYLE = {
  ...JSON_STYLE,
  quote: "'",
  escape: (text: string) => text.replace(/[\\']/g, '\\$&').replaceAll('\n', '\\n').replaceAll('é', '\\xe9'),
  literal: (value: unknown) =>
    ({ true: 'True', false: 'False', null: 'None' })[String(value)] ?? String(value),
};

interface Family {
  /** Before the first call, between two, and after the last. */
  around: [string, string, string];
  call(page: Page, call: Written, index: number): unknown;
  end: string;
  think?: [string, string];
}

const M3 = ']<]minimax[>[';

function elements(page: Page, value: unknown): Page {
  if (typeof value !== 'object' || value === null) return page.mark('value', String(value));
  return page.each(Object.entries(value), '', ([key, member]) => {
    if (Array.isArray(value)) elements(page.add(`${M3}<item>`), member).add(`${M3}</item>`);
    else elements(page.add(`${M3}<`).mark('key', key).add('>'), member).add(`${M3}</${key}>`);
  });
}

const typeOf = (value: unknown) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);

const hunyuan = (tail: string): Family => ({
  around: [`<tool_calls${tail}>\n`, '\n', `\n</tool_calls${tail}>`],
  call: (page, call) =>
    page
      .add(`<tool_call${tail}>`)
      .mark('name', call.name)
      .add(`<tool_sep${tail}>\n`)
      .tags(call, `<arg_key${tail}>`, () => `</arg_key${tail}>\n<arg_value${tail}>`, `</arg_value${tail}>\n`)
      .add(`</tool_call${tail}>`),
  end: `<｜hy_eos${tail}｜>`,
  think: [`<think${tail}>`, `</think${tail}>`],
});

const DEEPSEEK_END = '<｜end▁of▁sentence｜>';

const dsml = (prefix: string, section: string, end = DEEPSEEK_END): Family => ({
  around: [`<${prefix}${section}>\n`, '\n', `\n</${prefix}${section}>`],
  call: (page, call) =>
    page
      .add(`<${prefix}invoke name="`)
      .mark('name', call.name)
      .add('">\n')
      .tags(
        call,
        `<${prefix}parameter name="`,
        (isString) => `" string="${isString}">`,
        `</${prefix}parameter>\n`,
      )
      .add(`</${prefix}invoke>`),
  end,
});

const MISTRAL = { end: '</s>', think: ['[THINK]', '[/THINK]'] as [string, string] };

export const FAMILIES: Record<string, Family> = {
  'kimi-k2': {
    around: ['<|tool_calls_section_begin|>', '', '<|tool_calls_section_end|>'],
    call: (page, call, index) =>
      page
        .add('<|tool_call_begin|>functions.')
        .mark('name', call.name)
        .add(`:${index}<|tool_call_argument_begin|>`)
        .nested(call.arguments)
        .add('<|tool_call_end|>'),
    end: '<|im_end|>',
  },
  hermes: {
    around: ['', '\n', ''],
    call: (page, call) => page.add('<tool_call>\n').envelope(call).add('\n</tool_call>'),
    end: '<|im_end|>',
  },
  'qwen3-xml': {
    around: ['', '\n', ''],
    call: (page, call) =>
      page
        .add('<tool_call>\n<function=')
        .mark('name', call.name)
        .add('>\n')
        .tags(call, '<parameter=', () => '>\n', '\n</parameter>\n')
        .add('</function>\n</tool_call>'),
    end: '<|im_end|>',
  },
  glm: {
    around: ['', '\n', ''],
    call: (page, call) =>
      page
        .add('<tool_call>')
        .mark('name', call.name)
        .add('\n')
        .tags(call, '<arg_key>', () => '</arg_key>\n<arg_value>', '</arg_value>\n')
        .add('</tool_call>'),
    end: '<|observation|>',
  },
  'deepseek-r1': {
    around: ['<｜tool▁calls▁begin｜>', '\n', '<｜tool▁calls▁end｜>'],
    call: (page, call) =>
      page
        .add('<｜tool▁call▁begin｜>function<｜tool▁sep｜>')
        .mark('name', call.name)
        .add('\n```json\n')
        .nested(call.arguments)
        .add('\n```<｜tool▁call▁end｜>'),
    end: DEEPSEEK_END,
  },
  'deepseek-v3.1': {
    around: ['<｜tool▁calls▁begin｜>', '', '<｜tool▁calls▁end｜>'],
    call: (page, call) =>
      page
        .add('<｜tool▁call▁begin｜>')
        .mark('name', call.name)
        .add('<｜tool▁sep｜>')
        .nested(call.arguments)
        .add('<｜tool▁call▁end｜>'),
    end: DEEPSEEK_END,
  },
  'deepseek-dsml': dsml('｜DSML｜', 'tool_calls'),
  llama3: {
    around: ['', '; ', ''],
    call: (page, call) => page.envelope(call, 'parameters'),
    end: '<|eot_id|>',
  },
  'mistral-nemo': {
    around: ['[TOOL_CALLS][', ', ', ']'],
    call: (page, call, index) => page.envelope(call, 'arguments', '"name"', `, "id": "abcdefgh${index}"`),
    ...MISTRAL,
  },
  'mistral-args': {
    around: ['', '', ''],
    call: (page, call) =>
      page.add('[TOOL_CALLS]').mark('name', call.name).add('[ARGS]').nested(call.arguments),
    ...MISTRAL,
  },
  harmony: {
    around: ['', '<|call|><|start|>assistant', ''],
    call: (page, call) =>
      page
        .add('<|channel|>commentary to=functions.')
        .mark('name', call.name)
        .add(' <|constrain|>json<|message|>')
        .nested(call.arguments),
    end: '<|call|>',
    think: ['<|channel|>analysis<|message|>', '<|end|><|start|>assistant'],
  },
  'minimax-m2': {
    around: ['<minimax:tool_call>\n', '\n', '\n</minimax:tool_call>'],
    call: (page, call) =>
      page
        .add('<invoke name="')
        .mark('name', call.name)
        .add('">\n')
        .tags(call, '<parameter name="', () => '">', '</parameter>\n')
        .add('</invoke>'),
    end: '[e~[',
  },
  gemma4: {
    around: ['', '', ''],
    call: (page, call) =>
      page
        .add('<|tool_call>call:')
        .mark('name', call.name)
        .nested(call.arguments, GEMMA_STYLE)
        .add('<tool_call|>'),
    end: '<|tool_response>',
    think: ['<|channel>thought\n', '<channel|>'],
  },
  lfm2: {
    around: ['<|tool_call_start|>[', ', ', ']<|tool_call_end|>'],
    call: (page, call) => page.mark('name', call.name).nested(call.arguments, PYTHON_STYLE, '()', '=', ''),
    end: '<|im_end|>',
  },
  'seed-oss': {
    around: ['', '\n', ''],
    call: (page, call) =>
      page
        .add('<seed:tool_call>\n<function=')
        .mark('name', call.name)
        .add('>\n')
        .tags(call, '<parameter=', () => '>', '</parameter>\n')
        .add('</function>\n</seed:tool_call>'),
    end: '<seed:eos>',
    think: ['<seed:think>', '</seed:think>'],
  },
  'command-r7b': {
    around: ['<|START_ACTION|>[\n    ', ',\n    ', '\n]<|END_ACTION|>'],
    call: (page, call, index) => page.envelope(call, 'parameters', `"tool_call_id": "${index}", "tool_name"`),
    end: '<|END_OF_TURN_TOKEN|>',
    think: ['<|START_THINKING|>', '<|END_THINKING|>'],
  },
  granite: {
    around: ['<|tool_call|>[', ', ', ']'],
    call: (page, call) => page.envelope(call),
    end: '<|end_of_text|>',
  },
  'minimax-m3': {
    around: [`${M3}<tool_call>\n`, '\n', `\n${M3}</tool_call>`],
    call: (page, call) =>
      elements(page.add(`${M3}<invoke name="`).mark('name', call.name).add('">'), call.arguments).add(
        `${M3}</invoke>`,
      ),
    end: '[e~[',
    think: ['<mm:think>', '</mm:think>'],
  },
  'kimi-k3': {
    around: ['<|open|>tools<|sep|>', '', '<|close|>tools<|sep|>'],
    call: (page, call, index) =>
      page
        .add('<|open|>call tool="')
        .mark('name', call.name)
        .add(`" index="${index + 1}"<|sep|>`)
        .tags(
          call,
          '<|open|>argument key="',
          (_, value) => `" type="${typeOf(value)}"<|sep|>`,
          '<|close|>argument<|sep|>',
        )
        .add('<|close|>call<|sep|>'),
    end: '<|close|>message<|sep|><|end_of_msg|>',
    think: ['<|open|>think<|sep|>', '<|close|>think<|sep|>'],
  },
  'deepseek-v4.1': dsml('｜DSML｜ ', 'calls'),
  'gigachat-3.5': dsml('｜GCML｜', 'tool_calls', '</s>'),
  hunyuan: hunyuan(':opensource'),
  'hunyuan-preview': hunyuan(''),
  llama4: {
    around: ['<|python_start|>[', ', ', ']<|python_end|>'],
    call: (page, call) => page.mark('name', call.name).nested(call.arguments, PYTHON_STYLE, '()', '=', ''),
    end: '<|eot|>',
  },
  functiongemma: {
    around: ['', '', ''],
    call: (page, call) =>
      page
        .add('<start_function_call>call:')
        .mark('name', call.name)
        .nested(call.arguments, { ...GEMMA_STYLE, quote: '<escape>' })
        .add('<end_function_call>'),
    end: '<start_function_response>',
  },
  apertus: {
    around: ['<|tools_prefix|>[', ', ', ']<|tools_suffix|>'],
    call: (page, call) => page.add('{"').mark('name', call.name).add('": ').nested(call.arguments).add('}'),
    end: '<|assistant_end|>',
    think: ['<|inner_prefix|>', '<|inner_suffix|>'],
  },
  gigachat: {
    around: ['', '', ''],
    call: (page, call) => page.add('<|function_call|>').envelope(call),
    end: '</s>',
  },
  internlm: {
    around: ['', '', ''],
    call: (page, call) =>
      page.add('<|action_start|><|plugin|>').envelope(call, 'parameters').add('<|action_end|>'),
    end: '<|im_end|>',
  },
  jamba: {
    around: ['<tool_calls>[', ', ', ']</tool_calls>'],
    call: (page, call) => page.envelope(call),
    end: '<|eom|>',
  },
  longcat: {
    around: ['', '\n', ''],
    call: (page, call) => page.add('<longcat_tool_call>\n').envelope(call).add('\n</longcat_tool_call>'),
    end: '</longcat_s>',
    think: ['<longcat_think>', '</longcat_think>'],
  },
  'longcat-tags': {
    around: ['', '\n', ''],
    call: (page, call) =>
      page
        .add('<longcat_tool_call>')
        .mark('name', call.name)
        .add('\n')
        .tags(
          call,
          '<longcat_arg_key>',
          () => '</longcat_arg_key>\n<longcat_arg_value>',
          '</longcat_arg_value>\n',
        )
        .add('</longcat_tool_call>'),
    end: '</longcat_s>',
    think: ['<longcat_think>', '</longcat_think>'],
  },
  functionary: {
    around: ['', '', ''],
    call: (page, call) =>
      page.add('<function=').mark('name', call.name).add('>').nested(call.arguments).add('</function>'),
    end: '<|eom_id|>',
  },
  'command-r-plus': {
    around: ['Action:\n```json\n[\n    ', ',\n    ', '\n]```'],
    call: (page, call) => page.envelope(call, 'parameters', '"tool_name"'),
    end: '<|END_OF_TURN_TOKEN|>',
  },
  nemotron: {
    around: ['<TOOLCALL>[', ', ', ']</TOOLCALL>'],
    call: (page, call) => page.envelope(call),
    end: '<SPECIAL_12>',
  },
};

export function render(id: string, calls: Written[], reasoning = ''): Page {
  const { around, call, think = ['<think>', '</think>'] } = FAMILIES[id]!;
  const page = new Page();
  if (reasoning !== '') page.add(think[0]).mark('reasoning', reasoning).add(think[1]);
  return page
    .add(around[0])
    .each(calls, around[1], (one, index) => call(page, one, index))
    .add(around[2]);
}
