/** Where the reasoning or the answer differs between the model's text and the client's message. Whitespace is layout. */
import type { TextRange } from '../../dialects/types';
import type { TurnContext } from '../context';
import { asString } from '../../base/json';
import { quote } from '../../base/quote';
import type { ClientMessage } from '../../apis/message';
import type { AnalysedTurn, DeliveryDifference } from '../types';

type ProseKind = 'reasoning' | 'content';

const NAMES: Record<ProseKind, string> = { reasoning: 'reasoning', content: 'answer' };
const EXCERPT = 24;
const SPACE = /\s/;

function* visibleOffsets(text: string, ranges: readonly TextRange[]): Generator<number, undefined> {
  for (const { start, end } of ranges) {
    for (let at = start; at < end; at++) if (!SPACE.test(text.charAt(at))) yield at;
  }
}

/** A few words from an offset on, in whole characters. */
function excerpt(text: string, offset: number, end = text.length): TextRange {
  const start = /[\udc00-\udfff]/.test(text.charAt(offset)) ? offset - 1 : offset;
  const line = text.slice(start, Math.min(end, start + 2 * EXCERPT)).split('\n')[0] ?? '';
  return { start, end: start + Array.from(line).slice(0, EXCERPT).join('').trimEnd().length };
}

/** A server keeps back the stop string, or the token, that ended the turn. */
function endsTheTurn({ text, tokens, settings, message }: AnalysedTurn, offset: number): boolean {
  const stops = [settings.stop].flat().map((stop) => asString(stop)?.trimStart() ?? '');
  if (stops.some((stop) => stop !== '' && text.startsWith(stop, offset))) return true;
  const last = tokens.count - 1;
  return message?.finishReason !== 'length' && tokens.indexAt(offset) === last;
}

/** With no dialect, nothing says which of the text is prose, so the client's need only be somewhere in it. */
function rangesOf({ turn, reading }: TurnContext, part: ProseKind, got: string): TextRange[] | null {
  if (!reading.located) return turn.spans.filter(({ kind }) => kind === part);
  const squeeze = (text: string): string => text.replace(/\s+/g, '');
  if (squeeze(turn.text).includes(squeeze(got))) return null;
  for (let length = EXCERPT; length > 2; length >>= 1) {
    const start = turn.text.indexOf(got.trimStart().slice(0, length));
    if (start !== -1) return [{ start, end: turn.text.length }];
  }
  return [];
}

export function* proseDifferences(
  context: TurnContext,
  message: ClientMessage,
  unseen: readonly TextRange[],
): Generator<DeliveryDifference> {
  const { turn } = context;
  for (const part of ['reasoning', 'content'] as const) {
    const got = message[part];
    const ranges = rangesOf(context, part, got);
    if (ranges === null) continue;
    const ours = visibleOffsets(turn.text, ranges);
    const theirs = visibleOffsets(got, [{ start: 0, end: got.length }]);
    let agreedTo = 0;
    let [wrote, received] = [ours.next().value, theirs.next().value];
    while (wrote !== undefined && received !== undefined && turn.text[wrote] === got[received]) {
      agreedTo = wrote + 1;
      [wrote, received] = [ours.next().value, theirs.next().value];
    }
    if (received === undefined && (wrote === undefined || endsTheTurn(turn, wrote))) continue;
    const upTo = wrote ?? turn.text.length;
    if (unseen.some(({ start, end }) => start <= upTo && end >= agreedTo)) continue;

    const extra = received === undefined ? null : excerpt(got, received);
    const extraText = extra && got.slice(extra.start, extra.end);
    // What the client has too much of may be a marker, which is in the text and not in its prose.
    const at = wrote ?? turn.text.indexOf(extraText ?? '', agreedTo);
    const isCall = wrote === undefined && turn.calls.length > message.calls.length;
    const written =
      at === -1 || isCall ? null : excerpt(turn.text, at, ranges.find(({ end }) => end > at)?.end);
    const lost = wrote === undefined || !written ? null : quote(turn.text.slice(written.start, written.end));
    yield {
      message:
        lost === null
          ? `The client's ${NAMES[part]} has ${quote(extraText ?? '')}, which the model did not write as ${NAMES[part]}`
          : `The model's ${NAMES[part]} has ${lost} where the client's has ${extraText === null ? 'nothing' : quote(extraText)}`,
      written,
      received: { part, call: null, ...(extra ?? { start: got.length, end: got.length }) },
    };
  }
}
