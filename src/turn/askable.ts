import { asNumber } from '../base/json';
import { hasMedia } from '../apis/request';
import { apiAt } from '../apis/registry';
import { capabilitiesOf } from '../trace/capabilities';
import type { Evidence } from './evidence';

export const NO_REQUEST =
  'The transcript does not hold the request. Record the turn through Tokenscope to get it.';

/** The server counted the tokens of a reply on a route that shows none, and can show them on another. */
export function isTextOnly({ request, log, server }: Evidence): boolean {
  const can = capabilitiesOf(server);
  return (
    apiAt(request?.path ?? '')?.toChat !== undefined &&
    !log.hasObserved &&
    log.count > 0 &&
    can.has('streamed-probabilities') &&
    !can.has('continues-text')
  );
}

/** Recovery and experiments continue from the prompt's and the reply's token IDs, so they need both. */
export function whyCannotAsk(evidence: Evidence): string | null {
  const { requestBody: body, end, log, reply, server } = evidence;
  if (end === null || evidence.guard?.outcome === null) return 'The turn is still running.';
  if (body === undefined) return NO_REQUEST;
  if (hasMedia(body)) return 'The request has images or audio, which cannot be given as token IDs.';
  if ((asNumber(body.n ?? body.n_cmpl) ?? 1) > 1) return 'The request asks for several choices.';
  if (log.hasObserved && capabilitiesOf(server).has('continues-text')) return null;
  if (isTextOnly(evidence)) return null;
  if (!log.hasObserved) return 'The reply has no token IDs to continue from.';
  return log.positionsExact || !reply.streamed || log.countUnknown() === 0
    ? null
    : 'The reply does not number its tokens, so the sizes of its gaps are not known.';
}
