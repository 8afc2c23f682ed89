/** Makes a finding's message from its fields. Nothing reads them back. */
import { capitalised, percent, plural, quote } from '../base/quote';
import type { Cause, ChoiceFacts, Deed, MessageParts, Phrase, TextPair } from '../turn/types';

interface Worded {
  text: string;
  /** The cause that the words name, so that it need not be said again. */
  names?: Cause;
}

const oddsOf = (p: number | null): string => (p === null ? '' : ` (${percent(p)})`);

function describeChoice({ kind, wanted, p, penalties }: ChoiceFacts, proven?: Cause): Worded {
  const favourite = (wanted === null ? 'a control token' : quote(wanted)) + oddsOf(p);
  const preferred = `the model preferred ${favourite}`;
  switch (kind) {
    case 'favourite':
      return { text: `it was the model's own choice${oddsOf(p)}`, names: 'model' };
    case 'favourite-under-bias':
      return { text: `it was the likeliest token${oddsOf(p)} under a logit bias` };
    case 'masked':
      return { text: `the grammar masked the model's choice ${favourite}`, names: 'grammar' };
    case 'sampled':
      return { text: `${preferred}, and the sampler picked this`, names: 'sampler' };
    case 'budget':
      return {
        text: `${preferred}, and the server wrote this as the reasoning budget had run out`,
        names: 'server',
      };
    case 'passed-over':
      return { text: preferred };
    case 'overridden': {
      const suspect = penalties ? ', by the grammar or a penalty' : ', probably by the grammar';
      const by = proven ? ` by the ${proven}` : suspect;
      return { text: `${preferred} and was overridden${by}`, names: proven ?? 'grammar' };
    }
  }
}

export function deed(by: Cause, did: string): Deed {
  return { kind: 'deed', by, did };
}

export function wordPhrase(phrase: Phrase, proven?: Cause): Worded {
  if (typeof phrase === 'string') return { text: phrase };
  if (phrase.kind === 'deed') return { text: `the ${phrase.by} ${phrase.did}`, names: phrase.by };
  const { text, names } = describeChoice(phrase, proven);
  return { text: phrase.earlier ? `just before it, ${text}` : text, names };
}

export function evidenceLines(evidence: string | TextPair): string[] {
  if (typeof evidence === 'string') return [evidence];
  const { lead, texts } = evidence;
  if (lead === undefined) return texts.map(({ label, text }) => `${label}: ${quote(text, Infinity)}`);
  return [`${lead}: ${texts.map(({ label, text }) => `${label} ${quote(text, Infinity)}`).join(', ')}.`];
}

export function messageOf({ statement, recurrence, remark }: MessageParts, proven?: Cause): string {
  let text = [statement]
    .flat()
    .map((phrase) => wordPhrase(phrase, proven).text)
    .join('');
  if (recurrence && recurrence.count > 1) {
    const { count, calls, scope } = recurrence;
    text += ` (${count.toLocaleString('en-US')} of ${plural(calls, 'call')} ${scope})`;
  }
  if (remark) text += ` · ${wordPhrase(remark, proven).text}`;
  return capitalised(text);
}
