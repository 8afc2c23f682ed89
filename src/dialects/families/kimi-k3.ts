import type { Dialect } from '../dialect';
import { tagged } from '../syntax/tagged';

const SEP = '<|sep|>';

function block(name: string): { open: string; close: string } {
  return { open: `<|open|>${name}${SEP}`, close: `<|close|>${name}${SEP}` };
}

const [RESPONSE, TOOLS] = [block('response'), block('tools')];

export const kimiK3: Dialect = {
  id: 'kimi-k3',
  template: /<\|end_of_msg\|>/,
  signature: /<\|open\|>call tool="/,
  hint: /<\|(?:open|close)\|>(?:think|response|tools)<\|sep\|>/,
  reasoning: block('think'),
  content: RESPONSE,
  endOfTurn: [block('message').close, '<|end_of_msg|>'],
  calls: tagged({
    wrapper: { open: [TOOLS.open], close: [TOOLS.close], shared: true },
    call: {
      open: '<|open|>call tool="',
      nameEnd: '"',
      attributes: { write: (index) => ` index="${index + 1}"`, end: SEP },
      close: block('call').close,
    },
    key: { open: '<|open|>argument key="', end: `"${SEP}`, typedEnd: (type) => `" type="${type}"${SEP}` },
    value: { close: block('argument').close },
    json: { open: `<|open|>json type="object"${SEP}`, close: block('json').close },
    layout: '',
    markers: [RESPONSE.open, RESPONSE.close],
  }),
};
