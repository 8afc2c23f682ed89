/** What the conversation says of a value. */
import { parseRequest, type Utterance } from '../../../apis/conversation';
import { remember } from '../../../base/remember';
import type { RuleContext } from '../../rule';
import { indexOf } from './message-index';

export interface Mention {
  source: Utterance;
  /** The source's place in the conversation, and the mention's in the source. */
  place: number;
  offset: number;
  before: string;
  after: string;
}

const FAILURE =
  /\b(?:error|fail(?:ed|s)?|missing|not (?:found|recognized|exist)|no (?:such|replacement|match|changes)|could(?:n't| not)|cannot|did not|must be unique|rejected|denied|doesn't|enoent)\b/i;
const REACH = 20;
const MAX_MENTIONS = 200;
const MAX_CALLS_A_TURN = 200;

/** Words count only where the agent does not say, and they accuse nothing: the call is just not taken to have worked. */
export function mayHaveFailed(result: Utterance): boolean {
  if (result.kind === 'result' && result.failed !== null) return result.failed;
  const opening = result.text.slice(0, 300).trimStart().split('\n', 1)[0] ?? '';
  return FAILURE.test(opening.replace(/\S*[/\\]\S*|\S+\.\w+/g, ''));
}

/** The place of the result of the call at `place`, or -1. Some APIs give calls no ID, and answer them in order. */
export function resultOf(conversation: readonly Utterance[], place: number): number {
  const call = conversation[place];
  let earlier = 0;
  while (call?.kind === 'call' && call.id === '' && conversation[place - earlier - 1]?.kind === 'call')
    earlier++;
  for (let at = place + 1; call?.kind === 'call' && at < place + MAX_CALLS_A_TURN; at++) {
    const said = conversation[at];
    if (said?.kind === 'result' && (call.id === '' ? earlier-- === 0 : said.id === call.id)) return at;
  }
  return -1;
}

function standsAlone({ before, after }: Mention, value: string): boolean {
  if (/^[\p{sc=Latin}\d_]/u.test(after) && /\w$/.test(value)) return false;
  if (/[\p{sc=Latin}\d_]$/u.test(before)) return false;
  // What looks like an absolute path is often the tail of `~/a`, `${root}/a` or `**/a`.
  if (/^[/\\]/.test(value)) return !/[.~*})\]>%/\\-]$/.test(before);
  return !before.endsWith('.') || (before.endsWith('...') && !value.startsWith('.'));
}

export function isQuoted({ before, after }: Mention): boolean {
  return /[`"'“‘「«]$/.test(before) && /^\/?[`"'”’」»]/.test(after);
}

/** It is a whole line of a result, as in a listing. */
export function isListed({ before, after, source }: Mention): boolean {
  return source.kind === 'result' && /(?:^|\n)[\s│├└─*-]*$/.test(before) && /^\/?\r?(?:\n|$)/.test(after);
}

/** Both of its ends are marked. In a sentence, any punctuation may stand beside a value. */
export function isMarked(mention: Mention): boolean {
  return isQuoted(mention) || isListed(mention);
}

export class Mentions {
  private readonly found = new Map<string, Mention[]>();

  constructor(readonly conversation: readonly Utterance[]) {}

  /** The first mentions of the value as a word of its own, whoever wrote them. */
  of(value: string): Mention[] {
    return remember(this.found, value, () =>
      [...new Set([value, JSON.stringify(value).slice(1, -1)])].flatMap((form) => this.search(form)),
    );
  }

  /** Those by the user and by tools. Once the model has used a value, its echo and talk of it attest nothing. */
  sourcesOf(value: string): Mention[] {
    const calls = this.of(value).flatMap(({ source, place }) => (source.kind === 'call' ? [place] : []));
    const first = Math.min(...calls);
    const echoes = new Set(calls.map((place) => resultOf(this.conversation, place)));
    return this.of(value).filter(({ source, place }) =>
      source.kind === 'text'
        ? source.role !== 'assistant' && place < first
        : source.kind === 'result' && !echoes.has(place),
    );
  }

  /** Its sources, and the calls with it that worked. */
  attesting(value: string): Mention[] {
    const worked = ({ place }: Mention): boolean => {
      const result = this.conversation[resultOf(this.conversation, place)];
      return result !== undefined && !mayHaveFailed(result);
    };
    return [...this.sourcesOf(value), ...this.of(value).filter(worked)];
  }

  attests(value: string): boolean {
    return this.sourcesOf(value).length > 0 || this.attesting(value).length > 0;
  }

  /** One of the model's earlier calls has an argument that starts with the value. */
  inEarlierCall(value: string): boolean {
    return this.of(value).some(({ source, before }) => source.kind === 'call' && before.endsWith('"'));
  }

  private search(value: string): Mention[] {
    const found: Mention[] = [];
    for (const place of value === '' ? [] : indexOf(this.conversation).placesOf(value)) {
      const source = this.conversation[place];
      for (let offset = -1; source && (offset = source.text.indexOf(value, offset + 1)) !== -1;) {
        const end = offset + value.length;
        const before = source.text.slice(Math.max(0, offset - REACH), offset).replace(/(?<!\\)\\n$/, '\n');
        const after = source.text.slice(end, end + REACH).replace(/^\\n/, '\n');
        const mention = { source, place, offset, before, after };
        if (standsAlone(mention, value) && found.push(mention) === MAX_MENTIONS) return found;
      }
    }
    return found;
  }
}

const ofRequest = new WeakMap<readonly Utterance[], Mentions>();

/** Rules run again on every poll of a live turn, so a request keeps what was looked up in it. */
export function mentionsIn({ evidence }: Pick<RuleContext, 'evidence'>): Mentions {
  const { conversation } = parseRequest(evidence.meantRequest);
  // Every turn with no request shares one conversation, which must not gather their values.
  if (conversation.length === 0) return new Mentions(conversation);
  return remember(ofRequest, conversation, () => new Mentions(conversation));
}
