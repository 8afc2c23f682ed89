/** The rewrite that a refusal calls for. */
import { parseRequest } from '../../apis/conversation';
import { keywordsOf, PLAIN_KEYWORDS } from '../../apis/schema-keywords';
import type { Outgoing } from '../../exchange/hook';
import { mendOf } from '../../rules/mends';
import type { TurnContext } from '../../turn/context';
import { type Rewrite, rewritten } from '../rewrite';

const OF_KIND: Readonly<Record<string, Exclude<Rewrite['hook'], `drop-${string}`> | undefined>> = {
  'late-system': 'system-as-user',
  template: 'system-as-user',
  roles: 'join-messages',
  'call-id': 'plain-call-ids',
  'earlier-arguments': 'empty-broken-arguments',
};
/** An error may name a keyword by what it does. */
const NAMED_AS: Readonly<Record<string, string>> = { pattern: 'regex', $ref: 'ref' };

/** First those that the error names. Then all but the plain ones. */
function keywordRewrites({ request }: Outgoing, error: string): Rewrite[] {
  const schemas = [...(parseRequest(request).tools?.values() ?? [])].map(({ schema }) => schema);
  const all = [...keywordsOf(schemas)].filter((keyword) => !PLAIN_KEYWORDS.includes(keyword));
  const words = new Set(error.toLowerCase().match(/[$\w]+/g));
  const named = all.filter(
    (keyword) => words.has(keyword.toLowerCase()) || words.has(NAMED_AS[keyword] ?? ''),
  );
  return [named, all].map((keywords) => ({ hook: 'drop-keywords', keywords }));
}

/** `outgoing` is the request that was refused. Nothing where no rewrite would change it. */
export function rewriteFor({ turn, evidence }: TurnContext, outgoing: Outgoing): Rewrite | undefined {
  const refusal = turn.findings.find((finding) => mendOf(finding) === 'rewrite');
  if (refusal === undefined || turn.text !== '') return undefined;
  const hook = OF_KIND[refusal.kind ?? ''];
  const rewrites = [
    ...(hook ? [{ hook }] : []),
    ...keywordRewrites(outgoing, evidence.reply.errors.join('\n')),
  ];
  return rewrites.find((rewrite) => rewritten(outgoing, rewrite) !== outgoing);
}
