/** Links turns by their histories, with no help from the agent. Turns are added in time order. */
import type { HistoryDigest, TurnDigest } from './digest';

/** A summary is recognised by this much of it. */
const SUMMARY_SAMPLE = 60;
/** How far back a subagent's task, a summary or a repeated reply is looked for. */
const RECENT = 50;

export interface LinkedTurn {
  id: string;
  digest: TurnDigest;
  /** The ID of the conversation's first turn. */
  conversation: string;
  parent: LinkedTurn | null;
  /**
   * `continues`: its history is the parent's and more. `rewritten`: it has the parent's reply, after a history that the
   * client has changed. `compacted`: the history has shrunk, or is the parent's summary.
   */
  relation: 'starts' | 'continues' | 'rewritten' | 'compacted';
  /** It sends an earlier turn's history again. */
  isRetry: boolean;
  /** For a subagent's first turn: the turn whose call gave it its task. */
  spawnedBy: LinkedTurn | null;
  children: LinkedTurn[];
  /** The turn just before it in time, of any conversation. */
  previous: LinkedTurn | null;
}

type Link = Pick<LinkedTurn, 'parent' | 'relation'>;

function push<Key>(map: Map<Key, LinkedTurn[]>, key: Key, turn: LinkedTurn): void {
  const known = map.get(key);
  if (known) known.push(turn);
  else map.set(key, [turn]);
}

/** The better the match of its reply, and then the less it has been continued, the likelier a turn is the parent. */
function likeliest(candidates: readonly LinkedTurn[], { lastSaid }: HistoryDigest): LinkedTurn | undefined {
  const rank = ({ digest, children }: LinkedTurn): number => {
    const shared = digest.reply.keys.filter((key) => lastSaid?.keys.includes(key)).length;
    return 4 * shared + 2 * Number(children.length === 0) + Number((digest.history?.toolCount ?? 0) > 0);
  };
  return candidates
    .slice(-RECENT)
    .reduce<LinkedTurn | undefined>(
      (best, turn) => (best && rank(best) > rank(turn) ? best : turn),
      undefined,
    );
}

export class Linker {
  readonly turns = new Map<string, LinkedTurn>();
  last: LinkedTurn | null = null;
  private offersTools = false;
  private readonly byHistory = new Map<number | undefined, LinkedTurn[]>();
  private readonly byReply = new Map<string, LinkedTurn[]>();

  add(id: string, digest: TurnDigest): void {
    const { history } = digest;
    const repeated = history && this.repeated(history);
    const link: Link = repeated ?? (history && this.linkOf(history)) ?? { parent: null, relation: 'starts' };
    const turn: LinkedTurn = {
      id,
      digest,
      conversation: (repeated ?? link.parent)?.conversation ?? id,
      parent: link.parent,
      relation: link.relation,
      isRetry: Boolean(repeated),
      spawnedBy: link.parent === null && history ? this.spawnerOf(history) : null,
      children: [],
      previous: this.last,
    };
    turn.parent?.children.push(turn);
    if (history?.prefixes.length) push(this.byHistory, history.prefixes.at(-1), turn);
    for (const key of digest.reply.keys) push(this.byReply, key, turn);
    this.offersTools ||= (history?.toolCount ?? 0) > 0;
    this.turns.set(id, (this.last = turn));
  }

  /** What a request beside the conversation is for, such as a title; `null` for a turn of a conversation. */
  sideOf({ digest: { history }, children, parent }: LinkedTurn): string | null {
    if (history === null || history.toolCount > 0 || !this.offersTools) return null;
    const isPlainChat =
      children.some(({ relation }) => relation === 'continues') ||
      (parent !== null && parent.digest.history?.toolCount === 0);
    return isPlainChat ? null : (history.purpose ?? 'side request');
  }

  /** Two runs may well begin alike, so a first turn is repeated only if it went wrong. */
  private repeated({ prefixes, toolCount, lastSaid }: HistoryDigest): LinkedTurn | undefined {
    return this.byHistory
      .get(prefixes.at(-1))
      ?.slice(-RECENT)
      .findLast(({ digest, children }) => {
        const wentWell = digest.outcome === 'called' || digest.outcome === 'answered';
        return (
          digest.history?.toolCount === toolCount &&
          (!wentWell || (lastSaid !== null && children.length === 0))
        );
      });
  }

  private linkOf(history: HistoryDigest): Link | undefined {
    const { prefixes, lastSaidAt, lastSaid } = history;
    const exact = likeliest(this.byHistory.get(prefixes[lastSaidAt - 1]) ?? [], history);
    const echoed =
      lastSaid?.keys.map((key) => this.byReply.get(key) ?? []).find((turns) => turns.length > 0) ?? [];
    // The client may also have left out the last reply, and added a message after what that answered.
    const later = this.longestPrefix(history, Math.max(lastSaidAt, 0), prefixes.length - 2);
    const continued = later ?? exact;
    if (continued) return { parent: continued, relation: 'continues' };
    const sameStart = echoed
      .slice(-RECENT)
      .filter(({ digest }) => digest.history?.prefixes[0] === prefixes[0]);
    const byReply = likeliest(
      sameStart.length > 0
        ? sameStart
        : echoed.slice(-RECENT).filter(({ children }) => children.length === 0),
      history,
    );
    if (byReply) {
      const hasShrunk = lastSaidAt < (byReply.digest.history?.prefixes.length ?? 0);
      return { parent: byReply, relation: hasShrunk ? 'compacted' : 'rewritten' };
    }
    const summary = this.recent(
      ({ reply }) => reply.text.length >= SUMMARY_SAMPLE && holdsSummary(history.opening, reply.text),
    );
    if (summary) return { parent: summary, relation: 'compacted' };
    const earlier = this.longestPrefix(history, 0, lastSaidAt - 2);
    return earlier && { parent: earlier, relation: 'continues' };
  }

  private longestPrefix(history: HistoryDigest, from: number, to: number): LinkedTurn | undefined {
    for (let at = to; at >= from; at--) {
      const sameKind = this.byHistory
        .get(history.prefixes[at])
        ?.slice(-RECENT)
        .filter(({ digest }) => history.lastSaid !== null || digest.history?.system === history.system);
      const found = likeliest(sameKind ?? [], history);
      if (found) return found;
    }
    return undefined;
  }

  private spawnerOf({ openingTexts }: HistoryDigest): LinkedTurn | null {
    return (
      this.recent(({ reply }) =>
        reply.calls.some(({ texts }) => texts.some((text) => openingTexts.includes(text))),
      ) ?? null
    );
  }

  private recent(fits: (digest: TurnDigest) => boolean): LinkedTurn | undefined {
    let turn = this.last;
    for (let step = 0; turn !== null && step < RECENT; step++, turn = turn.previous)
      if (fits(turn.digest)) return turn;
    return undefined;
  }
}

/** An agent may drop the analysis that comes before a summary, so its start, middle and end are tried. */
function holdsSummary(opening: string, summary: string): boolean {
  const last = summary.length - SUMMARY_SAMPLE - 1;
  return [0, last / 2, last].some((at) =>
    opening.includes(summary.slice(Math.max(0, at), at + SUMMARY_SAMPLE)),
  );
}

/** What each of the turn's calls gave, in their order; `null` where no later turn says. */
export function resultsOf({ digest, children }: LinkedTurn): (string | null)[] {
  const { calls } = digest.reply;
  const answering =
    children.findLast(
      ({ digest: { history } }) =>
        history?.results.length && history.lastSaid?.keys.some((key) => digest.reply.keys.includes(key)),
    ) ??
    children.findLast(
      ({ digest: { history } }) =>
        history?.results.length && history.lastSaidAt === digest.history?.prefixes.length,
    );
  const left = [...(answering?.digest.history?.results ?? digest.results)];
  const hasOwnIds = left.some(({ callId }) => calls.some(({ id }) => id === callId));
  return calls.map(({ id }) => {
    const at = hasOwnIds ? left.findIndex(({ callId }) => callId === id) : 0;
    return at < 0 ? null : (left.splice(at, 1)[0]?.text ?? null);
  });
}
