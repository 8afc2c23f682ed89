/** Links turns by their histories, with no help from the agent. Turns are added in time order. */
import type { HistoryDigest, TurnDigest } from './digest';
import { type HistoryEntry, entriesAfter, entryAt } from './history';
import { echoAtItsPlace, sharedKeys } from './results';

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
  /** The earlier turn whose history it sends again. */
  retryOf: LinkedTurn | null;
  /** For a subagent's first turn: the turn whose call gave it its task. */
  spawnedBy: LinkedTurn | null;
  children: LinkedTurn[];
  /** The turn just before it in time, of any conversation. */
  previous: LinkedTurn | null;
}

type TurnLink = Pick<LinkedTurn, 'parent' | 'relation'>;

function push<Key>(map: Map<Key, LinkedTurn[]>, key: Key, turn: LinkedTurn): void {
  const known = map.get(key);
  if (known) known.push(turn);
  else map.set(key, [turn]);
}

/** The parent is likeliest the turn whose reply matches best, then one under the same system prompt, then one that nothing continues yet. */
function likeliest(
  candidates: readonly LinkedTurn[],
  { lastSaid, system, systemKind }: HistoryDigest,
): LinkedTurn | undefined {
  const rank = ({ digest: { reply, history }, children }: LinkedTurn): number =>
    [
      history?.systemKind === systemKind,
      history?.system === system,
      children.length === 0,
      Boolean(history?.toolCount),
    ].reduce((sum, holds) => 2 * sum + Number(holds), sharedKeys(reply, lastSaid));
  return candidates.reduce<LinkedTurn | undefined>(
    (best, turn) => (best && rank(best) > rank(turn) ? best : turn),
    undefined,
  );
}

/** An agent may change its system prompt as it goes. Then only the very reply, with its ID, shows that the conversation is the same. */
function mayContinue({ digest }: LinkedTurn, history: HistoryDigest): boolean {
  if (digest.history === null || digest.history.systemKind === history.systemKind) return true;
  const [key] = digest.reply.keys;
  return history.lastSaid?.keys[0] === key || echoAtItsPlace(digest, history)?.said?.keys[0] === key;
}

export class Linker {
  readonly turns = new Map<string, LinkedTurn>();
  last: LinkedTurn | null = null;
  private offersTools = false;
  private readonly byHistory = new Map<number | undefined, LinkedTurn[]>();
  private readonly byReply = new Map<string, LinkedTurn[]>();

  add(id: string, digest: TurnDigest): void {
    const { history } = digest;
    const own = history && this.linkOf(history);
    const repeated = history && this.repeated(history, own?.parent ?? null);
    const link: TurnLink = repeated ?? own ?? { parent: null, relation: 'starts' };
    const turn: LinkedTurn = {
      id,
      digest,
      conversation: (repeated ?? link.parent)?.conversation ?? id,
      parent: link.parent,
      relation: link.relation,
      retryOf: repeated ?? null,
      spawnedBy: link.parent === null && history ? this.spawnerOf(history) : null,
      children: [],
      previous: this.last,
    };
    turn.parent?.children.push(turn);
    if (history?.last) push(this.byHistory, history.last.hash, turn);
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
  private repeated(
    { last, toolCount, lastSaid, system, systemKind }: HistoryDigest,
    parent: LinkedTurn | null,
  ): LinkedTurn | undefined {
    return this.withHistory(last).findLast(
      ({ digest: { outcome, history }, children, parent: itsParent }) => {
        const wentWell = outcome === 'called' || outcome === 'answered';
        const isSameAgent =
          history?.system === system || (history?.systemKind === systemKind && itsParent === parent);
        // The history's hash leaves out the IDs of calls, which tell two runs apart.
        const isSameRun = history?.lastSaid?.keys[0] === lastSaid?.keys[0];
        return (
          isSameAgent &&
          isSameRun &&
          history.toolCount === toolCount &&
          (!wentWell || (lastSaid !== null && children.length === 0))
        );
      },
    );
  }

  private withHistory(last: HistoryEntry | null): LinkedTurn[] {
    return this.byHistory.get(last?.hash)?.slice(-RECENT) ?? [];
  }

  private linkOf(history: HistoryDigest): TurnLink | undefined {
    const { length, lastSaidAt } = history;
    // The client may have left out the last reply, and added a message after what that answered.
    const continued =
      this.longestPrefix(history, lastSaidAt + 1, length - 1) ??
      this.longestPrefix(history, lastSaidAt, lastSaidAt);
    if (continued) return { parent: continued, relation: 'continues' };
    // Its parent may be missing, and an earlier turn may have made the same call.
    const earlier = this.longestPrefix(history, 1, lastSaidAt - 1);
    const byReply = this.byEcho(history, earlier);
    if (byReply) {
      const hasShrunk = lastSaidAt < (byReply.digest.history?.length ?? 0);
      return { parent: byReply, relation: hasShrunk ? 'compacted' : 'rewritten' };
    }
    const summary = this.recent(
      ({ reply }) => reply.text.length >= SUMMARY_SAMPLE && holdsSummary(history.opening, reply.text),
    );
    if (summary) return { parent: summary, relation: 'compacted' };
    return earlier && { parent: earlier, relation: 'continues' };
  }

  /** The turn that gave the history's last reply, after other messages than the history has. `earlier` has the same start, so it is not that turn, and may lead to it. */
  private byEcho(history: HistoryDigest, earlier: LinkedTurn | undefined): LinkedTurn | undefined {
    const { last, lastSaid } = history;
    const ancestor = earlier && echoAtItsPlace(earlier.digest, history) ? earlier : undefined;
    const follows = ({ conversation, digest }: LinkedTurn): boolean =>
      ancestor === undefined ||
      (conversation === ancestor.conversation &&
        (digest.history?.length ?? 0) > (ancestor.digest.history?.length ?? 0));
    const echoed =
      lastSaid?.keys
        .map((key) => this.byReply.get(key)?.slice(-RECENT) ?? [])
        .find((turns) => turns.length > 0)
        ?.filter((turn) => turn !== earlier && follows(turn) && mayContinue(turn, history)) ?? [];
    const sameStart = echoed.filter(({ digest }) => digest.history?.last?.start === last?.start);
    return likeliest(
      sameStart.length > 0 ? sameStart : echoed.filter(({ children }) => children.length === 0),
      history,
    );
  }

  /** The turn whose history is the longest start of this one, of `shortest` to `longest` messages. */
  private longestPrefix(history: HistoryDigest, shortest: number, longest: number): LinkedTurn | undefined {
    for (const entry of entriesAfter(shortest - 1, entryAt(longest, history.last))) {
      const found = likeliest(
        this.withHistory(entry).filter((turn) => mayContinue(turn, history)),
        history,
      );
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
