/** The agent's time limit ended before the reply began. */
import { formatCount, plural } from '../../base/quote';
import type { Rule } from '../rule';

/** Agents back off for some seconds. After longer, a person has stopped the turn and begun it again. */
const RETRY_MS = 30_000;

export const hungUp: Rule = {
  id: 'hung-up',
  title: 'The agent hung up and asked again',
  advice: [
    "Raise the agent's timeout, unless you stopped the turn yourself.",
    'Switch the guard on, which keeps an agent that streams waiting.',
    'Shorten the prompt: switch off the tools and MCP servers that the task does not need.',
  ],
  unprovable: true,
  *checkLink({ retryOf, digest }) {
    if (retryOf === null || !retryOf.digest.wasAbandoned) return;
    const { started, milliseconds: waited, progress } = retryOf.digest;
    if (started === null || waited === null || (digest.started ?? Infinity) - started - waited > RETRY_MS)
      return;
    const isUnread = progress !== null && progress.processed < progress.total;
    const when = isUnread ? 'before the server had read the prompt' : 'before the reply began';
    yield {
      severity: 'warning',
      kind: 'asked-again',
      cause: 'client',
      statement: `The agent hung up after ${(waited / 1000).toFixed(1)} s, ${when}, and asked again`,
      evidence: isUnread
        ? [
            `The server had reached token ${formatCount(progress.processed)} of ${plural(progress.total, 'token')}.`,
          ]
        : [],
    };
  },
};
