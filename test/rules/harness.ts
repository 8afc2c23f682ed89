import { analyseRecords } from '../../src/analysis/analyse';
import { END, requestRecord, responseWith, toolOf } from '../support/turns';

export const BASH = toolOf(
  'bash',
  { command: { type: 'string' }, timeout: { type: 'integer' } },
  { required: ['command'] },
);

export function hermesCall(name, args) {
  return `<tool_call>\n{"name": "${name}", "arguments": ${typeof args === 'string' ? args : JSON.stringify(args)}}\n</tool_call>`;
}

export function delivered(name, args, id = 'c1') {
  return {
    id,
    type: 'function',
    function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  };
}

export function chunk(delta, finishReason = null) {
  return { choices: [{ index: 0, finish_reason: finishReason, delta }] };
}

/** A turn from whichever parts are given: the request, the model's own text, the parsed message, or raw frames. */
export function turnOf({ request, raw, message, finish, frames = [], records = [], end = END }, options) {
  const whole = message
    ? [responseWith(message, finish ?? (message.tool_calls ? 'tool_calls' : 'stop'))]
    : [];
  return analyseRecords(
    [
      ...(request ? [requestRecord({ messages: [], ...request })] : []),
      ...records,
      ...[...whole, ...frames].map((json) => ({ type: 'frame', json })),
      ...(raw ? [{ type: 'text', text: raw }] : []),
      ...(end ? [end] : []),
    ],
    options,
  );
}

/** Such as `error invalid-json`, with `> ` before a consequence. */
export function outline(parts, options) {
  return turnOf(parts, options).findings.map(
    ({ severity, rule, under }) => `${under ? '> ' : ''}${severity} ${rule}`,
  );
}
