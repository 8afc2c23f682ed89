import { THINK, type Dialect } from '../dialect';
import { jsonEnvelope } from '../syntax/json-envelope';
import { pythonic } from '../syntax/pythonic';

const [OPEN, CLOSE] = ['<|python_start|>', '<|python_end|>'];
const PYTHON_CALL = /^\s*\[?\s*(?:[\w.-]+\(|[\w.-]*\0)/;

const python = pythonic({ open: OPEN, close: CLOSE });
const json = jsonEnvelope({
  open: [],
  close: [],
  unmarked: { '{': '' },
  nameKey: 'name',
  argumentsKey: 'parameters',
  between: '',
});

/** The markers hold a list of Python calls, or JSON calls, or the prose that comes before those. */
const calls: Dialect['calls'] = {
  ...python,
  weakOpeners: ['[', '{'],
  beginsCall: (state, opener) => (opener === '{' ? json : python).beginsCall(state, opener),
  *scan(state, opener, resume) {
    if (opener === '{') yield* json.scan(state, opener, resume);
    else if (opener === OPEN && !(yield* state.cursor.lookAhead(PYTHON_CALL, opener.length)))
      state.take(opener.length, 'marker');
    else yield* python.scan(state, opener, resume);
  },
};

export const llama4: Dialect = {
  id: 'llama4',
  template: /<\|python_start\|>/,
  signature: /<\|python_start\|>\s*\[?\s*[\w.-]+\(|<\|python_(?:start|end)\|>\s*\{\s*"(?:name|type)"/,
  bareModels: /llama.?4/i,
  reasoning: THINK,
  endOfTurn: ['<|eot|>', '<|eom|>'],
  calls,
  // Meta's own template.
  variant: {
    when: /"parameters": /,
    calls: {
      ...calls,
      layout: { ...json.layout, before: OPEN + CLOSE },
      write: (call, emit) => json.write(call, emit),
    },
  },
};
