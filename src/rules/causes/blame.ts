/** The token at which a value left what was meant, and who chose it. */
import type { ArgumentValue, TextRange } from '../../dialects/types';
import { rawOffset } from '../../dialects/values';
import type { DraftFinding, RuleContext } from '../rule';
import { explainChoice, explainText, type Choice } from './choice';
import { leadsTo, wantedIn } from './wanted';

export interface Blame {
  place: Pick<DraftFinding, 'range' | 'token' | 'cause' | 'remark'>;
  evidence: string[];
  choice: Choice | null;
  /** What became of a likely favourite that would have written what was meant; `null` where there was none. */
  wanted: 'forced-out' | 'passed-over' | null;
  /** The token's text, where it holds the delimiter before the value too. */
  fused: string | null;
}

/** A penalty often picks a shorter piece of the right word, so that the text only goes wrong a token or two later. */
const LOOK_BACK = 3;
/** No usual sampler picks a token this unlikely over a favourite this sure. */
const UNLIKELY = 0.03;
const SURE = 0.9;
const SHORTEST_OPENING = 4;

/** `damage` is a range of the value's text, and is empty where something was only lost. */
export function blame(context: RuleContext, value: ArgumentValue, damage: TextRange, meant: string): Blame {
  const { tokens } = context.turn;
  const from = Math.min(damage.start, value.text.length - 1);
  const range = { start: rawOffset(value, from), end: rawOffset(value, Math.max(from + 1, damage.end)) };
  const offset = rawOffset(value, damage.start);
  const wouldMend = (choice: Choice | null): boolean => {
    const wanted = choice && !choice.favourite.chosen && wantedIn(context, value, choice);
    return !!wanted && leadsTo(wanted, meant) && !leadsTo(wanted, value.text);
  };

  const own = tokens.indexAt(offset);
  // The last piece of an escape tells which character it is.
  const last = tokens.indexAt(Math.max(offset, rawOffset(value, damage.start + 1) - 1)) ?? own;
  let mending: Choice | null = null;
  for (let index = last ?? -1; index >= Math.max(0, (own ?? 0) - LOOK_BACK) && mending === null; index--) {
    if (tokens.at(index).end < value.start) break;
    const choice = explainChoice(context, index);
    if (wouldMend(choice)) mending = choice;
  }
  const choice = mending ?? explainText(context, offset);
  const token = choice?.token ?? (own === null ? null : tokens.at(own));
  const fused =
    typeof token?.piece === 'string' && token.start < value.start && token.end > value.start
      ? token.piece
      : null;
  if (choice === null) return { place: { range }, evidence: [], choice, wanted: null, fused };

  // A favourite that would have gone wrong too accuses nobody.
  const tells = mending !== null || choice.favourite.chosen;
  const forced = choice.kind === 'masked' || choice.kind === 'overridden';
  return {
    place: {
      range,
      token: choice.token.index,
      cause: tells ? choice.cause : 'unknown',
      remark: tells ? choice.facts : { ...choice.facts, kind: 'passed-over' },
    },
    evidence: choice.evidence,
    choice: tells ? choice : null,
    wanted: mending === null || mending.favourite.p <= 0.5 ? null : forced ? 'forced-out' : 'passed-over',
    fused,
  };
}

/** For each token in a part of the value that broke off what the model was sure of, how the model wanted the part to start. */
export function* brokenOffIn(context: RuleContext, value: ArgumentValue, part: TextRange): Generator<string> {
  const { tokens } = context.turn;
  const [first, last] = [part.start, part.end].map((offset) => tokens.indexAt(rawOffset(value, offset)));
  for (let index = first ?? Infinity; index <= (last ?? -1); index++) {
    const choice = (tokens.at(index).p ?? 1) < UNLIKELY ? explainChoice(context, index) : null;
    const wanted = choice && choice.favourite.p >= SURE ? wantedIn(context, value, choice) : null;
    if (!wanted || leadsTo(wanted, value.text)) continue;
    const opening = (value.text.slice(0, wanted.offset) + (wanted.last ?? wanted.text)).slice(part.start);
    if (opening.length >= SHORTEST_OPENING) yield opening.replace(/\s[^]*/, '');
  }
}
