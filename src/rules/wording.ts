/** Makes a finding's message and advice from its fields. Nothing reads them back. */
import { percent, plural, quote } from '../base/quote';
import type { Cause, ChoiceFacts, Finding, MessageParts, Phrase } from '../turn/types';
import type { Rule } from './rule';

function describeChoice({ kind, wanted, p, penalties }: ChoiceFacts, proven?: Cause): string {
  const odds = p === null ? '' : ` (${percent(p)})`;
  const favourite = (wanted === null ? 'a control token' : quote(wanted)) + odds;
  switch (kind) {
    case 'favourite':
      return `it was the model's own choice${odds}`;
    case 'favourite-under-bias':
      return `it was the likeliest token${odds} under a logit bias`;
    case 'masked':
      return `the grammar masked the model's choice ${favourite}`;
    case 'sampled':
      return `the model preferred ${favourite}, and the sampler picked this`;
    case 'budget':
      return `the model preferred ${favourite}, and the server wrote this as the reasoning budget had run out`;
    case 'passed-over':
      return `the model preferred ${favourite}`;
    case 'overridden': {
      const suspect = penalties ? ', by the grammar or a penalty' : ', probably by the grammar';
      return `the model preferred ${favourite} and was overridden${proven ? ` by the ${proven}` : suspect}`;
    }
  }
}

export function phraseText(phrase: Phrase, proven?: Cause): string {
  if (typeof phrase === 'string') return phrase;
  return (phrase.earlier ? 'just before it, ' : '') + describeChoice(phrase, proven);
}

export function messageOf({ statement, recurrence, remark }: MessageParts, proven?: Cause): string {
  let text = [statement]
    .flat()
    .map((phrase) => phraseText(phrase, proven))
    .join('');
  if (recurrence && recurrence.count > 1) {
    const { count, calls, scope } = recurrence;
    text += ` (${count.toLocaleString('en-US')} of ${plural(calls, 'call')} ${scope})`;
  }
  if (remark) text += ` · ${phraseText(remark, proven)}`;
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function adviceOf(
  rule: Rule | undefined,
  { kind, cause }: Pick<Finding, 'kind' | 'cause'>,
): string | null {
  return rule?.adviceByKind?.[kind ?? ''] ?? rule?.adviceByCause?.[cause] ?? rule?.advice ?? null;
}
