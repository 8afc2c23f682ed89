import { DIALECTS } from '../../dialects/registry';
import { pathLabel, rawOffset } from '../../dialects/values';
import { quote } from '../../base/quote';
import type { DraftFinding, Rule, RuleContext } from '../rule';
import { textArguments, type TextArgument } from '../values/shape/arguments';
import { isInFence, parsedMessage } from '../../turn/calls';
import { offeredTools } from '../../turn/dialect-choice';
import { atText } from '../causes/choice';
import { parseRequest } from '../../apis/conversation';
import { asObject } from '../../base/json';
import { forbidsCalls, lostAttempt } from './call-attempts';
import { whyNotSound } from './call-problems';

interface Leak {
  marker: string;
  at: number;
}

const SPECIAL_TOKEN = String.raw`<\|[\w"-]{1,40}\|>|<\/?｜[^｜<>\n]{1,40}｜[\w]{0,20}>?|\]<\]minimax\[>\[`;
/** Closers that families share with their arguments' tags. */
const TAG_CLOSERS = ['</parameter>', '</function>', '</invoke>', '</arg_value>', '</arg_key>'];
/** What templates put around a tool's result, which is never the model's to write. */
const RESULT_MARKER =
  /<\/?(?:\w+[:_])?(?:tool|function)[_-](?:response|result|output)s?(?: \w+="[^"<>\n]{0,100}"){0,3}\|?>|\[\/?TOOL_RESULTS\]/gi;
/** A call's or a result's tag that opens a line, and has lost one of its brackets. */
const TAG_NAME = String.raw`\/?(?:tool|function)_(?:call|response|result|output)s?`;
const BROKEN_MARKER = new RegExp(
  String.raw`(?<=^[ \t]{0,8})(?:<${TAG_NAME}\b(?![^<>{\n]{0,300}>)|${TAG_NAME}>)`,
  'gim',
);
const MAX_MARKERS = 500;

function markerPattern(): RegExp {
  const listed = DIALECTS.flatMap(({ calls, reasoning, endOfTurn }) => [
    ...calls.openers,
    ...calls.markers,
    ...endOfTurn,
    reasoning.open,
    reasoning.close,
  ]);
  const distinct = [...new Set([...listed, ...TAG_CLOSERS].map((marker) => marker.trim()))].filter((marker) =>
    /^<\|?\/?[\w:]+\|>$|^<\|\w+>|^<\/[\w:]+>$|^<[\w:]*(?:tool_call|think|eos)>$|^\[\/?[A-Z_]{4,}\]$|^\[e~\[$/.test(
      marker,
    ),
  );
  const escaped = distinct.map((marker) => marker.replace(/[|[\]/]/g, String.raw`\$&`));
  return new RegExp([SPECIAL_TOKEN, ...escaped].join('|'), 'g');
}

let pattern: RegExp | undefined;

/** An XML tag with its partner is markup, whoever wrote it. */
function hasPartner(text: string, { marker, at }: Leak): boolean {
  const [, closes, name] = /^<(\/?)([\w:]+)>$/.exec(marker) ?? [];
  if (name === undefined) return false;
  if (!closes) return text.includes(`</${name}>`, at);
  const before = text.slice(0, at);
  return before.split(new RegExp(`<${name}[\\s=>]`)).length > before.split(marker).length;
}

function isQuoted(text: string, { marker, at }: Leak): boolean {
  const line = text.slice(Math.max(0, at - 400), at).replace(/^[^]*\n/, '');
  const rest = text.slice(at + marker.length, at + marker.length + 400).replace(/\n[^]*$/, '');
  return ['`', '"', "'"].some((mark) => line.split(mark).length % 2 === 0 && rest.includes(mark));
}

/** The markers in a text, without those that it only talks about. */
function* leaksIn(text: string): Generator<Leak> {
  let count = 0;
  for (const match of text.matchAll((pattern ??= markerPattern()))) {
    const leak = { marker: match[0], at: match.index };
    if (++count > MAX_MARKERS) return;
    if (!isQuoted(text, leak) && !hasPartner(text, leak)) yield leak;
  }
}

const NEXT_TAG = /^\s*(?:$|<\/?(?:parameter|function|invoke|arg_|tool_call|｜|\|))/;

/** A marker that the user or a file has brought up is a subject, as when an agent works on a chat template. */
function isSubject({ evidence }: RuleContext, marker: string): boolean {
  if (evidence.reply.raw) return false;
  const { conversation } = parseRequest(evidence.meantRequest);
  return conversation.some(
    (said) =>
      (said.kind === 'result' || (said.kind === 'text' && said.role === 'user')) &&
      said.text.includes(marker),
  );
}

function inValue(context: RuleContext, { value, role }: TextArgument): Leak | undefined {
  const free = role === 'text' || role === 'pattern' || role === 'command';
  for (const leak of leaksIn(value.text)) {
    // A prompt or a chat template, which is made of markers.
    if (free && /^\s*$|[%}]\}$/.test(value.text.slice(0, leak.at))) return undefined;
    // Free text can hold anything, so there a marker counts only where the value should have ended.
    const ends = NEXT_TAG.test(value.text.slice(leak.at + leak.marker.length));
    if ((!free || ends) && !isSubject(context, leak.marker)) return leak;
  }
  return undefined;
}

const ARGUMENT_TAG = /<(?:parameter=|parameter name="|arg_key>)([\w.-]+)(?:"?>|<\/arg_key>)/g;

/** The tag of an argument that the call lacks: a closing tag was missing, and the parser read on. */
function swallowedTag({ turn, evidence }: RuleContext, { value, callIndex }: TextArgument): Leak | undefined {
  const call = turn.calls[callIndex];
  if (call === undefined || call.problems.length > 0) return undefined;
  const parameters = asObject(parseRequest(evidence.meantRequest).tools?.get(call.name)?.schema?.properties);
  const tag = [...value.text.matchAll(ARGUMENT_TAG)].at(-1);
  const key = tag?.[1] ?? '';
  if (
    !tag ||
    Object.hasOwn(call.arguments, key) ||
    /<\/(?:parameter|arg_value)>/.test(value.text.slice(tag.index))
  )
    return undefined;
  const isArgument = parameters ? Object.hasOwn(parameters, key) : value.text[tag.index - 1] === '\n';
  return isArgument ? { marker: tag[0], at: tag.index } : undefined;
}

function* inCalls(context: RuleContext): Generator<DraftFinding> {
  for (const [index, { name, nameRange, arguments: members }] of context.turn.calls.entries()) {
    for (const text of [name, ...Object.keys(members)].filter((word) => /[<[]/.test(word))) {
      const [leak] = leaksIn(text);
      if (leak)
        yield {
          severity: 'error',
          kind: 'in-name',
          statement: `The ${text === name ? "tool's" : "argument's"} name ${quote(text)} holds the marker ${quote(leak.marker)}`,
          call: index,
          range: nameRange,
        };
    }
  }
  for (const argument of textArguments(context)) {
    const { value, callIndex } = argument;
    const leak = value.closed ? (inValue(context, argument) ?? swallowedTag(context, argument)) : undefined;
    if (leak === undefined) continue;
    const range = { start: rawOffset(value, leak.at), end: rawOffset(value, leak.at + leak.marker.length) };
    yield {
      ...atText(context, range),
      severity: 'error',
      kind: 'in-value',
      statement: `${quote(pathLabel(value.path))} holds the marker ${quote(leak.marker)}`,
      call: callIndex,
      argument: pathLabel(value.path),
      emitted: value.text,
      meant: value.text.slice(0, leak.at) || null,
    };
  }
}

/** With no parsed message the answer is the model's own text, which ends in the token that ends its turn. */
function endsTurn({ turn }: RuleContext, answer: string, { marker, at }: Leak): boolean {
  const isLast = answer.slice(at).trimEnd() === marker;
  const { tokens, server } = turn;
  return (
    isLast &&
    (marker === server?.eosToken ||
      DIALECTS.some(({ endOfTurn }) => endOfTurn.includes(marker)) ||
      (tokens.count > 0 && tokens.at(tokens.count - 1).piece === marker))
  );
}

/** A leaked marker touches its neighbours. One that a sentence names has a word and a space before it. */
function isInSentence(answer: string, { marker, at }: Leak): boolean {
  const after = answer.slice(at + marker.length, at + marker.length + 4);
  return /[a-z],? $/i.test(answer.slice(Math.max(0, at - 3), at)) && /^(?:,? [a-z]|[.?](?:\s|$))/.test(after);
}

/** A parser must take out what frames a sound turn. A stray marker may be the model's own doing. */
function parserShouldDrop(context: RuleContext, answer: string, leak: Leak): boolean {
  const { calls, message } = context.turn;
  if (/think/i.test(leak.marker)) return !message?.reasoning && answer.split(leak.marker).length === 2;
  if (calls.length === 0) return endsTurn(context, answer, leak);
  return !forbidsCalls(context) && calls.every((call) => whyNotSound(context, call) === undefined);
}

const ABOUT_MARKER = {
  'in-answer': '',
  'result-marker': ", which belongs to a tool's result",
  'broken-marker': ', which has lost a bracket',
};

function* inAnswer(context: RuleContext): Generator<DraftFinding> {
  const { turn, evidence } = context;
  const parsed = parsedMessage(context);
  const spans = turn.spans.filter(({ kind }) => kind === 'content');
  const answer = parsed?.content ?? spans.map(({ start, end }) => turn.text.slice(start, end)).join('\n');
  // Such a server leaves reasoning in the answer, and a client with no tools reads calls from it.
  const keepsReasoning =
    turn.settings.reasoning_format === 'none' || turn.settings.reasoning_in_content === true;
  const readsCalls =
    turn.calls.length > 0 &&
    evidence.requestBody !== undefined &&
    parseRequest(evidence.meantRequest).tools === null;
  if (turn.end === null || readsCalls || (parsed === null && evidence.reply.raw)) return;
  // With no parser at work, the markers of a family that is not known are where they belong.
  if (parsed === null && lostAttempt(context, 'content')?.sign === 'marker') return;
  const tagsLike = (tag: RegExp): Leak[] =>
    [...answer.matchAll(tag)]
      .slice(0, MAX_MARKERS)
      .map((match) => ({ marker: match[0], at: match.index }))
      .filter((leak) => offeredTools(evidence)?.size !== 0 && !isQuoted(answer, leak));
  const results = tagsLike(RESULT_MARKER);
  // A reply that was cut off may end in the middle of a sound tag.
  const broken = parsed?.finishReason === 'length' ? [] : tagsLike(BROKEN_MARKER);
  for (const leak of [...leaksIn(answer), ...results, ...broken]) {
    const { marker, at } = leak;
    const thinking = /think/i.test(marker);
    if (thinking && (keepsReasoning || parsed === null || parsed.finishReason === 'length')) continue;
    if (parsed === null && endsTurn(context, answer, leak)) continue;
    if (isInFence(answer, at) || isSubject(context, marker) || isInSentence(answer, leak)) continue;
    const start = turn.text.indexOf(answer.slice(Math.max(0, at - 20), at + marker.length));
    const from = start === -1 ? turn.text.lastIndexOf(marker) : start + Math.min(at, 20);
    const call = turn.calls.findIndex((own) => own.start <= from + marker.length + 2 && from < own.end);
    const kind = broken.includes(leak)
      ? 'broken-marker'
      : results.includes(leak)
        ? 'result-marker'
        : 'in-answer';
    yield {
      severity: 'warning',
      cause: kind === 'in-answer' && parsed && parserShouldDrop(context, answer, leak) ? 'parser' : 'unknown',
      kind,
      statement: `The answer holds the marker ${quote(marker)}${ABOUT_MARKER[kind]}`,
      range: from === -1 ? null : { start: from, end: from + marker.length },
      call: call === -1 ? null : call,
    };
    return;
  }
}

/** Servers differ on a closing marker that comes twice: some skip it, and some put it in the answer. */
function* doubled({ turn, reading }: RuleContext): Generator<DraftFinding> {
  const closer = reading.dialect?.calls.layout.after.trim() ?? '';
  const at = closer.length > 3 ? turn.text.indexOf(closer + closer, turn.calls.at(-1)?.end ?? 0) : -1;
  if (at === -1) return;
  const start = at + closer.length;
  yield {
    severity: 'note',
    kind: 'doubled',
    statement: `${quote(closer)} comes twice, and some servers put the second in the answer`,
    range: { start, end: start + closer.length },
  };
}

export const leakedMarker: Rule = {
  id: 'leaked-marker',
  title: 'A marker leaked into the text',
  advice: ['other-build', 'reasoning-parser', 'own-template'],
  adviceByKind: {
    'result-marker': ['own-template', 'better-model'],
    'broken-marker': ['own-template', 'other-build', 'better-model'],
  },
  consequences: ['schema-violation', 'unknown-tool'],
  *check(context) {
    yield* inCalls(context);
    yield* inAnswer(context);
    yield* doubled(context);
  },
};
