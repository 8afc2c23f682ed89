/** Harmony: each message has a header, and one whose header names a recipient is a call. */
import { quote } from '../../base/quote';
import { Markers } from '../cursor';
import { jsonWriter, type CallSyntax } from '../dialect';
import { scanCallEnd } from './call-end';
import { scanJsonArguments } from './json';

const [CHANNEL, MESSAGE, CONSTRAIN] = ['<|channel|>', '<|message|>', '<|constrain|>'];
export const NEXT_MESSAGE = '<|start|>assistant';
const ENDS = ['<|call|>', '<|end|>', '<|return|>'];
const CLOSERS = new Markers(ENDS);
const HEADER_STOPS = new Markers([MESSAGE, '{', '<|start|>', ...ENDS]);
const RECIPIENT = /(?<![\w.])to=(?<space>functions\.)?(?<name>[^\s<]*)/d;
const OUTER_MARKERS = [NEXT_MESSAGE, '<|start|>', MESSAGE, CONSTRAIN];

export const channelCalls: CallSyntax = {
  openers: [CHANNEL],
  weakOpeners: ['to='],
  // A header's words come in more than one order, and the parsed message does not say which.
  markers: [...OUTER_MARKERS, 'assistant', 'analysis', 'commentary', 'final', 'json', 'to=', 'functions.'],
  outerMarkers: OUTER_MARKERS,
  *beginsCall(state, opener) {
    if (opener !== CHANNEL && state.afterProse) return false;
    const header =
      opener === CHANNEL ? /^(?:analysis|commentary|final|\0)/ : /^(?:functions\.|[\w.-]+\s*<\|)/;
    return (yield* state.cursor.lookAhead(header, opener.length)) !== null;
  },
  *scan(state, _, resume) {
    const { cursor } = state;
    const { text: header, stop } = yield* cursor.peekUntil(HEADER_STOPS);
    const recipient = RECIPIENT.exec(header);
    const length = header.length + (stop === MESSAGE ? stop.length : 0);
    // Built-in tools such as `python` take plain text, and servers pass no call on for them.
    const isCall =
      recipient !== null &&
      (recipient.groups?.space !== undefined || (yield* cursor.peekPastSpace(length)) === '{');
    if (!isCall) {
      state.take(
        stop === MESSAGE ? length : (/^(?:<\|channel\|>|to=)\w*/.exec(header)?.[0].length ?? 1),
        'marker',
      );
      return;
    }
    const call = state.openCall();
    const [nameStart, nameEnd] = recipient.indices?.groups?.name ?? [0, 0];
    state.take(nameStart, 'marker');
    state.takeName(call, header.slice(nameStart, nameEnd));
    state.take(length - nameEnd, 'marker');
    if (stop !== null && call.name === '') state.problem('malformed', 'names no tool', call.start, call.end);
    if (header.split(CHANNEL).length > 2) {
      const at = call.start + header.lastIndexOf(CHANNEL);
      state.problem('malformed', `has a second ${quote(CHANNEL)} in its header`, at, at + CHANNEL.length);
    }
    if (stop !== MESSAGE && (yield* cursor.peek()) !== '')
      state.problem('malformed', `has no ${quote(MESSAGE)} after its header`);
    if (stop === MESSAGE || stop === '{') {
      yield* state.skipSpace('marker');
      call.closed = yield* scanJsonArguments(state, call);
    }
    yield* scanCallEnd(state, CLOSERS, resume, call.closed);
    state.closeCall();
  },
  layout: { before: '', between: `<|call|>${NEXT_MESSAGE}`, after: '' },
  write({ name }, emit) {
    emit(`${CHANNEL}commentary to=functions.`, false);
    emit(name, true);
    emit(` ${CONSTRAIN}json${MESSAGE}`, false);
    return jsonWriter(emit, '');
  },
};
