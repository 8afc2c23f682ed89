import { analyseRecords } from '../../src/analysis/analyse';
import { Transcript } from '../../src/storage/reading/transcript';

export const END = { type: 'end', reason: 'complete' };

export function readTurn(path, index = 0) {
  return Transcript.open(path, { follow: false }).turn(index);
}

export function tokensOf(turn) {
  return Array.from({ length: turn.tokens.count }, (_, index) => turn.tokens.detail(index));
}

export function faultsOf(turn) {
  return turn.findings.filter((finding) => finding.severity !== 'note');
}

export function textOf(turn, range) {
  return turn.text.slice(range.start, range.end);
}

export function requestRecord(body) {
  return { type: 'request', path: '/v1/chat/completions', body: JSON.stringify(body) };
}

export function toolOf(name, properties, extra = {}) {
  return {
    type: 'function',
    function: { name, description: '', parameters: { type: 'object', properties, ...extra } },
  };
}

export function responseWith(message, finishReason = 'tool_calls') {
  return { choices: [{ index: 0, finish_reason: finishReason, message: { role: 'assistant', ...message } }] };
}

/** A turn in which the server delivered one parsed call. */
export function parsedCallTurn(name, args, request = undefined) {
  const call = { id: 'c', type: 'function', function: { name, arguments: JSON.stringify(args) } };
  const frame = { type: 'frame', json: responseWith({ tool_calls: [call] }) };
  return analyseRecords([...(request ? [requestRecord(request)] : []), frame, END]);
}
