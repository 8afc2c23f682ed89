import { THINK, type Dialect } from '../dialect';
import { ENVELOPE_START, jsonEnvelope } from '../syntax/json-envelope';
import { scanPythonCall } from '../syntax/pythonic';

/** Before a built-in tool, and with some models before any call. */
const PYTHON_TAG = '<|python_tag|>';

const json = jsonEnvelope({
  open: [],
  close: [],
  unmarked: { '{': '' },
  nameKey: 'name',
  argumentsKey: 'parameters',
  between: '; ',
});

export const llama3: Dialect = {
  id: 'llama3',
  chatFormat: /^Llama 3\.x/,
  template: /\{"name": function name, "parameters"|<\|start_header_id\|>[^]{0,2000}?"parameters": ['{]/,
  signature: /<\|python_tag\|>\s*(?:\{|[\w.]+\.call\()/,
  bareCall: new RegExp(ENVELOPE_START.source.replace('arguments|', '')),
  bareModels: /llama.?[34]/i,
  reasoning: THINK,
  endOfTurn: ['<|eot_id|>', '<|eom_id|>'],
  calls: {
    ...json,
    openers: [PYTHON_TAG],
    *beginsCall(state, opener) {
      if (opener !== PYTHON_TAG) return yield* json.beginsCall(state, opener);
      return (yield* state.cursor.lookAhead(/^\s*(?:\{|[\w.]+\.call\()/, opener.length)) !== null;
    },
    *scan(state, opener, resume) {
      if (opener === PYTHON_TAG) {
        state.take(opener.length, 'marker');
        yield* state.skipSpace('marker');
      }
      if ((yield* state.cursor.peek()) === '{') yield* json.scan(state, '{', resume);
      else if (yield* state.cursor.lookAhead(/^[\w.]+\.call\(/)) {
        yield* scanPythonCall(state, '.call');
        state.closeCall();
      }
    },
  },
};
